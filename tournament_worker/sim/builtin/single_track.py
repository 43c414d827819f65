"""The F1TENTH car: a single-track model with linear tyres. docs/f1tenth.md has the equations.

In a car's row, `ahead_mps` is the model's speed, and `left_mps` is that times the tangent of the
slip angle.
"""

import math
from typing import TypeAlias

from tournament_worker.base.arrays import Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.actuators import QUEUE
from tournament_worker.sim.builtin.car_row import place
from tournament_worker.vehicles.dynamics import SingleTrack
from tournament_worker.vehicles.vehicle import Vehicle

_State: TypeAlias = tuple[float, float, float, float, float, float, float]
"""x, y, yaw, steering angle, speed, yaw rate and slip angle; or how fast each changes."""

_GRAVITY_MPS2 = 9.81
_ROLLING_MPS = 0.5
"""Below this speed the tyres roll without slip."""
_DEAD_BAND_RAD = 1e-4
_STABLE_STEP = 2.5
"""The longest step of RK4, in time constants of the quickest motion. It diverges from 2.79."""
_MOST_SLIP_RAD, _MOST_YAW_RATE = 1.5, 50.0
"""Linear tyres would let a spin grow without end."""


def set_single_track(cars: Table, vehicle: Vehicle, dynamics: SingleTrack) -> None:
    figures = dynamics.model_dump(exclude={"model"}) | {
        "front_m": vehicle.body.front_axle_m,
        "rear_m": -vehicle.body.rear_axle_m,
        "lock_rad": math.radians(vehicle.limits.max_steering_deg),
        "min_speed_mps": min(vehicle.limits.min_speed_mps, 0.0),
        "max_speed_mps": vehicle.limits.max_speed_mps,
    }
    cars["is_single_track"], cars["gyration_m"] = True, vehicle.gyration_m
    for name, value in figures.items():
        cars["single_track"][name] = value


@compiled
def advance(car: Row, dt_s: float) -> None:
    """One substep, through which the controllers' outputs hold."""
    model, speed = car.single_track, car.ahead_mps
    steering_rate, acceleration = _control(car, dt_s)
    slip = math.atan(car.left_mps / speed) if abs(speed) >= _ROLLING_MPS else 0.0
    state = (car.x, car.y, car.yaw, car.steering_rad, speed, car.yaw_rate, slip)
    pieces = math.ceil(dt_s * _quickest_rate(car, acceleration, dt_s) / _STABLE_STEP)
    for _ in range(pieces):
        state = _runge_kutta(car, state, steering_rate, acceleration, dt_s / pieces)
    x, y, yaw, car.steering_rad, speed, yaw_rate, slip = state
    if abs(speed) < _ROLLING_MPS:
        slip, yaw_rate = 0.0, speed * math.tan(car.steering_rad) / (model.front_m + model.rear_m)
    place(car, x, y, yaw)
    car.ahead_mps, car.left_mps = speed, speed * math.tan(_within(slip, _MOST_SLIP_RAD))
    car.yaw_rate = _within(yaw_rate, _MOST_YAW_RATE)
    car.clock_s += dt_s


@compiled
def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@compiled
def _control(car: Row, dt_s: float) -> tuple[float, float]:
    """The steering rate and the acceleration that the controllers ask for."""
    model, now_s = car.single_track, car.clock_s + dt_s / 2
    car.active = _in_force(car, car.active, now_s - model.steering_delay_substeps * dt_s)
    turn_rad = car.angles_rad[car.active % QUEUE] - car.steering_rad
    lack_mps = car.speeds_mps[_in_force(car, car.active, now_s) % QUEUE] - car.ahead_mps
    if car.ahead_mps > 0:
        gain = model.speeding_gain if lack_mps > 0 else model.slowing_gain
    else:
        gain = model.reverse_speeding_gain if lack_mps > 0 else model.reverse_slowing_gain
    rate = model.steering_rate_radps if abs(turn_rad) > _DEAD_BAND_RAD else 0.0
    # A gain too high for the substep would overshoot the command further each time.
    return math.copysign(rate, turn_rad), min(gain, 1 / dt_s) * lack_mps


@compiled
def _in_force(car: Row, since: int, time_s: float) -> int:
    """The latest command to have arrived by a time."""
    while since < car.newest and car.arrivals_s[(since + 1) % QUEUE] < time_s:
        since += 1
    return since


@compiled
def _quickest_rate(car: Row, acceleration: float, dt_s: float) -> float:
    """How fast, per second, the tyres damp yaw or slip. It is highest at low speed."""
    model = car.single_track
    front, rear = _stiffnesses(model, _within(acceleration, model.acceleration_mps2))
    turning = (model.front_m**2 * front + model.rear_m**2 * rear) / car.gyration_m**2
    slowest_mps = max(abs(car.ahead_mps) - model.acceleration_mps2 * dt_s, _ROLLING_MPS)
    return float(max(turning, front + rear) / slowest_mps)


@compiled
def _stiffnesses(model: Row, acceleration: float) -> tuple[float, float]:
    """Each axle's side force for a radian of slip and a kilogram of car."""
    shift, share = acceleration * model.mass_height_m, model.grip / (model.front_m + model.rear_m)
    return (
        share * model.front_stiffness * max(_GRAVITY_MPS2 * model.rear_m - shift, 0.0),
        share * model.rear_stiffness * max(_GRAVITY_MPS2 * model.front_m + shift, 0.0),
    )


@compiled
def _runge_kutta(
    car: Row, state: _State, steering_rate: float, acceleration: float, dt_s: float
) -> _State:
    first = _rates(car, state, steering_rate, acceleration)
    second = _rates(car, _plus(state, first, dt_s / 2), steering_rate, acceleration)
    third = _rates(car, _plus(state, second, dt_s / 2), steering_rate, acceleration)
    fourth = _rates(car, _plus(state, third, dt_s), steering_rate, acceleration)
    total = _plus(_plus(first, fourth, 1.0), _plus(second, third, 1.0), 2.0)
    return _plus(state, total, dt_s / 6)


@compiled
def _plus(a: _State, b: _State, times: float) -> _State:
    pose = (a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2])
    return (
        *pose,
        a[3] + times * b[3],
        a[4] + times * b[4],
        a[5] + times * b[5],
        a[6] + times * b[6],
    )


@compiled
def _rates(car: Row, state: _State, steering_rate: float, acceleration: float) -> _State:
    model = car.single_track
    _, _, yaw, steering, speed, yaw_rate, slip = state
    if abs(steering) >= model.lock_rad and steering * steering_rate > 0:
        steering_rate = 0.0
    most = model.acceleration_mps2 * model.full_power_mps / max(speed, model.full_power_mps)
    acceleration = min(max(acceleration, -model.acceleration_mps2), most)
    if speed >= model.max_speed_mps if acceleration > 0 else speed <= model.min_speed_mps:
        acceleration = 0.0

    if abs(speed) < _ROLLING_MPS:
        wheelbase_m, tangent = model.front_m + model.rear_m, math.tan(steering)
        turning = (acceleration * tangent + speed * steering_rate * (1 + tangent**2)) / wheelbase_m
        east, north = speed * math.cos(yaw), speed * math.sin(yaw)
        return east, north, speed * tangent / wheelbase_m, steering_rate, acceleration, turning, 0.0

    # A tyre resists sliding whichever way it rolls. Without this sign, reversing would diverge.
    sign = math.copysign(1.0, speed)
    front, rear = _stiffnesses(model, acceleration)
    front *= sign * (steering - slip - model.front_m * yaw_rate / speed)
    rear *= sign * (model.rear_m * yaw_rate / speed - slip)
    turning = (model.front_m * front - model.rear_m * rear) / car.gyration_m**2
    slipping = (front + rear) / speed - yaw_rate
    east, north = speed * math.cos(yaw + slip), speed * math.sin(yaw + slip)
    return east, north, yaw_rate, steering_rate, acceleration, turning, slipping
