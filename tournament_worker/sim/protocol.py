"""What the race loop asks of a simulator.

A simulator holds several independent worlds, called arenas, with the same track and the same number
of bodies. In each the cars come first, in slot order, then the obstacles, then the bots. Bodies
pass through each other and through walls, for the referee to rule on, unless contact is physical.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.spec.looks import Palette
from tournament_worker.spec.race import Contact
from tournament_worker.track.geometry import Track
from tournament_worker.vehicles.vehicle import Vehicle


class Kind(IntEnum):
    CAR = 0
    BOX = 1
    BOT = 2


BODY = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("yaw", "f8"),  # Radians from +x, anticlockwise, within -pi..pi.
        ("speed", "f8"),  # Along the heading, m/s.
        ("yaw_rate", "f8"),
        ("shown", "?"),  # Whether sensors see it.
    ],
    align=True,
)

_COMMAND = [("driving", "?"), ("steering_rad", "f8"), ("speed_mps", "f8")]
CONTROL = np.dtype([*_COMMAND, ("delay_s", "f8")], align=True)
"""One car's step. `delay_s` is added to the car's own command delay; negative shortens it."""
SCRIPT = np.dtype([("duration_s", "f8"), *_COMMAND], align=True)
"""For one car to follow open loop. A replay gives x, y and yaw at the end of each row."""


@dataclass(frozen=True)
class WorldSpec:
    """What all of a simulator's arenas have in common."""

    track: Track
    palette: Palette
    vehicle: Vehicle
    kinds: tuple[Kind, ...]
    """One for each body of an arena."""
    contact: Contact = "ruled"

    @property
    def cars(self) -> int:
        return self.kinds.count(Kind.CAR)


class Simulator(Protocol):
    """Physics and sensors. `bodies` is always a (arenas, bodies) table of `BODY`."""

    def begin(self, arena: int, bodies: Table, conditions: DrawnConditions, seed: int) -> None:
        """Start a trial in one arena, at rest at the given poses. Nothing earlier may affect it."""

    def step(self, bodies: Table, controls: Table) -> None:
        """Advance every arena by one control step, under a (arenas, cars) table of `CONTROL`.

        A driving car moves by its command, and its row of `bodies` is updated. Every other body
        is put where its row says; a car put somewhere is at rest and forgets its commands.
        """

    def sense(self, sensor: str, bodies: Table, arenas: Ints, slots: Ints) -> Table:
        """Read one sensor of n cars, as of the last `begin` or `step`.

        Each reading has the sensor's `shape`: uint8 RGB, or float32 metres. It is as old as a
        camera's delay or a lidar's rate makes it, but shows a body that was put somewhere there.
        """

    def velocities(self, arena: int) -> Floats:
        """(cars, 2): how fast each car's origin moves ahead and to the left, in m/s."""

    def close(self) -> None: ...
