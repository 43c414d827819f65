"""The built-in car: a planar rigid body on four sliding tyres. docs/fidelity.md has the model.

As on DeepRacer's car, all four wheels turn at one rate and both front wheels take one angle, so
the tyres scrub in every corner.
"""

import math

import numpy as np

from tournament_worker.base.arrays import Floats, Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.actuators import CAR_FIELDS, actuate, command, release, set_profile
from tournament_worker.sim.profiles import CarProfile
from tournament_worker.vehicles.car import (
    FRONT_AXLE_M,
    FRONT_TRACK_M,
    REAR_AXLE_M,
    REAR_TRACK_M,
    STEP_S,
)

GRAVITY_MPS2 = 9.8
SUBSTEP_S = STEP_S / 10

_CAR = np.dtype(
    [*CAR_FIELDS, ("ahead_mps", "f8"), ("left_mps", "f8"), ("yaw_rate", "f8")], align=True
)


class Fleet:
    """Cars that share nothing but their profile. Car `arena * cars + slot` races in that place."""

    def __init__(self, profile: CarProfile, count: int) -> None:
        self._profile = profile
        self._cars = np.zeros(count, _CAR)
        set_profile(self._cars, profile)

    def set_handling(self, car: int, grip: float, mass: float, motor: float) -> None:
        """Apply factors to one car's profile, in place of any earlier ones."""
        set_profile(self._cars[car : car + 1], self._profile.scaled(grip, mass, motor))

    def reset(self, car: int) -> None:
        """Bring one car to rest, and have it forget its commands."""
        _rest(self._cars[car])

    def step(self, bodies: Table, controls: Table, dt_s: float = STEP_S) -> None:
        """Move the driving cars' rows of `bodies` and rest the others, as `Simulator.step` does."""
        if (
            controls.size != len(self._cars)
            or bodies[:, : controls.shape[1]].shape != controls.shape
        ):
            raise ValueError(
                f"{bodies.shape} and {controls.shape} do not fit {len(self._cars)} cars"
            )
        _step(self._cars, bodies, controls, dt_s)


def replay(profile: CarProfile, script: Table) -> Floats:
    """(n, 3) poses of one car that follows n rows of `SCRIPT` from the origin."""
    cars = np.zeros(1, _CAR)
    set_profile(cars, profile)
    return _replay(cars[0], script)


@compiled
def _step(cars: Table, bodies: Table, controls: Table, dt_s: float) -> None:
    arenas, slots = controls.shape
    for arena in range(arenas):
        for slot in range(slots):
            car, body, control = (
                cars[arena * slots + slot],
                bodies[arena, slot],
                controls[arena, slot],
            )
            if control.driving:
                command(car, control.steering_rad, control.speed_mps, control.delay_s)
                body.x, body.y, body.yaw = _drive(car, body.x, body.y, body.yaw, dt_s)
            else:
                _rest(car)
            body.speed, body.yaw_rate = car.ahead_mps, car.yaw_rate


@compiled
def _replay(car: Row, script: Table) -> Floats:
    poses = np.empty((len(script), 3))
    x = y = yaw = 0.0
    for index, row in enumerate(script):
        if row.driving:
            command(car, row.steering_rad, row.speed_mps, 0.0)
            x, y, yaw = _drive(car, x, y, yaw, row.duration_s)
        else:
            _rest(car)
        poses[index, 0], poses[index, 1], poses[index, 2] = x, y, yaw
    return poses


@compiled
def _rest(car: Row) -> None:
    release(car)
    car.ahead_mps = car.left_mps = car.yaw_rate = 0.0


@compiled
def _drive(car: Row, x: float, y: float, yaw: float, dt_s: float) -> tuple[float, float, float]:
    substeps = max(1, math.ceil(dt_s / SUBSTEP_S - 1e-6))
    substep_s = dt_s / substeps
    cos, sin = math.cos(yaw), math.sin(yaw)
    for _ in range(substeps):
        actuate(car, substep_s)
        _apply_friction(car, substep_s)
        east = car.ahead_mps * cos - car.left_mps * sin
        north = car.ahead_mps * sin + car.left_mps * cos
        x += east * substep_s
        y += north * substep_s
        yaw += car.yaw_rate * substep_s
        # The body has turned under its velocity, which only the tyres can change.
        cos, sin = math.cos(yaw), math.sin(yaw)
        car.ahead_mps, car.left_mps = east * cos + north * sin, north * cos - east * sin
    return x, y, math.atan2(sin, cos)


@compiled
def _apply_friction(car: Row, dt_s: float) -> None:
    cos, sin = math.cos(car.steering_rad), math.sin(car.steering_rad)
    a = _tyre(car, FRONT_AXLE_M, FRONT_TRACK_M / 2, cos, sin, dt_s)
    b = _tyre(car, FRONT_AXLE_M, -FRONT_TRACK_M / 2, cos, sin, dt_s)
    c = _tyre(car, REAR_AXLE_M, REAR_TRACK_M / 2, 1.0, 0.0, dt_s)
    d = _tyre(car, REAR_AXLE_M, -REAR_TRACK_M / 2, 1.0, 0.0, dt_s)
    # Summed by axle, so that left and right turns mirror each other to the last bit.
    car.ahead_mps += (a[0] + b[0]) + (c[0] + d[0])
    car.left_mps += (a[1] + b[1]) + (c[1] + d[1])
    car.yaw_rate += ((a[2] + b[2]) + (c[2] + d[2])) / car.gyration_m**2


@compiled
def _tyre(
    car: Row, x: float, y: float, cos: float, sin: float, dt_s: float
) -> tuple[float, float, float]:
    """The impulse and its moment, for each kilogram of car, from the tyre at x, y."""
    ahead, left = car.ahead_mps - car.yaw_rate * y, car.left_mps + car.yaw_rate * x
    sliding = ahead * cos + left * sin - car.rim_mps
    drifting = left * cos - ahead * sin
    load = GRAVITY_MPS2 / 4 * dt_s
    # Four tyres together may stop a slide but never reverse it: that keeps any grip stable.
    most = 0.25 / max(1.0, (x * x + y * y) / car.gyration_m**2)
    along = -sliding * min(most, car.grip * load / math.sqrt(sliding**2 + car.slip_mps**2))
    across = -drifting * min(most, car.side_grip * load / math.sqrt(drifting**2 + car.slip_mps**2))
    push_ahead, push_left = along * cos - across * sin, along * sin + across * cos
    return push_ahead, push_left, x * push_left - y * push_ahead
