"""Rays and bodies against the walls of a walled track, in compiled code.

A map has tens of thousands of wall pieces, so they are kept in bundles of neighbours. A row of
`barriers` is one bundle: the centre and radius of a circle round it, then its corners' x and y in
turn. The floor is on the right of each piece.
"""

import math

import numpy as np
from numpy import uint64

from tournament_worker.base.arrays import Floats
from tournament_worker.base.compiled import compiled, inlined
from tournament_worker.track.walls import meet_wall

_PIECES = 12
_CORNERS = 3
"""The column at which a bundle's corners begin."""
_RING_M = 0.75
"""Bundles are met nearest first, to within this."""
_RINGS = 64
_BEARING_ERROR_RAD = 0.002


def bundled(outlines: list[Floats]) -> Floats:
    """Cut closed lines into bundles. The last bundle of a line repeats its end to fill up."""
    runs = []
    for line in outlines:
        picks = np.arange(0, len(line) - 1, _PIECES)[:, None] + np.arange(_PIECES + 1)
        runs.append(line[np.minimum(picks, len(line) - 1)])
    corners = np.concatenate(runs)
    centres = (corners.min(axis=1) + corners.max(axis=1)) / 2
    radii = np.linalg.norm(corners - centres[:, None], axis=2).max(axis=1) + 1e-6
    return np.column_stack([centres, radii, corners.reshape(len(corners), -1)])


@compiled
def overlap(
    barriers: Floats, x: float, y: float, yaw: float, half_length_m: float, half_width_m: float
) -> bool:
    """Whether any wall passes through a rectangle."""
    cos, sin, reach_m = math.cos(yaw), math.sin(yaw), math.hypot(half_length_m, half_width_m)
    for bundle in range(len(barriers)):
        east, north = barriers[bundle, 0] - x, barriers[bundle, 1] - y
        if east * east + north * north > (barriers[bundle, 2] + reach_m) ** 2:
            continue
        x1, y1 = _corner(barriers, bundle, 0, x, y, cos, sin)
        for corner in range(1, _PIECES + 1):
            x0, y0 = x1, y1
            x1, y1 = _corner(barriers, bundle, corner, x, y, cos, sin)
            if (
                max(min(x0, x1), -max(x0, x1)) < half_length_m
                and max(min(y0, y1), -max(y0, y1)) < half_width_m
                and abs(x1 * y0 - x0 * y1)
                < half_length_m * abs(y1 - y0) + half_width_m * abs(x1 - x0)
            ):
                return True
    return False


@compiled
def overlap_on_the_way(
    barriers: Floats,
    start: tuple[float, float],
    end: tuple[float, float, float],
    halves_m: tuple[float, float],
) -> bool:
    """Like `overlap` at the pose `end`, but a rectangle cannot jump a wall to get there."""
    east, north = start[0] - end[0], start[1] - end[1]
    places = int(math.hypot(east, north) / (2 * halves_m[0])) + 1
    for back in range(places):
        x, y = end[0] + east * back / places, end[1] + north * back / places
        if overlap(barriers, x, y, end[2], *halves_m):
            return True
    return False


@compiled
def cast_fan(barriers: Floats, poses: Floats, directions: Floats, reach_m: float) -> Floats:
    """See `Track.cast_rays`. A bundle that nearer walls hide is passed over."""
    rays = directions.shape[1]
    first_rad = math.atan2(directions[1, 0], directions[0, 0])
    second = min(1, rays - 1)
    step_rad = (math.atan2(directions[1, second], directions[0, second]) - first_rad) % math.tau
    fan = (first_rad, 1 / step_rad if step_rad > 0 else 1 / math.tau, rays)
    ranges = np.full((len(poses), rays), math.inf)
    for i in range(len(poses)):
        x, y, cos, sin = poses[i, 0], poses[i, 1], math.cos(poses[i, 2]), math.sin(poses[i, 2])
        row = ranges[i]
        for bundle in _nearest_first(barriers, x, y, reach_m):
            east, north = barriers[bundle, 0] - x, barriers[bundle, 1] - y
            ahead, left = east * cos + north * sin, north * cos - east * sin
            if _is_hidden(row, fan, ahead, left, barriers[bundle, 2]):
                continue
            x1, y1 = _corner(barriers, bundle, 0, x, y, cos, sin)
            for corner in range(1, _PIECES + 1):
                x0, y0 = x1, y1
                x1, y1 = _corner(barriers, bundle, corner, x, y, cos, sin)
                if x1 * y0 > x0 * y1:
                    _meet_piece(row, directions, fan, x0, y0, x1, y1)
    return ranges


@compiled
def _nearest_first(barriers: Floats, x: float, y: float, reach_m: float) -> Floats:
    rings, starts = np.empty(len(barriers), np.int64), np.zeros(_RINGS + 2, np.int64)
    for bundle in range(len(barriers)):
        east, north = barriers[bundle, 0] - x, barriers[bundle, 1] - y
        gap_m = math.sqrt(east * east + north * north) - barriers[bundle, 2]
        ring = int(min(max(gap_m, 0.0) / _RING_M, _RINGS - 1)) if gap_m <= reach_m else _RINGS
        rings[bundle] = ring
        starts[ring + 1] += ring < _RINGS
    starts = np.cumsum(starts)
    order = np.empty(starts[_RINGS], np.int64)
    for bundle in range(len(barriers)):
        if rings[bundle] < _RINGS:
            order[starts[rings[bundle]]] = bundle
            starts[rings[bundle]] += 1
    return order


@inlined
def _corner(
    barriers: Floats, bundle: int, corner: int, x: float, y: float, cos: float, sin: float
) -> tuple[float, float]:
    """A corner in the frame of a pose."""
    east = barriers[bundle, _CORNERS + 2 * corner] - x
    north = barriers[bundle, _CORNERS + 2 * corner + 1] - y
    return east * cos + north * sin, north * cos - east * sin


@inlined
def _bearing(ahead: float, left: float) -> float:
    """`atan2` to within `_BEARING_ERROR_RAD`, several times as fast. It only picks rays to try."""
    ratio = min(abs(ahead), abs(left)) / max(abs(ahead), abs(left), 1e-300)
    angle = ratio * (math.pi / 4 + (1 - ratio) * (0.2447 + 0.0663 * ratio))
    angle = math.pi / 2 - angle if abs(left) > abs(ahead) else angle
    return math.copysign(math.pi - angle if ahead < 0 else angle, left)


@inlined
def _rays_between(
    fan: tuple[float, float, int], from_rad: float, span_rad: float
) -> tuple[int, int, int]:
    """The rays in a span of bearings: from a start to an end, and from 0 to a second end."""
    first_rad, per_rad, rays = fan
    low = from_rad - _BEARING_ERROR_RAD - first_rad
    low -= math.tau * math.floor(low * (1 / math.tau))
    high = low + span_rad + 2 * _BEARING_ERROR_RAD
    wrapped = int((high - math.tau) * per_rad) + 1 if high >= math.tau else 0
    return math.ceil(low * per_rad), min(int(high * per_rad) + 1, rays), min(wrapped, rays)


@inlined
def _is_hidden(
    ranges: Floats, fan: tuple[float, float, int], ahead: float, left: float, radius_m: float
) -> bool:
    squared = ahead * ahead + left * left
    if squared <= 2 * radius_m * radius_m:
        return False
    half_rad = radius_m / math.sqrt(squared - radius_m * radius_m)  # The tangent is no less.
    start, end, wrapped = _rays_between(fan, _bearing(ahead, left) - half_rad, 2 * half_rad)
    nearest_m = math.sqrt(squared) - radius_m
    for low, high in ((start, end), (0, wrapped)):
        for ray in range(uint64(low), uint64(high)):
            if ranges[ray] > nearest_m:
                return False
    return True


@inlined
def _meet_piece(
    ranges: Floats,
    directions: Floats,
    fan: tuple[float, float, int],
    x0: float,
    y0: float,
    x1: float,
    y1: float,
) -> None:
    """Cut short the rays that meet a piece, which runs clockwise round the origin."""
    from_rad = _bearing(x1, y1)
    span_rad = _bearing(x0, y0) - from_rad
    span_rad += math.tau if span_rad < -1 else 0.0
    start, end, wrapped = _rays_between(fan, from_rad, span_rad)
    for rays in ((start, end), (0, wrapped)):
        meet_wall(ranges, directions, rays, (x0, y0, x1, y1), x1 * y0 - x0 * y1)
