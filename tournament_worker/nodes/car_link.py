"""The simulator node's end of one car's topics."""

import functools
import logging
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, JointState
from std_msgs.msg import String

from tournament_worker.nodes import names
from tournament_worker.nodes.base import RELIABLE, GraphNode
from tournament_worker.nodes.conversions import (
    Message,
    actions_of,
    actions_of_twist,
    odometry,
    sensor_messages,
    sensor_topics,
    stamp_of,
    state_message,
    tick_of,
)
from tournament_worker.nodes.mounts import all_devices, camera_info
from tournament_worker.nodes.outside import Deadline, is_outside
from tournament_worker.nodes.payloads import LoadPolicy, PolicyReport
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.protocol import Actions, Fault
from tournament_worker.race.batch import Batch
from tournament_worker.vehicles.library import builtin_vehicle
from tournament_worker.vehicles.sensors import STATE, Camera
from tournament_worker.vehicles.vehicle import Vehicle

_log = logging.getLogger(__name__)

ONLY_ARENA = np.array([0])


class CarLink:
    def __init__(self, own: GraphNode, slot: int, startup_timeout_s: float) -> None:
        self.name, self.slots = own.cars[slot], np.array([slot])
        self.ready = False
        self.answer: Actions | None = None
        """The answer to the observation that was published last."""
        self._own, self._startup_timeout_s = own, startup_timeout_s
        self._seat: LoadPolicy | None = None
        self._fault: Actions | None = None
        self._tick = -1
        self._asked: list[tuple[Any, Message]] = []
        self._deadline: Deadline | None = None
        """Only for an entrant's own node. A policy node times its policy itself."""
        self._cmd_vel: Any = None

        self._publisher = functools.cache(
            lambda kind, name: own.publisher(kind, f"{self.name}/{name}")
        )
        self._fit(builtin_vehicle())  # So that the usual topics are there before the first heat.
        self._odometry = own.publisher(Odometry, f"{self.name}/{names.ODOM}")
        self._seat_state = own.publisher(String, f"{self.name}/{names.SEAT_STATE}")
        self._send_seat = own.sender(f"{self.name}/{names.SEAT_ORDER}")
        own.receive(f"{self.name}/{names.SEAT_REPORT}", PolicyReport, self._on_report)
        on_command = functools.partial(self._on_answer, actions_of)
        own.subscribe(JointState, f"{self.name}/{names.COMMAND}", on_command)

    def seat(self, seat: LoadPolicy) -> None:
        self._seat, self.ready, self._fault = seat, seat.entrant is None, None
        self._fit(seat.vehicle)
        self._send_seat(seat)
        if seat.entrant and is_outside(seat.entrant):
            self._expect_outside_node(seat.entrant)

    def publish(self, batch: Batch, tick: int, asking: bool, available: Collection[str]) -> None:
        """Publish the sensors that the policy reads, and any other that has a subscriber."""
        self._tick, self.answer, self._asked, self._deadline = tick, self._fault, [], None
        if asking and self._seat and self._seat.entrant:
            entrant, first = self._seat.entrant, tick == self._seat.first_tick
            needed = set(names.sensors_sent(entrant.sensors))
            if STATE in needed and not (is_outside(entrant) and STATE in available):
                needed.remove(STATE)
                self._send_bare_state(batch, entrant, first)
            self._publish_sensors(batch, needed, available)
            if is_outside(entrant):
                allowed_s = self._startup_timeout_s if first else self._seat.timeout_s
                self._deadline = Deadline(allowed_s, starting=first)
        if STATE in available and self._odometry.get_subscription_count():
            self._odometry.publish(
                odometry(batch.bodies[0, self.slots[0]], self._stamp(), self.name)
            )

    def ask_again(self) -> None:
        """A message that is sent while two nodes are still discovering each other is lost.

        An entrant's node that has answered once is connected. Repeats would only put it behind.
        """
        if self._deadline is None or (self._seat and self._tick == self._seat.first_tick):
            for publisher, message in self._asked:
                publisher.publish(message)

    def enforce_deadline(self, paused: bool) -> None:
        if self.answer or not (self._seat and self._deadline):
            return
        if fault := self._deadline.missed(paused):
            self._give_up(fault)
            self._send_seat(self._seat.model_copy(update={"entrant": None}))  # Stops its command.

    def _fit(self, vehicle: Vehicle) -> None:
        """Have a publisher for each of the vehicle's sensors."""
        self._vehicle = vehicle
        self._sensors = {
            sensor: [self._publisher(kind, topic) for topic, kind in topics.items()]
            for sensor, topics in sensor_topics(vehicle).items()
        }
        self._camera_infos = [
            (self._publisher(CameraInfo, names.camera_info(name, device)), name, device)
            for name, device in all_devices(vehicle).items()
            if isinstance(device, Camera)
        ]

    def _expect_outside_node(self, entrant: Entrant) -> None:
        if self._cmd_vel is None:  # Not before: each subscription slows every step of every heat.
            on_twist = functools.partial(
                self._on_answer, lambda twist: actions_of_twist(twist, self._vehicle)
            )
            self._cmd_vel = self._own.node.create_subscription(  # This warns of a wrong QoS.
                TwistStamped, f"{self.name}/{names.CMD_VEL}", on_twist, RELIABLE
            )
        if "command" not in entrant.options:
            _log.info("The node of %s is to drive %s", entrant.name, self._own.absolute(self.name))

    def _send_bare_state(self, batch: Batch, entrant: Entrant, first: bool) -> None:
        """With no more in it than its reader needs. One that reads no sensor gets just a stamp."""
        params = {}
        if STATE in entrant.sensors:
            params = batch.observe(STATE, ONLY_ARENA, self.slots).params(0, with_waypoints=first)
        publisher = self._sensors[STATE][0] if is_outside(entrant) else self._seat_state
        self._send(publisher, state_message(params, self._stamp()), again=True)

    def _publish_sensors(
        self, batch: Batch, needed: Collection[str], available: Collection[str]
    ) -> None:
        stamp = self._stamp()
        for publisher, name, camera in self._camera_infos:
            if publisher.get_subscription_count():
                self._send(publisher, camera_info(name, camera, stamp, self.name), again=True)
        for sensor, publishers in self._sensors.items():
            if sensor in needed or (sensor in available and _has_audience(sensor, publishers)):
                reading = batch.observe(sensor, ONLY_ARENA, self.slots)
                messages = sensor_messages(self._vehicle, sensor, reading, stamp, self.name)
                for publisher, message in zip(publishers, messages, strict=True):
                    self._send(publisher, message, again=sensor in needed)

    def _stamp(self) -> Message:
        return stamp_of(self._tick, self._vehicle.control_rate_hz)

    def _send(self, publisher: Any, message: Message, again: bool) -> None:
        publisher.publish(message)
        if again:
            self._asked.append((publisher, message))

    def _on_answer(self, read: Callable[[Message], Actions], message: Message) -> None:
        header, tick = message.header, tick_of(message.header.stamp, self._vehicle.control_rate_hz)
        if self.answer is None and tick == self._tick and self._is_driver(header):
            self.answer = read(message)

    def _is_driver(self, header: Message) -> bool:
        """Whether the command is from this heat's entrant, and not from an earlier heat's node."""
        entrant = self._seat.entrant if self._seat else None
        if entrant and header.frame_id.startswith(names.SIGNATURE):
            return bool(header.frame_id == names.SIGNATURE + entrant.name)
        return is_outside(entrant)

    def _on_report(self, report: PolicyReport) -> None:
        if self._seat and report.token == self._seat.token:
            self.ready = True
            if report.fault:
                self._give_up(Fault(report.fault, report.timed_out))

    def _give_up(self, fault: Fault) -> None:
        """Forfeit the car. An answer already received still counts, so timing changes no result."""
        self._fault = Actions(np.zeros((1, 2)), faults={0: fault})
        self.answer = self.answer or self._fault


def _has_audience(sensor: str, publishers: list[Any]) -> bool:
    """Whether anyone subscribes besides the slot's policy node, which does to all but `state`."""
    return any(publisher.get_subscription_count() > (sensor != STATE) for publisher in publishers)
