"""What a track's walls look like: smoothed, given a thickness, and striped so that motion shows."""

from typing import NamedTuple

import numpy as np
import shapely

from tournament_worker.base.arrays import Bools, Floats
from tournament_worker.track.geometry import distances_along
from tournament_worker.track.walled import BARRIER_HEIGHT_M, WalledTrack

_STRIPE_M = 1.0
_SAMPLE_M = 0.04
_SMOOTHING_M = 0.12
"""A pixel or two of a map, whose outline is a staircase."""
_TOLERANCES_M = (0.01, 0.03)
"""For a short wall, which pictures show large, and for one of 100 m or more."""
_THICKNESSES_M = (0.02, 0.04, 0.08, 0.16)
"""A wall gets the greatest of these that leaves room for the one behind it."""
_CORNERS = np.array([0, 1, 2, 0, 2, 3])


class WallShapes(NamedTuple):
    triangles: Floats
    """(n, 3, 3), each anticlockwise seen from the side that shows."""
    striped: Bools
    """By triangle: whether it has the second of two colours."""


def wall_shapes(track: WalledTrack) -> WallShapes:
    walls = [_wall(outline, track.floor) for outline in track.outlines]
    return WallShapes(*(np.concatenate(parts) for parts in zip(*walls, strict=True)))


def smoothed(outline: Floats) -> Floats:
    """A closed line through fewer points, without the steps of a map's pixels."""
    from scipy.ndimage import gaussian_filter1d  # It is slow to load.

    along_m = distances_along(outline)
    samples_m, gap_m = np.linspace(
        0, along_m[-1], max(int(along_m[-1] / _SAMPLE_M), 32), endpoint=False, retstep=True
    )
    width_m = min(_SMOOTHING_M, along_m[-1] / 32)  # A post must not melt away.
    points = gaussian_filter1d(_at(outline, samples_m), width_m / gap_m, axis=0, mode="wrap")
    tolerance_m = np.interp(along_m[-1], (25, 100), _TOLERANCES_M)
    ring = shapely.simplify(shapely.linearrings(points), tolerance_m)
    return np.asarray(shapely.get_coordinates(ring))


def _wall(outline: Floats, floor: shapely.Polygon) -> WallShapes:
    line = smoothed(outline)
    corners_m = distances_along(line)
    stripes = 2 * max(round(corners_m[-1] / _STRIPE_M / 2), 1)
    edges_m = np.linspace(0, corners_m[-1], stripes + 1)
    cuts_m = np.unique(np.r_[corners_m, edges_m].round(6))
    inner = _at(line, cuts_m[:-1])
    outer = _behind(inner, floor)
    levels = [(inner, 0.0), (inner, BARRIER_HEIGHT_M), (outer, BARRIER_HEIGHT_M), (outer, 0.0)]
    here = np.stack([np.insert(points, 2, z, axis=1) for points, z in levels], axis=1)
    there = np.roll(here, -1, axis=0)
    # Each piece has a face towards the floor, a top and a back.
    squares = np.stack([here[:, :-1], there[:, :-1], there[:, 1:], here[:, 1:]], axis=2)
    stripe = np.searchsorted(edges_m, (cuts_m[:-1] + cuts_m[1:]) / 2)
    return WallShapes(squares[:, :, _CORNERS].reshape(-1, 3, 3), (stripe % 2 == 1).repeat(6))


def _behind(points: Floats, floor: shapely.Polygon) -> Floats:
    """The back of the wall at each point of a ring that has the floor on its right."""
    steps = np.roll(points, -1, axis=0) - points
    steps /= np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-12)
    heading = steps + np.roll(steps, 1, axis=0)
    left = heading[:, ::-1] * (-1, 1)
    left /= np.maximum(np.linalg.norm(left, axis=1, keepdims=True), 1e-12)
    thickness_m = np.full(len(points), _THICKNESSES_M[0])
    for thicker_m in _THICKNESSES_M[1:]:
        thickness_m[~shapely.contains_xy(floor, points + 2 * thicker_m * left)] = thicker_m
    return np.asarray(points + thickness_m[:, None] * left)


def _at(line: Floats, places_m: Floats) -> Floats:
    along_m = distances_along(line)
    return np.column_stack([np.interp(places_m, along_m, axis) for axis in line.T])
