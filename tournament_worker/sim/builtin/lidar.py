"""The lidar: rays in a level plane against the walls and the other bodies' rectangles."""

import math
from collections.abc import Sequence

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.protocol import Kind
from tournament_worker.vehicles.car import (
    BOX_LENGTH_M,
    BOX_WIDTH_M,
    LENGTH_M,
    LIDAR_AHEAD_M,
    LIDAR_HALF_SWEEP_RAD,
    LIDAR_RAYS,
    WIDTH_M,
)

_BEARINGS = math.pi + np.linspace(-LIDAR_HALF_SWEEP_RAD, LIDAR_HALF_SWEEP_RAD, LIDAR_RAYS)
_COS, _SIN = np.cos(_BEARINGS), np.sin(_BEARINGS)


def half_sizes(kinds: Sequence[Kind]) -> Floats:
    sizes = [(BOX_LENGTH_M, BOX_WIDTH_M) if k == Kind.BOX else (LENGTH_M, WIDTH_M) for k in kinds]
    return np.asarray(np.array(sizes) / 2)


@compiled
def scan(walls: Floats, halves: Floats, bodies: Table, arenas: Ints, slots: Ints) -> Floats:
    """Exact ranges, (n, rays). `walls` holds the least x and y, then the greatest."""
    ranges = np.empty((len(arenas), LIDAR_RAYS))
    for i in range(len(arenas)):
        car = bodies[arenas[i], slots[i]]
        cos, sin = math.cos(car.yaw), math.sin(car.yaw)
        x, y = car.x + LIDAR_AHEAD_M * cos, car.y + LIDAR_AHEAD_M * sin
        for ray in range(LIDAR_RAYS):
            dx, dy = cos * _COS[ray] - sin * _SIN[ray], sin * _COS[ray] + cos * _SIN[ray]
            to_x = abs(((walls[2] if dx > 0 else walls[0]) - x) / dx)
            ranges[i, ray] = min(to_x, abs(((walls[3] if dy > 0 else walls[1]) - y) / dy))
        for other in range(bodies.shape[1]):
            if other != slots[i] and bodies[arenas[i], other].shown:
                _shorten(ranges[i], x, y, car.yaw, bodies[arenas[i], other], halves[other])
    return ranges


@compiled
def _shorten(ranges: Floats, x: float, y: float, yaw: float, body: Row, half: Floats) -> None:
    """Cut short the rays that meet one rectangle, working in its frame."""
    cos, sin = math.cos(body.yaw), math.sin(body.yaw)
    x, y = (x - body.x) * cos + (y - body.y) * sin, (y - body.y) * cos - (x - body.x) * sin
    cos, sin = math.cos(yaw - body.yaw), math.sin(yaw - body.yaw)
    for ray in range(LIDAR_RAYS):
        dx, dy = cos * _COS[ray] - sin * _SIN[ray], sin * _COS[ray] + cos * _SIN[ray]
        x0, x1 = (-half[0] - x) / dx, (half[0] - x) / dx
        y0, y1 = (-half[1] - y) / dy, (half[1] - y) / dy
        enters, leaves = max(min(x0, x1), min(y0, y1)), min(max(x0, x1), max(y0, y1))
        if 0 <= enters <= leaves:
            ranges[ray] = min(ranges[ray], enters)
