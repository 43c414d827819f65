"""Converts between x, y and distance along a track, in compiled code.

Distances are unwrapped: on a closed track they grow from lap to lap, and an open track goes on
straight beyond both ends. Every search stays near a distance that the caller already knows, which
keeps progress continuous where a track crosses or nearly touches itself.
"""

import math

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.compiled import compiled
from tournament_worker.track.geometry import ALONG, LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y, X, Y

_REACH_WIDTHS = 1.5
"""How far each way a search looks. Cutting a hairpin moves the nearest point by about a width."""
_TANGENT_M = 0.1


@compiled
def is_closed(ribbon: Floats) -> bool:
    return bool(ribbon[0, X] == ribbon[-1, X] and ribbon[0, Y] == ribbon[-1, Y])


@compiled
def segment_at(ribbon: Floats, along_m: float) -> tuple[int, float]:
    """The segment that holds a distance, and the fraction of it covered."""
    if is_closed(ribbon):
        along_m %= ribbon[-1, ALONG]
    segment = int(np.searchsorted(ribbon[:, ALONG], along_m, side="right")) - 1
    segment = min(max(segment, 0), len(ribbon) - 2)
    start, end = ribbon[segment, ALONG], ribbon[segment + 1, ALONG]
    return segment, (along_m - start) / (end - start)


@compiled
def gap_m(ribbon: Floats, from_m: float, to_m: float) -> float:
    """How far `to_m` lies ahead of `from_m` the short way round, whatever laps they are on."""
    if not is_closed(ribbon):
        return to_m - from_m
    length = float(ribbon[-1, ALONG])
    return (to_m - from_m + length / 2) % length - length / 2


@compiled
def _blend(ribbon: Floats, segment: int, fraction: float, column: int) -> float:
    return float(ribbon[segment, column] * (1 - fraction) + ribbon[segment + 1, column] * fraction)


@compiled
def point_at(ribbon: Floats, along_m: float, across: float) -> tuple[float, float]:
    """`across` runs from -1 at the right border through the centre line to 1 at the left."""
    segment, fraction = segment_at(ribbon, along_m)
    within = min(max(fraction, 0.0), 1.0)
    side = LEFT_X if across >= 0 else RIGHT_X
    out_x = _blend(ribbon, segment, within, side) - _blend(ribbon, segment, within, X)
    out_y = _blend(ribbon, segment, within, side + 1) - _blend(ribbon, segment, within, Y)
    return (
        _blend(ribbon, segment, fraction, X) + abs(across) * out_x,
        _blend(ribbon, segment, fraction, Y) + abs(across) * out_y,
    )


@compiled
def pose_at(ribbon: Floats, along_m: float, across: float) -> tuple[float, float, float]:
    """A point of the road, facing along it."""
    x, y = point_at(ribbon, along_m, across)
    behind_x, behind_y = point_at(ribbon, along_m - _TANGENT_M, 0.0)
    ahead_x, ahead_y = point_at(ribbon, along_m + _TANGENT_M, 0.0)
    return x, y, math.atan2(ahead_y - behind_y, ahead_x - behind_x)


@compiled
def steady_pose_at(
    ribbon: Floats, along_m: float, across: float, span_m: float
) -> tuple[float, float, float]:
    """Like `pose_at`, by the road's course over `span_m` each way. Traced lines have kinks."""
    behind_x, behind_y = point_at(ribbon, along_m - span_m, 0.0)
    ahead_x, ahead_y = point_at(ribbon, along_m + span_m, 0.0)
    yaw = math.atan2(ahead_y - behind_y, ahead_x - behind_x)
    x, y = point_at(ribbon, along_m, 0.0)
    lane_x, lane_y = point_at(ribbon, along_m, across)
    left_m = math.copysign(math.hypot(lane_x - x, lane_y - y), across)
    return x - left_m * math.sin(yaw), y + left_m * math.cos(yaw), yaw


@compiled
def width_at(ribbon: Floats, along_m: float) -> float:
    left_x, left_y = point_at(ribbon, along_m, 1.0)
    right_x, right_y = point_at(ribbon, along_m, -1.0)
    return math.sqrt((left_x - right_x) ** 2 + (left_y - right_y) ** 2)


@compiled
def _segments_near(ribbon: Floats, near_m: float) -> tuple[int, int]:
    """The first of the segments to search, and how many follow it round the loop."""
    reach = min(_REACH_WIDTHS * max(width_at(ribbon, near_m), 1.0), ribbon[-1, ALONG] / 4)
    first, last = segment_at(ribbon, near_m - reach)[0], segment_at(ribbon, near_m + reach)[0]
    return first, (last - first) % (len(ribbon) - 1) + 1


@compiled
def locate(ribbon: Floats, x: float, y: float, near_m: float) -> tuple[float, float]:
    """A point's distance along the centre line, and its offset from it, left positive."""
    first, count = _segments_near(ribbon, near_m)
    segments, closed = len(ribbon) - 1, is_closed(ribbon)
    least, along, side = math.inf, near_m, 0.0
    for step in range(count):
        i = (first + step) % segments
        dx, dy = ribbon[i + 1, X] - ribbon[i, X], ribbon[i + 1, Y] - ribbon[i, Y]
        px, py = x - ribbon[i, X], y - ribbon[i, Y]
        fraction = (px * dx + py * dy) / (dx * dx + dy * dy)
        if closed or i > 0:
            fraction = max(fraction, 0.0)
        if closed or i < segments - 1:
            fraction = min(fraction, 1.0)
        squared = (px - fraction * dx) ** 2 + (py - fraction * dy) ** 2
        if squared < least:
            least, along, side = squared, _blend(ribbon, i, fraction, ALONG), dx * py - dy * px
    return near_m + gap_m(ribbon, near_m, along), math.copysign(math.sqrt(least), side)


@compiled
def _crosses(ax: float, ay: float, bx: float, by: float, x: float, y: float) -> bool:
    """Whether a ray from the point towards +x crosses an edge."""
    return (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay)


@compiled
def in_segment(ribbon: Floats, i: int, x: float, y: float) -> bool:
    """Whether a point lies in the piece of road between waypoints i and i + 1."""
    ax, ay, bx, by = ribbon[i, LEFT_X], ribbon[i, LEFT_Y], ribbon[i, RIGHT_X], ribbon[i, RIGHT_Y]
    j = i + 1
    cx, cy, dx, dy = ribbon[j, LEFT_X], ribbon[j, LEFT_Y], ribbon[j, RIGHT_X], ribbon[j, RIGHT_Y]
    return (
        _crosses(ax, ay, bx, by, x, y)
        ^ _crosses(bx, by, dx, dy, x, y)
        ^ _crosses(cx, cy, dx, dy, x, y)
        ^ _crosses(ax, ay, cx, cy, x, y)
    )


@compiled
def count_on_road(ribbon: Floats, points: Floats, near_m: float) -> int:
    """How many of some (n, 2) points lie between the borders."""
    first, count = _segments_near(ribbon, near_m)
    total = 0
    for point in range(len(points)):
        x, y = points[point, 0], points[point, 1]
        found = False
        for step in range(count):
            if in_segment(ribbon, (first + step) % (len(ribbon) - 1), x, y):
                found = True
                break
        if not found and not is_closed(ribbon):
            along, offset = locate(ribbon, x, y, near_m)
            beyond = along <= 0 or along >= ribbon[-1, ALONG]
            found = beyond and abs(offset) <= width_at(ribbon, along) / 2
        total += found
    return total
