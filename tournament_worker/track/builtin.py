"""The built-in tracks: polygons with rounded corners.

No radius is under 0.8 m, because the car understeers. The start line is at the origin, on the
straight from the last corner to the first, and faces along x.
"""

import math
from dataclasses import dataclass

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.track.waypoints import from_centre_line

SPACING_M = 0.15


@dataclass(frozen=True)
class Layout:
    about: str
    width_m: float
    corners: tuple[tuple[float, float, float], ...]
    """The x and y of each vertex, and the radius that rounds it, in metres."""
    walled: bool = False
    """Whether walls stand at its borders for every car."""


# fmt: off
LAYOUTS = {
    "oval": Layout("two straights and two wide turns", 1.1, (
        (3.5, 0, 1.4), (3.5, 2.8, 1.4), (-3.0, 2.8, 1.4), (-3.0, 0, 1.4),
    )),
    "kidney": Layout("an oval with a right-hand dent", 1.05, (
        (3.3, 0, 1.3), (3.3, 4.0, 1.15), (0.1, 2.1, 1.4), (-3.0, 3.8, 1.1), (-3.0, 0, 1.3),
    )),
    "hairpin": Layout("a long straight and three tight U-turns", 1.0, (
        (4.6, 0, 0.95), (4.6, 1.9, 0.95), (-1.3, 1.9, 0.9), (-1.3, 3.7, 0.9), (2.8, 3.7, 0.95),
        (2.8, 5.6, 0.95), (-3.6, 5.6, 1.6), (-3.6, 0, 1.3),
    )),
    "circuit": Layout("a fast sweeper, esses and an infield loop", 1.05, (
        (7.2, 0, 1.8), (7.2, 6.4, 1.15), (4.3, 6.4, 1.15), (3.6, 2.5, 1.1), (0.2, 2.5, 1.2),
        (-0.5, 6.0, 1.3), (-5.6, 6.8, 1.2), (-4.0, 3.2, 1.6), (-5.8, 0, 1.0),
    )),
    "chicane": Layout("clockwise and narrow, with a chicane on the way back", 0.9, (
        (4.6, 0, 1.3), (4.6, -4.4, 1.2), (1.6, -4.4, 1.0), (0.3, -2.6, 0.9), (-1.2, -4.2, 1.0),
        (-4.6, -3.4, 1.1), (-3.8, 0, 1.2),
    )),
    "walled_hall": Layout("between walls, for the F1TENTH car", 2.2, (
        (14.0, 0, 3.0), (14.0, 13.0, 2.5), (7.0, 13.0, 2.5), (4.0, 6.0, 2.5), (-3.0, 6.0, 3.0),
        (-6.0, 12.0, 2.5), (-13.0, 11.0, 2.5), (-11.0, 0, 3.0),
    ), walled=True),
}
# fmt: on


def builtin_waypoints(name: str) -> Floats:
    layout = LAYOUTS[name]
    vertices = [complex(x, y) for x, y, _ in layout.corners]
    points = [0j]
    for index, (_, _, radius_m) in enumerate(layout.corners):
        after = vertices[(index + 1) % len(vertices)]
        arc = _arc(vertices[index - 1], vertices[index], after, radius_m)
        points += _straight(points[-1], arc[0]) + arc[1:]
    points += _straight(points[-1], 0j)
    centre = np.array([(point.real, point.imag) for point in points[:-1]])
    half = np.full(len(centre), layout.width_m / 2)
    # Rounding hides the last bit, in which maths libraries differ; adding zero removes -0.0.
    return np.round(from_centre_line(centre, half, half, closed=True), 6) + 0.0


def _straight(start: complex, end: complex) -> list[complex]:
    """Evenly spaced points after `start`, up to `end`. There are none if the two coincide."""
    count = math.ceil(abs(end - start) / SPACING_M - 1e-6)
    return [start + (end - start) * step / count for step in range(1, count + 1)]


def _arc(before: complex, vertex: complex, after: complex, radius_m: float) -> list[complex]:
    entry = (vertex - before) / abs(vertex - before)
    turn = float(np.angle((after - vertex) / entry))
    start = vertex - entry * radius_m * math.tan(abs(turn) / 2)
    centre = start + entry * 1j * math.copysign(radius_m, turn)
    count = math.ceil(abs(turn) * radius_m / SPACING_M)
    return list(centre + (start - centre) * np.exp(1j * np.linspace(0, turn, count + 1)))
