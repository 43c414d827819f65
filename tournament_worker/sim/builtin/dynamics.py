"""The built-in car: a planar rigid body on four sliding tyres. docs/fidelity.md has the model.

As on DeepRacer's car, all four wheels turn at one rate and both front wheels take one angle, so
the tyres scrub in every corner.
"""

import math

import numpy as np

from tournament_worker.base.arrays import Floats, Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.actuators import CAR_FIELDS, actuate, command, release, set_dynamics
from tournament_worker.vehicles.vehicle import Vehicle

GRAVITY_MPS2 = 9.8

_MOTION = ("x", "y", "yaw", "cos", "sin", "ahead_mps", "left_mps", "yaw_rate")
_CAR = np.dtype(
    [*((name, "f8") for name in _MOTION), ("wheels", "f8", (4, 2)), *CAR_FIELDS], align=True
)
"""If it began with `CAR_FIELDS`, Numba would warn of a subtype of Gazebo's cars."""


class Fleet:
    """Cars of one kind. Car `arena * cars + slot` races in that place."""

    def __init__(self, vehicle: Vehicle, count: int) -> None:
        self._vehicle, self.cars = vehicle, np.zeros(count, _CAR)
        self.cars["wheels"] = vehicle.body.wheels
        set_dynamics(self.cars, vehicle.dynamics)

    def reset(self, car: int, grip: float = 1.0, mass: float = 1.0, motor: float = 1.0) -> None:
        """Bring one car to rest with no commands, under these factors on its dynamics."""
        _rest(self.cars[car])
        set_dynamics(self.cars[car : car + 1], self._vehicle.dynamics.scaled(grip, mass, motor))

    def step(self, bodies: Table, controls: Table) -> None:
        """Move the driving cars' rows of `bodies` and rest the others, as `Simulator.step` does."""
        if bodies[:, : controls.shape[1]].shape != controls.shape:
            raise ValueError(f"bodies {bodies.shape} do not fit controls {controls.shape}")
        cars, vehicle = self.cars.reshape(controls.shape), self._vehicle
        _step(cars, bodies, controls, vehicle.step_s, vehicle.physics_substeps)


def replay(vehicle: Vehicle, script: Table) -> Floats:
    """(n, 3) poses of one car that follows n rows of `SCRIPT` from the origin."""
    return _replay(Fleet(vehicle, 1).cars[0], script, vehicle.step_s / vehicle.physics_substeps)


@compiled
def _step(cars: Table, bodies: Table, controls: Table, step_s: float, substeps: int) -> None:
    """Step an arena's cars together, substep by substep, so that they could push each other."""
    arenas, slots = cars.shape
    for arena in range(arenas):
        for slot in range(slots):
            car, body, control = cars[arena, slot], bodies[arena, slot], controls[arena, slot]
            if control.driving:
                command(car, control.steering_rad, control.speed_mps, control.delay_s)
                _place(car, body.x, body.y, body.yaw)
            else:
                _rest(car)
        for _ in range(substeps):
            for slot in range(slots):
                if controls[arena, slot].driving:
                    _advance(cars[arena, slot], step_s / substeps)
        for slot in range(slots):
            car, body = cars[arena, slot], bodies[arena, slot]
            if controls[arena, slot].driving:
                body.x, body.y, body.yaw = car.x, car.y, math.atan2(car.sin, car.cos)
            body.speed, body.yaw_rate = car.ahead_mps, car.yaw_rate


@compiled
def _replay(car: Row, script: Table, longest_substep_s: float) -> Floats:
    poses = np.empty((len(script), 3))
    for index, row in enumerate(script):
        if row.driving:
            command(car, row.steering_rad, row.speed_mps, 0.0)
            _place(car, car.x, car.y, car.yaw)
            substeps = max(1, math.ceil(row.duration_s / longest_substep_s - 0.01))
            for _ in range(substeps):
                _advance(car, row.duration_s / substeps)
            car.yaw = math.atan2(car.sin, car.cos)
        else:
            _rest(car)
        poses[index, 0], poses[index, 1], poses[index, 2] = car.x, car.y, car.yaw
    return poses


@compiled
def _rest(car: Row) -> None:
    release(car)
    car.ahead_mps = car.left_mps = car.yaw_rate = 0.0


@compiled
def _place(car: Row, x: float, y: float, yaw: float) -> None:
    car.x, car.y, car.yaw, car.cos, car.sin = x, y, yaw, math.cos(yaw), math.sin(yaw)


@compiled
def _advance(car: Row, dt_s: float) -> None:
    actuate(car, dt_s)
    _apply_friction(car, dt_s)
    east = car.ahead_mps * car.cos - car.left_mps * car.sin
    north = car.ahead_mps * car.sin + car.left_mps * car.cos
    _place(car, car.x + east * dt_s, car.y + north * dt_s, car.yaw + car.yaw_rate * dt_s)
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
