"""The simulator node's end of the link to one car's driver: its policy node, or an entrant's."""

import functools
import time
from collections.abc import Sequence

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode
from tournament_worker.nodes.conversions import actions_of_joints, tick_of
from tournament_worker.nodes.entrants.link import EntrantLink
from tournament_worker.nodes.make import make
from tournament_worker.nodes.payloads import LoadPolicy, PolicyReport
from tournament_worker.nodes.race_topics import RaceTopics
from tournament_worker.nodes.step import Step
from tournament_worker.outputs.ros.cars import command_message
from tournament_worker.outputs.ros.making import Message
from tournament_worker.outputs.ros.names import COMMAND
from tournament_worker.policies.protocol import Actions, Fault
from tournament_worker.vehicles.sensors import STATE

_ASK_AGAIN_S = 0.5


class CarLink:
    def __init__(self, own: GraphNode, slot: int) -> None:
        self.slot, self.ready = slot, False
        self.entrant_link: EntrantLink | None = None
        """Only for an entrant's own node. A policy node times its policy itself."""
        self._seat: LoadPolicy | None = None
        self._domains: Sequence[RaceTopics] = ()
        self._step: Step | None = None
        self.answer: Actions | None = None
        """To the observation that was published last."""
        self._fault: Actions | None = None
        self._again = 0.0

        car = own.cars[slot]
        self._seat_state = own.publisher(String, f"{car}/{names.SEAT_STATE}")
        self._shown_commands = functools.cache(
            lambda: own.publisher(JointState, f"{car}/{COMMAND}")
        )
        self._send_seat = own.sender(f"{car}/{names.SEAT_ORDER}")
        own.receive(f"{car}/{names.SEAT_REPORT}", PolicyReport, self._on_report)
        own.subscribe(JointState, f"{car}/{names.SEAT_COMMAND}", self._on_command)

    @property
    def is_real_time(self) -> bool:
        return bool(self.entrant_link and self.entrant_link.exchange.is_real_time)

    def seat(self, seat: LoadPolicy, domains: Sequence[RaceTopics]) -> None:
        self._seat, self._domains = seat, domains
        self.ready, self._fault, self._step = False, None, None
        self._send_seat(seat)

    def publish(self, step: Step, is_asking: bool) -> None:
        """An entrant's node gets nothing that it need not answer, since answers are counted."""
        assert self._seat
        self._step, self.answer = step, self._fault
        if not self.entrant_link:
            self._again = time.monotonic() + _ASK_AGAIN_S
            self._send(step, is_asking, to_all=True)
        elif is_asking:
            self.entrant_link.look(paused=True)  # The time between two steps is not the node's.
            self.entrant_link.exchange.ask(step.tick, step.tick == self._seat.first_tick)
            self.follow_up(paused=False)
        else:
            self.entrant_link.exchange.rest()

    def show_command(self, command: Sequence[float], name: str) -> None:
        """Show a learner's answer to the last observation, as a policy node shows its own."""
        assert self._step
        self._shown_commands().publish(command_message(make, command, None, self._step.stamp, name))

    def follow_up(self, paused: bool) -> None:
        """Send the observation when it is due, and see to the deadline. Call this while waiting."""
        assert self._step
        if self.entrant_link and not self._fault:
            self._follow_entrant(self.entrant_link, self._step, paused)
        elif not self.answer and time.monotonic() > self._again:
            # A message that is sent while two nodes are still discovering each other is lost.
            self._again = time.monotonic() + _ASK_AGAIN_S
            self._send(self._step, is_asking=True, to_all=False)

    def _follow_entrant(self, link: EntrantLink, step: Step, paused: bool) -> None:
        assert self._seat
        exchange = link.exchange
        link.look(paused)
        if exchange.is_due:
            if exchange.is_joining and not exchange.clock_lead_s:
                link.topics.show(step)  # The node may have come since.
            self._send(step, is_asking=True, to_all=True)
            exchange.sent()
        self.answer = exchange.answer() or self.answer
        if exchange.is_late:
            self._give_up(link.fault())
            self._send_seat(self._seat.model_copy(update={"entrant": None}))  # Stops its command.

    def _send(self, step: Step, is_asking: bool, to_all: bool) -> None:
        seat = self._seat
        if is_asking and seat and seat.entrant and not self.entrant_link:
            if STATE in seat.entrant.sensors:
                self._seat_state.publish(step.state(self.slot, step.tick == seat.first_tick))
            elif not seat.entrant.sensors:
                self._seat_state.publish(step.bare_state())
        for topics in self._domains:
            topics.show_car(self.slot, step, is_asking, to_all)

    def _on_command(self, message: Message) -> None:
        seat, step, header = self._seat, self._step, message.header
        if not (seat and step) or self.answer or self.entrant_link:
            return
        tick = tick_of(header.stamp, seat.vehicle.control_rate_hz)
        if (header.frame_id, tick) == (seat.token, step.tick):
            self.answer = actions_of_joints(message, seat.vehicle)

    def _on_report(self, report: PolicyReport) -> None:
        if self._seat and report.token == self._seat.token:
            self.ready = True
            if report.fault:
                self._give_up(Fault(report.fault, report.timed_out))

    def _give_up(self, fault: Fault) -> None:
        """Forfeit the car. An answer already received still counts, so timing changes no result."""
        self._fault = Actions(np.zeros((1, 2)), faults={0: fault})
        received = self.entrant_link.exchange.answer() if self.entrant_link else None
        self.answer = self.answer or received or self._fault
