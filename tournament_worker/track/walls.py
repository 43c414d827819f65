"""Rays against the walls round a track."""

import math

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.compiled import compiled


@compiled
def cast_rays(box: Floats, poses: Floats, directions: Floats) -> Floats:
    """See `Track.cast_rays`. `directions` has a row of x and a row of y."""
    ranges = np.empty((len(poses), directions.shape[1]))
    for i in range(len(poses)):
        x, y, cos, sin = poses[i, 0], poses[i, 1], math.cos(poses[i, 2]), math.sin(poses[i, 2])
        for ray in range(directions.shape[1]):
            ahead, left = directions[0, ray], directions[1, ray]
            dx, dy = cos * ahead - sin * left, sin * ahead + cos * left
            to_x = abs(((box[2] if dx > 0 else box[0]) - x) / dx)
            ranges[i, ray] = min(to_x, abs(((box[3] if dy > 0 else box[1]) - y) / dy))
    return ranges
