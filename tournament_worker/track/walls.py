"""Rays against a track's walls."""

import math

import numpy as np
from numpy import uint64

from tournament_worker.base.arrays import Floats
from tournament_worker.base.compiled import compiled, inlined


@compiled
def cast_rays(walls: Floats, poses: Floats, directions: Floats, reach_m: float) -> Floats:
    """See `Track.cast_rays`. `directions` has a row of x and a row of y."""
    ranges = np.full((len(poses), directions.shape[1]), math.inf)
    for i in range(len(poses)):
        x, y, cos, sin = poses[i, 0], poses[i, 1], math.cos(poses[i, 2]), math.sin(poses[i, 2])
        row = ranges[i]
        for wall in range(len(walls)):
            x0, y0 = walls[wall, 0] - x, walls[wall, 1] - y
            x1, y1 = walls[wall, 2] - x, walls[wall, 3] - y
            facing = x1 * y0 - x0 * y1
            if facing <= 0 or max(min(x0, x1), min(y0, y1), -max(x0, x1), -max(y0, y1)) > reach_m:
                continue
            x0, y0 = x0 * cos + y0 * sin, y0 * cos - x0 * sin
            x1, y1 = x1 * cos + y1 * sin, y1 * cos - x1 * sin
            meet_wall(row, directions, (0, directions.shape[1]), (x0, y0, x1, y1), facing)
    return ranges


@inlined
def meet_wall(
    ranges: Floats,
    directions: Floats,
    rays: tuple[int, int],
    wall: tuple[float, float, float, float],
    facing: float,
) -> None:
    """Cut short those of some rays that meet a wall, which runs clockwise round their origin.

    `facing` is `x1 * y0 - x0 * y1`, which is the same in any frame about that origin.
    """
    x0, y0, x1, y1 = wall
    for ray in range(uint64(rays[0]), uint64(rays[1])):
        ahead, left = directions[0, ray], directions[1, ray]
        first, second = ahead * y0 - left * x0, left * x1 - ahead * y1
        met_m = facing / (first + second)
        nearer = (first >= 0) & (second >= 0) & (met_m < ranges[ray])
        ranges[ray] = met_m if nearer else ranges[ray]
