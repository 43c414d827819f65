"""Entrants that see nothing, to measure the others against."""

import numpy as np

from tournament_worker.base.arrays import Ints
from tournament_worker.base.seeds import generator
from tournament_worker.policies.protocol import Actions, Observations
from tournament_worker.vehicles.car import MAX_STEERING_DEG


class Straight:
    """Never steers."""

    def __init__(self, speed: float = 1.0) -> None:
        self._command = (0.0, speed)

    def begin(self, seat: int, seed: int) -> None:
        pass

    def act(self, seats: Ints, observations: Observations, timeout_s: float) -> Actions:
        return Actions(np.full((len(seats), 2), self._command))

    def end(self, seat: int) -> None:
        pass

    def close(self) -> None:
        pass


class Random:
    """Draws a new steering angle at every step, from the seat's own seed."""

    def __init__(self, speed: float = 1.0) -> None:
        self._speed_mps = speed
        self._streams: dict[int, np.random.Generator] = {}

    def begin(self, seat: int, seed: int) -> None:
        self._streams[seat] = generator("builtin:random", seed)

    def act(self, seats: Ints, observations: Observations, timeout_s: float) -> Actions:
        commands = np.full((len(seats), 2), self._speed_mps, np.float64)
        for row, seat in enumerate(seats.tolist()):
            commands[row, 0] = self._streams[seat].uniform(-MAX_STEERING_DEG, MAX_STEERING_DEG)
        return Actions(commands)

    def end(self, seat: int) -> None:
        self._streams.pop(seat, None)

    def close(self) -> None:
        pass
