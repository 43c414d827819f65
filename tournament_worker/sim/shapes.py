"""What cars and obstacles look like: a few flat faces each, in the body's own frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.sim.protocol import Kind
from tournament_worker.spec.looks import Colour
from tournament_worker.vehicles import car

SLOT_COLOURS: tuple[Colour, ...] = (
    (140, 70, 210),
    (245, 130, 30),
    (40, 130, 230),
    (220, 50, 50),
    (235, 235, 235),
    (240, 210, 40),
    (40, 190, 170),
    (235, 110, 180),
)
"""By slot, never by entrant: what a camera sees must not depend on who is driving."""
BOT_COLOUR: Colour = (60, 100, 190)
BOX_COLOUR: Colour = (178, 140, 92)

_TYRE: Colour = (22, 22, 24)
_CHALK: Colour = (240, 240, 240)
_GLASS: Colour = (30, 36, 46)


class Block(NamedTuple):
    """A box about the x axis whose top may be shorter and narrower than its base."""

    back_m: float
    front_m: float
    width_m: float
    base_m: float
    top_m: float
    sides: Colour
    top: Colour
    left_m: float = 0.0
    top_inset_m: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """At the back, at the front and at each side."""

    def faces(self) -> Floats:
        """The top and the four sides, (5, 4, 3), anticlockwise seen from outside."""
        base, top = self._ring(self.base_m, 0, 0, 0), self._ring(self.top_m, *self.top_inset_m)
        sides = [[base[i], base[(i + 1) % 4], top[(i + 1) % 4], top[i]] for i in range(4)]
        return np.array([top, *sides])

    def _ring(self, z: float, back: float, front: float, side: float) -> list[tuple[float, ...]]:
        x0, x1, half = self.back_m + back, self.front_m - front, self.width_m / 2 - side
        y0, y1 = self.left_m - half, self.left_m + half
        return [(x0, y0, z), (x1, y0, z), (x1, y1, z), (x0, y1, z)]


def blocks_of(kinds: Sequence[Kind], body: int) -> list[Block]:
    if kinds[body] == Kind.BOX:
        half = car.BOX_LENGTH_M / 2
        return [Block(-half, half, car.BOX_WIDTH_M, 0, car.BOX_HEIGHT_M, BOX_COLOUR, BOX_COLOUR)]
    paint = SLOT_COLOURS[body] if kinds[body] == Kind.CAR else BOT_COLOUR
    half, radius = car.LENGTH_M / 2, car.WHEEL_RADIUS_M
    hull = Block(-half, half, 0.17, 0.035, 0.115, paint, paint, top_inset_m=(0.005, 0.03, 0.005))
    cabin = Block(-0.145, 0.1, 0.155, 0.115, car.HEIGHT_M, _GLASS, paint, 0.0, (0.03, 0.08, 0.02))
    wheels = [
        Block(x - radius, x + radius, car.WHEEL_WIDTH_M, 0, 2 * radius, _TYRE, _TYRE, side * y / 2)
        for x, y in ((car.FRONT_AXLE_M, car.FRONT_TRACK_M), (car.REAR_AXLE_M, car.REAR_TRACK_M))
        for side in (-1, 1)
    ]
    return [hull, cabin, *wheels]


def start_line(width_m: float) -> list[Block]:
    """A chequered strip across the road. Videos show it; the cars' cameras do not."""
    squares = 14
    side_m = width_m / squares
    return [
        Block(x, x + side_m, side_m, 0, 0.001, colour, colour, (i + 0.5) * side_m - width_m / 2)
        for i in range(squares)
        for x, colour in zip((-side_m, 0), (_CHALK, _TYRE)[:: 1 if i % 2 else -1], strict=True)
    ]
