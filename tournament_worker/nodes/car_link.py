"""The simulator node's end of one car's topics."""

from collections.abc import Collection
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState

from tournament_worker.nodes import names
from tournament_worker.nodes.base import RELIABLE, GraphNode
from tournament_worker.nodes.conversions import (
    SENSOR_TYPES,
    Message,
    actions_of,
    odometry,
    sensor_messages,
    tick_of,
)
from tournament_worker.nodes.letters import SeatReport, TakeSeat
from tournament_worker.policies.protocol import Actions, Fault
from tournament_worker.race.batch import Batch
from tournament_worker.sim.protocol import Sensor

ONLY_LANE = np.array([0])


class CarLink:
    def __init__(self, own: GraphNode, slot: int) -> None:
        self.name, self.slots = own.cars[slot], np.array([slot])
        self.ready = False
        self.answer: Actions | None = None
        """To the observation that was published last."""
        self._seat: TakeSeat | None = None
        self._fault: Actions | None = None
        self._tick = -1
        self._asked: list[tuple[Any, Message]] = []

        node = own.node
        self._sensors = {
            sensor: [
                node.create_publisher(SENSOR_TYPES[sensor], f"{self.name}/{topic}", RELIABLE)
                for topic in topics
            ]
            for sensor, topics in names.SENSOR_TOPICS.items()
        }
        self._odometry = node.create_publisher(Odometry, f"{self.name}/{names.ODOM}", RELIABLE)
        self._send_seat = own.sender(f"{self.name}/{names.SEAT_ORDER}")
        own.receive(f"{self.name}/{names.SEAT_REPORT}", SeatReport, self._on_report)
        node.create_subscription(
            JointState, f"{self.name}/{names.COMMAND}", self._on_command, RELIABLE
        )

    def seat(self, seat: TakeSeat) -> None:
        self._seat, self.ready, self._fault = seat, seat.entrant is None, None
        self._send_seat(seat)

    def publish(self, batch: Batch, tick: int, asking: bool, available: Collection[Sensor]) -> None:
        """The sensors that the policy reads, and any other that someone else listens to."""
        self._tick, self.answer, self._asked = tick, self._fault, []
        entrant = self._seat.entrant if self._seat else None
        for sensor, publishers in self._sensors.items() if asking and entrant else ():
            needed = entrant is not None and sensor in names.sensors_sent(entrant.sensors)
            if needed or (sensor in available and _has_audience(publishers)):
                reading = batch.observe(sensor, ONLY_LANE, self.slots)
                messages = sensor_messages(sensor, reading, tick, self.name)
                for publisher, message in zip(publishers, messages, strict=True):
                    publisher.publish(message)
                    self._asked += [(publisher, message)] * needed
        if self._odometry.get_subscription_count():
            self._odometry.publish(odometry(batch.bodies[0, self.slots[0]], tick, self.name))

    def ask_again(self) -> None:
        """A message that is sent while two nodes are still discovering each other is lost."""
        for publisher, message in self._asked:
            publisher.publish(message)

    def _on_command(self, command: Message) -> None:
        if self.answer is None and tick_of(command.header.stamp) == self._tick:
            self.answer = actions_of(command)

    def _on_report(self, report: SeatReport) -> None:
        if self._seat and report.token == self._seat.token:
            self.ready = True
            if report.fault:
                faults = {0: Fault(report.fault, report.timed_out)}
                self.answer = self._fault = Actions(np.zeros((1, 2)), faults=faults)


def _has_audience(publishers: list[Any]) -> bool:
    """Beside the slot's policy node, which always subscribes."""
    return any(publisher.get_subscription_count() > 1 for publisher in publishers)
