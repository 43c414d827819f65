"""Moves the built-in simulator's cars, by whichever model their vehicle has."""

import math

import numpy as np

from tournament_worker.base.arrays import Floats, Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.actuators import command, release, send, set_dynamics
from tournament_worker.sim.builtin import single_track, sliding_tyres
from tournament_worker.sim.builtin.car_row import CAR, halt, place
from tournament_worker.sim.builtin.pushing import resolve_contacts
from tournament_worker.vehicles.dynamics import Dynamics, SingleTrack
from tournament_worker.vehicles.vehicle import Vehicle


class Fleet:
    """Cars of one kind. Car `arena * cars + slot` races in that place.

    With `barriers`, even none, the cars are solid. Without, they pass through everything.
    """

    def __init__(self, vehicle: Vehicle, count: int, barriers: Floats | None = None) -> None:
        self._vehicle, self._barriers, self.cars = vehicle, barriers, np.zeros(count, CAR)
        self.cars["wheels"] = vehicle.body.wheels
        self.cars["half_length_m"] = vehicle.body.length_m / 2
        self.cars["half_width_m"] = vehicle.body.width_m / 2
        self._set(self.cars, vehicle.dynamics)

    def reset(self, car: int, grip: float = 1.0, mass: float = 1.0, motor: float = 1.0) -> None:
        """Bring one car to rest with no commands, under these factors on its dynamics."""
        _rest(self.cars[car])
        self._set(self.cars[car : car + 1], self._vehicle.dynamics.scaled(grip, mass, motor))

    def step(self, bodies: Table, controls: Table) -> None:
        """Move the driving cars' rows of `bodies` and rest the others, as `Simulator.step` does."""
        if bodies[:, : controls.shape[1]].shape != controls.shape:
            raise ValueError(f"bodies {bodies.shape} do not fit controls {controls.shape}")
        cars, vehicle = self.cars.reshape(controls.shape), self._vehicle
        _step(cars, bodies, controls, vehicle.step_s, vehicle.physics_substeps, self._barriers)

    def velocities(self) -> Floats:
        """Each car's, ahead and to the left. The single track's own speed is along its path."""
        ahead, left = self.cars["ahead_mps"], self.cars["left_mps"]
        share = np.abs(np.cos(np.arctan2(left, ahead)))
        share[~self.cars["is_single_track"]] = 1
        return np.column_stack([ahead * share, left * share])

    def _set(self, cars: Table, dynamics: Dynamics) -> None:
        if isinstance(dynamics, SingleTrack):
            single_track.set_single_track(cars, self._vehicle, dynamics)
        else:
            set_dynamics(cars, dynamics)


def replay(vehicle: Vehicle, script: Table) -> Floats:
    """(n, 3) poses of one car that follows n rows of `SCRIPT` from the origin."""
    return _replay(Fleet(vehicle, 1).cars[0], script, vehicle.step_s / vehicle.physics_substeps)


@compiled
def _step(
    cars: Table,
    bodies: Table,
    controls: Table,
    step_s: float,
    substeps: int,
    barriers: Floats | None,
) -> None:
    arenas, slots = cars.shape
    for arena in range(arenas):
        for slot in range(slots):
            car, body, control = cars[arena, slot], bodies[arena, slot], controls[arena, slot]
            place(car, body.x, body.y, body.yaw)
            if control.driving:
                _command(car, control.steering_rad, control.speed_mps, control.delay_s)
            else:
                _rest(car)
        for _ in range(substeps):
            for slot in range(slots):
                car = cars[arena, slot]
                car.last_pose[0], car.last_pose[1], car.last_pose[2] = car.x, car.y, car.yaw
                if controls[arena, slot].driving:
                    _advance(car, step_s / substeps)
            if barriers is not None:
                resolve_contacts(cars[arena], bodies[arena], controls[arena], barriers)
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
            _command(car, row.steering_rad, row.speed_mps, 0.0)
            place(car, car.x, car.y, car.yaw)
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
    halt(car)


@compiled
def _command(car: Row, steering_rad: float, speed_mps: float, delay_s: float) -> None:
    if car.is_single_track:
        send(car, steering_rad, speed_mps, delay_s)
    else:
        command(car, steering_rad, speed_mps, delay_s)


@compiled
def _advance(car: Row, dt_s: float) -> None:
    if car.is_single_track:
        single_track.advance(car, dt_s)
    else:
        sliding_tyres.advance(car, dt_s)
