"""The policy node: loads its slot's entrant, and answers each observation.

An entrant that is a ROS node answers for itself. For that, this node only runs its command.
"""

import functools
import logging
from collections.abc import Collection
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode, run_node
from tournament_worker.nodes.conversions import device_topics, reading_of, sensor_part, tick_of
from tournament_worker.nodes.entrants.command import Command
from tournament_worker.nodes.entrants.hookups import is_ros_node
from tournament_worker.nodes.entrants.side_domain import domain_variables
from tournament_worker.nodes.make import make
from tournament_worker.nodes.payloads import LoadPolicy, PolicyReport
from tournament_worker.outputs.ros.cars import command_message
from tournament_worker.outputs.ros.making import Message, stamp_of
from tournament_worker.outputs.ros.names import COMMAND, GRID
from tournament_worker.policies.code.command_files import command_in
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.protocol import Fault, Policy
from tournament_worker.race.drivers import checked
from tournament_worker.race.policy_cache import PolicyCache
from tournament_worker.vehicles.library import builtin_vehicle
from tournament_worker.vehicles.sensors import STATE
from tournament_worker.vehicles.vehicle import Vehicle

_SEAT = 0


class PolicyNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("policy", eager=True)
        car = self.cars[self.parameter("slot", 0, "The grid slot whose car it drives")]
        self._car = car
        self._cache = PolicyCache()
        self._command: Command | None = None
        self._seat: LoadPolicy | None = None
        self._policy: Policy | None = None
        self._parts: dict[str, tuple[int, Any]] = {}
        """The latest tick and content, by topic."""
        self._waypoints = np.empty((0, 2))
        self._answered, self._answer = -1, None

        self._commands = self.publisher(JointState, f"{car}/{names.SEAT_COMMAND}")
        self._shown_commands = self.publisher(JointState, f"{car}/{COMMAND}")
        self._report = self.sender(f"{car}/{names.SEAT_REPORT}")
        self.receive(f"{car}/{names.SEAT_ORDER}", LoadPolicy, self._on_seat)
        self._listen = functools.cache(
            lambda kind, topic: self.subscribe(
                kind, f"{car}/{topic}", functools.partial(self._on_sensor, topic)
            )
        )
        self._fit(builtin_vehicle(), ())

    def work(self) -> None:
        reported = None  # A command that has ended is not started again within its heat.
        while True:
            self.spin_once()
            fault = self._command.fault() if self._command else None
            if fault and self._seat and self._seat is not reported:
                reported = self._seat
                self._report_fault(self._seat, fault)

    def close(self) -> None:
        self._vacate()
        self._cache.close()
        super().close()

    def _fit(self, vehicle: Vehicle, reads: Collection[str]) -> None:
        """Subscribe to each of the vehicle's sensors."""
        self._topics = device_topics(vehicle, reads) | {STATE: {names.SEAT_STATE: String}}
        for topics in self._topics.values():
            for topic, kind in topics.items():
                self._listen(kind, topic)

    def _on_seat(self, seat: LoadPolicy) -> None:
        if seat.instance_id != self.instance_id:
            return
        same_heat = self._seat is not None and self._seat.heat_token == seat.heat_token
        if not (same_heat and seat.entrant):
            self._vacate()
        self._seat, self._answered, self._answer = seat, seat.first_tick - 1, None
        self._parts = {}
        self._fit(seat.vehicle, seat.entrant.sensors if seat.entrant else ())
        if seat.entrant and is_ros_node(seat.entrant):
            self._command = self._command or self._start_command(seat, seat.entrant)
        elif seat.entrant:
            self._cache.isolates = seat.isolates
            self._policy = self._policy or self._cache.take(seat.entrant, seat.vehicle)
            self._policy.begin(_SEAT, seat.seed)
        self._report(PolicyReport(token=seat.token))

    def _start_command(self, seat: LoadPolicy, entrant: Entrant) -> Command | None:
        if not entrant.asset:
            return None
        variables, top = {}, self.absolute("")
        if seat.side_domain is not None:
            variables, top = domain_variables(seat.side_domain, seat.is_own_domain), "/"
            where = f"the command of {entrant.name} has ROS_DOMAIN_ID={seat.side_domain}"
            self.rosout.say(logging.INFO, where)
        variables |= {
            "TOURNAMENT_ENTRANT": entrant.name,
            "TOURNAMENT_CAR": top + self._car,
            "TOURNAMENT_GRID": top + GRID,
        }
        command = [word.replace("{car}", top + self._car) for word in command_in(entrant.asset)]
        return Command(command, entrant.asset, variables)

    def _vacate(self) -> None:
        if self._command:
            self._command.stop()
        if self._policy:
            self._policy.end(_SEAT)
            self._cache.give_back(self._policy)
        self._command = self._policy = None

    def _on_sensor(self, topic: str, message: Message) -> None:
        seat = self._seat
        if not (seat and seat.entrant and self._policy):
            return
        # A policy that reads no sensor gets a bare `state`, as a message to answer.
        topics = [t for name in seat.entrant.sensors or [STATE] for t in self._topics[name]]
        if topic not in topics:
            return
        stamp, content = sensor_part(message)
        tick = tick_of(stamp, seat.vehicle.control_rate_hz)
        if topic == names.SEAT_STATE:
            if "waypoints" in content:
                self._waypoints = np.array(content["waypoints"])
            content["waypoints"] = self._waypoints
        self._parts[topic] = tick, content
        if tick > self._answered and all(self._parts.get(t, (-1,))[0] == tick for t in topics):
            self._answered = tick
            self._answer = self._act(self._policy, seat, seat.entrant)
        if tick == self._answered and self._answer is not None:  # Also when asked again.
            self._commands.publish(self._answer)

    def _act(self, policy: Policy, seat: LoadPolicy, entrant: Entrant) -> Message | None:
        observations = {
            sensor: reading_of(sensor, [self._parts[t][1] for t in self._topics[sensor]])
            for sensor in entrant.sensors
        }
        actions = checked(policy.act(np.array([_SEAT]), observations, seat.timeout_s))
        if fault := actions.faults.get(0):
            self._report_fault(seat, fault)
            return None
        stamp = stamp_of(make, self._answered, seat.vehicle.control_rate_hz)
        choice = None if actions.choices is None else int(actions.choices[0])
        answer = command_message(make, actions.commands[0].tolist(), choice, stamp, entrant.name)
        if self._shown_commands.get_subscription_count():
            self._shown_commands.publish(answer)
        answer.header.frame_id = seat.token
        return answer

    def _report_fault(self, seat: LoadPolicy, fault: Fault) -> None:
        self._report(PolicyReport(token=seat.token, fault=fault.reason, timed_out=fault.timed_out))


def main() -> int:
    return run_node(PolicyNode)


if __name__ == "__main__":
    raise SystemExit(main())
