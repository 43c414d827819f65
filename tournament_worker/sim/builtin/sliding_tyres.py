"""DeepRacer's car: a planar rigid body on four sliding tyres. docs/fidelity.md has the model.

All four wheels turn at one rate and both front wheels take one angle, so the tyres scrub in every
corner.
"""

import math

from tournament_worker.base.arrays import Row
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.actuators import actuate
from tournament_worker.sim.builtin.car_row import place

GRAVITY_MPS2 = 9.8


@compiled
def advance(car: Row, dt_s: float) -> None:
    actuate(car, dt_s)
    _apply_friction(car, dt_s)
    east = car.ahead_mps * car.cos - car.left_mps * car.sin
    north = car.ahead_mps * car.sin + car.left_mps * car.cos
    place(car, car.x + east * dt_s, car.y + north * dt_s, car.yaw + car.yaw_rate * dt_s)
    # The body has turned under its velocity, which only the tyres can change.
    car.ahead_mps = east * car.cos + north * car.sin
    car.left_mps = north * car.cos - east * car.sin


@compiled
def _apply_friction(car: Row, dt_s: float) -> None:
    cos, sin = math.cos(car.steering_rad), math.sin(car.steering_rad)
    front = (cos, sin, car.front_slip_factor, car.front_side_slip_factor)
    rear = (1.0, 0.0, 1.0, car.side_slip_factor)
    a, b = _tyre(car, 0, front, dt_s), _tyre(car, 1, front, dt_s)
    c, d = _tyre(car, 2, rear, dt_s), _tyre(car, 3, rear, dt_s)
    # Summed by axle, so that left and right turns mirror each other to the last bit.
    car.ahead_mps += (a[0] + b[0]) + (c[0] + d[0])
    car.left_mps += (a[1] + b[1]) + (c[1] + d[1])
    car.yaw_rate += ((a[2] + b[2]) + (c[2] + d[2])) / car.gyration_m**2


@compiled
def _tyre(car: Row, wheel: int, axle: tuple[float, ...], dt_s: float) -> tuple[float, float, float]:
    """The impulse and its moment, for each kilogram of car, from one tyre."""
    cos, sin, slip_factor, side_slip_factor = axle
    slip_mps, side_slip_mps = car.slip_mps * slip_factor, car.slip_mps * side_slip_factor
    x, y = car.wheels[wheel, 0], car.wheels[wheel, 1]
    ahead, left = car.ahead_mps - car.yaw_rate * y, car.left_mps + car.yaw_rate * x
    sliding = ahead * cos + left * sin - car.rim_mps
    drifting = left * cos - ahead * sin
    load = GRAVITY_MPS2 / 4 * dt_s
    # Four tyres together may stop a slide but never reverse it: that keeps any grip stable.
    most = 0.25 / max(1.0, (x * x + y * y) / car.gyration_m**2)
    along = -sliding * min(most, car.grip * load / math.sqrt(sliding**2 + slip_mps**2))
    across = -drifting * min(most, car.side_grip * load / math.sqrt(drifting**2 + side_slip_mps**2))
    push_ahead, push_left = along * cos - across * sin, along * sin + across * cos
    return push_ahead, push_left, x * push_left - y * push_ahead
