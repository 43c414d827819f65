"""Where a triangle lies in a picture.

Its edges are planes through the eye, so one that reaches behind the camera needs no clipping.
Places in a picture are counted in pixels from its middle.
"""

import math
from typing import TypeAlias

from numpy import float32

from tournament_worker.base.compiled import compiled, inlined
from tournament_worker.sim.builtin.eye import Vector
from tournament_worker.sim.builtin.triangles.samples import SAMPLES

Triple: TypeAlias = tuple[Vector, Vector, Vector]

_NEAR_M = 0.001
_REACH = 0.375
"""No sample is further than this from its pixel's centre, along either axis."""


@inlined
def bounds(a: Vector, b: Vector, c: Vector) -> tuple[float, float, float, float]:
    """The least x and y, then the greatest, of a triangle's picture."""
    if min(a[2], b[2], c[2]) < _NEAR_M:
        return _clipped_bounds(a, b, c)
    a, b, c = over(a, a[2]), over(b, b[2]), over(c, c[2])
    return (
        min(a[0], b[0], c[0]),
        min(a[1], b[1], c[1]),
        max(a[0], b[0], c[0]),
        max(a[1], b[1], c[1]),
    )


@compiled
def _clipped_bounds(a: Vector, b: Vector, c: Vector) -> tuple[float, float, float, float]:
    x0, y0, x1, y1 = math.inf, math.inf, -math.inf, -math.inf
    for here, there in ((a, b), (b, a), (b, c), (c, b), (c, a), (a, c)):
        if max(here[2], there[2]) >= _NEAR_M:  # Each edge's first point ahead of the camera.
            share = (_NEAR_M - here[2]) / (there[2] - here[2]) if here[2] < _NEAR_M else 0.0
            x = (here[0] + share * (there[0] - here[0])) / max(here[2], _NEAR_M)
            y = (here[1] + share * (there[1] - here[1])) / max(here[2], _NEAR_M)
            x0, y0, x1, y1 = min(x0, x), min(y0, y), max(x1, x), max(y1, y)
    return x0, y0, x1, y1


@compiled
def pixel_range(low: float, high: float, count: int) -> tuple[int, int]:
    """The range of rows or columns that have a sample between two places."""
    first = math.ceil(min(max(low + count / 2, 0.0), count) * SAMPLES - 0.5)
    last = math.floor(min(max(high + count / 2, 0.0), count) * SAMPLES - 0.5)
    return (first // SAMPLES, last // SAMPLES + 1) if first <= last else (0, 0)


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def over(vector: Vector, divisor: float) -> Vector:
    factor = 1 / divisor
    return vector[0] * factor, vector[1] * factor, vector[2] * factor


@compiled
def limit_of(edge: Vector) -> tuple[float, float, float, float]:
    """The slope and intercept of the least x that an edge allows in a row, then of the greatest."""
    a, b, c = edge
    if abs(a) <= 1e-9 * abs(b):
        return 0.0, -math.inf, 0.0, math.inf
    slope, intercept = -b / a, -c / a
    slack = _REACH * (1 + abs(slope)) + 0.01
    if a > 0:
        return slope, intercept - slack, 0.0, math.inf
    return 0.0, -math.inf, slope, intercept + slack


@compiled
def span_of(
    limits: tuple[tuple[float, ...], ...], y: float, left: int, right: int, width: int
) -> tuple[int, int]:
    middle = width / 2 - 0.5
    low, high = left - middle, right - 1 - middle
    for limit in limits:
        low, high = max(low, limit[0] * y + limit[1]), min(high, limit[2] * y + limit[3])
    return (math.ceil(low + middle), int(high + middle) + 1) if low <= high else (0, 0)


@compiled
def on_row(plane: Vector, y: float) -> tuple[float32, ...]:
    return float32(plane[0]), float32(plane[1]), float32(plane[1] * y + plane[2])
