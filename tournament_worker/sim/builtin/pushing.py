"""`contact: physical`: after each substep, cars push each other apart and walls stop them.

All cars weigh the same, and none bounces. A car that the referee holds cannot be moved.
"""

import math

from tournament_worker.base.arrays import Floats, Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.builtin.car_row import halt, place
from tournament_worker.track.barriers import overlap_on_the_way

_GIVE_M = 0.005
"""Cars that are wedged may overlap this much before both are stopped."""
_FLAT_M = 0.02
"""Two corners that reach equally far, to within this, touch as one flat side."""


@compiled
def resolve_contacts(cars: Table, bodies: Table, controls: Table, barriers: Floats) -> None:
    """The tables hold one arena. Each car is at its new pose, and knows its `last_pose`."""
    for first in range(len(cars)):
        for second in range(first):
            mobility = (1.0 * controls[first].driving, 1.0 * controls[second].driving)
            if bodies[first].shown and bodies[second].shown and max(mobility):
                _push_apart(cars[first], cars[second], mobility)
    for car in cars:
        start, halves_m = _last_pose(car)[:2], (car.half_length_m, car.half_width_m)
        if _has_moved(car) and overlap_on_the_way(barriers, start, _pose(car), halves_m):
            _stop(car)
    for _ in range(len(cars)):  # Stopping a car may wedge the one behind it.
        if not _stop_the_wedged(cars, bodies):
            break


@compiled
def _pose(car: Row) -> tuple[float, float, float]:
    return car.x, car.y, car.yaw


@compiled
def _last_pose(car: Row) -> tuple[float, float, float]:
    return car.last_pose[0], car.last_pose[1], car.last_pose[2]


@compiled
def _has_moved(car: Row) -> bool:
    return _pose(car) != _last_pose(car)


@compiled
def _stop(car: Row) -> None:
    place(car, *_last_pose(car))
    halt(car)


@compiled
def _stop_the_wedged(cars: Table, bodies: Table) -> bool:
    """Stop the cars that have gone deeper into each other. Returns whether there were any."""
    found = False
    for first in range(len(cars)):
        for second in range(first):
            one, other = cars[first], cars[second]
            if not (bodies[first].shown and bodies[second].shown):
                continue
            depth_m = _penetration(one, _pose(one), _pose(other))[0]
            if (
                depth_m > _GIVE_M
                and depth_m > _penetration(one, _last_pose(one), _last_pose(other))[0]
            ):
                _stop(one)
                _stop(other)
                found = True
    return found


@compiled
def _penetration(
    size: Row, one: tuple[float, float, float], other: tuple[float, float, float]
) -> tuple[float, float, float, bool]:
    """The shortest move that would part two cars: its length, and its direction for `other`.

    The length is 0 or less if they are apart. Last comes whether a side of `one` takes the blow.
    """
    east, north = other[0] - one[0], other[1] - one[1]
    length_m, width_m = size.half_length_m, size.half_width_m
    if east * east + north * north > 4 * (length_m**2 + width_m**2):
        return 0.0, 0.0, 0.0, False
    along, across = abs(math.cos(other[2] - one[2])), abs(math.sin(other[2] - one[2]))
    least = (math.inf, 0.0, 0.0, False)
    for yaw, is_ones in ((one[2], True), (other[2], False)):
        cos, sin = math.cos(yaw), math.sin(yaw)
        for x, y, reach_m in (
            (cos, sin, length_m * (1 + along) + width_m * across),
            (-sin, cos, width_m * (1 + along) + length_m * across),
        ):
            apart_m = east * x + north * y
            if reach_m - abs(apart_m) < least[0]:
                sign = math.copysign(1.0, apart_m)
                least = (reach_m - abs(apart_m), sign * x, sign * y, is_ones)
    return least


@compiled
def _push_apart(one: Row, other: Row, mobility: tuple[float, float]) -> None:
    depth_m, x, y, is_ones_side = _penetration(one, _pose(one), _pose(other))
    if depth_m <= 0:
        return
    at = _touch_point(one, other, x, y) if is_ones_side else _touch_point(other, one, -x, -y)
    levers = [(at[0] - car.x) * y - (at[1] - car.y) * x for car in (one, other)]
    closing_mps = _speed_along(one, x, y, levers[0]) - _speed_along(other, x, y, levers[1])
    give = sum([mobility[i] * (1 + (levers[i] / one.gyration_m) ** 2) for i in range(2)])
    impulse, shift_m = max(closing_mps, 0.0) / give, depth_m / (mobility[0] + mobility[1])
    for car, lever, share in ((one, levers[0], -mobility[0]), (other, levers[1], mobility[1])):
        car.ahead_mps += share * impulse * (x * car.cos + y * car.sin)
        car.left_mps += share * impulse * (y * car.cos - x * car.sin)
        car.yaw_rate += share * impulse * lever / car.gyration_m**2
        car.x, car.y = car.x + share * shift_m * x, car.y + share * shift_m * y


@compiled
def _speed_along(car: Row, x: float, y: float, lever_m: float) -> float:
    """Of the point of a car that lies `lever_m` to the right of a line through its middle."""
    ahead, left = x * car.cos + y * car.sin, y * car.cos - x * car.sin
    return float(car.ahead_mps * ahead + car.left_mps * left + car.yaw_rate * lever_m)


@compiled
def _touch_point(struck: Row, other: Row, x: float, y: float) -> tuple[float, float]:
    """Where `other` touches the side of `struck` that faces along x, y."""
    ahead, left = x * other.cos + y * other.sin, y * other.cos - x * other.sin
    ahead_m = other.half_length_m * min(max(-ahead * other.half_length_m / _FLAT_M, -1.0), 1.0)
    left_m = other.half_width_m * min(max(-left * other.half_width_m / _FLAT_M, -1.0), 1.0)
    east = other.x + ahead_m * other.cos - left_m * other.sin - struck.x
    north = other.y + ahead_m * other.sin + left_m * other.cos - struck.y
    ahead_m, left_m = east * struck.cos + north * struck.sin, north * struck.cos - east * struck.sin
    ahead_m = min(max(ahead_m, -struck.half_length_m), struck.half_length_m)
    left_m = min(max(left_m, -struck.half_width_m), struck.half_width_m)
    return (
        struck.x + ahead_m * struck.cos - left_m * struck.sin,
        struck.y + ahead_m * struck.sin + left_m * struck.cos,
    )
