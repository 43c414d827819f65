"""One step of a trial, as messages. Each is made only when it is asked for."""

from collections.abc import Collection

import numpy as np

from tournament_worker.nodes.conversions import state_message
from tournament_worker.nodes.entities import Entities
from tournament_worker.nodes.make import make
from tournament_worker.outputs.ros.cars import odometry
from tournament_worker.outputs.ros.making import Message, stamp_of
from tournament_worker.outputs.ros.sensors import device_messages
from tournament_worker.race.batch import Batch
from tournament_worker.vehicles.sensors import STATE

ONLY_ARENA = np.array([0])


class Step:
    def __init__(
        self, batch: Batch, entities: Entities, tick: int, available: Collection[str]
    ) -> None:
        self.tick, self.stamp = tick, stamp_of(make, tick, batch.vehicle.control_rate_hz)
        self.entities = entities if STATE in available else None
        """None if nobody may be told where anything is."""
        self._batch, self._cars = batch, entities.names
        self._devices: dict[tuple[int, str], list[Message]] = {}

    def device(self, slot: int, sensor: str, index: int) -> Message:
        """What one of a sensor's cameras or lidars reads."""
        if (slot, sensor) not in self._devices:
            reading = self._batch.observe(sensor, ONLY_ARENA, np.array([slot]))
            self._devices[slot, sensor] = device_messages(
                make, self._batch.vehicle, sensor, reading, self.stamp, self._cars[slot]
            )
        return self._devices[slot, sensor][index]

    def state(self, slot: int, with_waypoints: bool = True) -> Message:
        states = self._batch.observe(STATE, ONLY_ARENA, np.array([slot]))
        return state_message(states.params(0, with_waypoints=with_waypoints), self.stamp)

    def bare_state(self) -> Message:
        """Something to answer, for an entrant that reads no sensor."""
        return state_message({}, self.stamp)

    def odometry(self, slot: int, car_name: str) -> Message:
        x, y, yaw, _, yaw_rate, _ = self._batch.bodies[0, slot].tolist()
        rates = (*self._batch.simulator.velocities(0)[slot].tolist(), yaw_rate)
        return odometry(make, (x, y, yaw), rates, self.stamp, car_name)
