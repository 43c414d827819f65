"""Drives the physics world's cars by commands, through the same actuators as the built-in car."""

import contextlib

import numpy as np

from tournament_worker.base.arrays import Floats, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.actuators import CAR_FIELDS, actuate, command, release, set_dynamics
from tournament_worker.sim.gazebo.abilities import sliding_tyres_of
from tournament_worker.sim.gazebo.chassis import iteration_s, iterations
from tournament_worker.sim.gazebo.server import Server
from tournament_worker.sim.protocol import CONTROL
from tournament_worker.vehicles.vehicle import Vehicle


class Drivetrain:
    """One trial's cars. They stand still at the origin until they are driven."""

    def __init__(self, server: Server, vehicle: Vehicle, cars: int) -> None:
        self._server, self._vehicle = server, vehicle
        self._actuators = np.zeros(cars, np.dtype(CAR_FIELDS, align=True))
        set_dynamics(self._actuators, sliding_tyres_of(vehicle))
        server.load("begin", vehicle, cars)

    def advance(self, controls: Table, count: int) -> Floats:
        """Run `count` iterations of physics, and return what `PhysicsWorld.advance` does."""
        targets = _targets(self._actuators, controls, count, iteration_s(self._vehicle))
        return np.asarray(self._server.call("physics.advance", targets))


def moved(poses: Floats, motions: Floats) -> Floats:
    """(n, 3) poses after motions in their own frames."""
    (x, y, yaw), (ahead, left, turn) = poses.T, motions.T[:3]
    cos, sin = np.cos(yaw), np.sin(yaw)
    heading = np.arctan2(np.sin(yaw + turn), np.cos(yaw + turn))
    return np.column_stack([x + ahead * cos - left * sin, y + ahead * sin + left * cos, heading])


def replay(vehicle: Vehicle, script: Table) -> Floats:
    """(n, 3) poses of one car that follows n rows of `SCRIPT` from the origin."""
    # Each row ends at the iteration nearest to its time, so that rounding never adds up.
    ends = np.rint(np.cumsum(script["duration_s"] * script["driving"]) / iteration_s(vehicle))
    counts = np.where(script["driving"], np.diff(ends, prepend=0), iterations(vehicle)).astype(int)
    poses, pose = np.empty((len(script), 3)), np.zeros((1, 3))
    with contextlib.closing(Server()) as server:
        drivetrain = Drivetrain(server, vehicle, 1)
        for index, (row, count) in enumerate(zip(script, counts.tolist(), strict=True)):
            control = (row["driving"], row["steering_rad"], row["speed_mps"], 0.0)
            if count:
                motion = drivetrain.advance(np.array([control], CONTROL), count)
                pose = moved(pose, motion) if row["driving"] else pose
            poses[index] = pose[0]
    return poses


@compiled
def _targets(cars: Table, controls: Table, count: int, dt_s: float) -> Floats:
    targets = np.full((count, len(cars), 2), np.nan)
    for slot in range(len(cars)):
        car, control = cars[slot], controls[slot]
        if not control.driving:
            release(car)
            continue
        command(car, control.steering_rad, control.speed_mps, control.delay_s)
        for iteration in range(count):
            actuate(car, dt_s)
            targets[iteration, slot, 0], targets[iteration, slot, 1] = car.steering_rad, car.rim_mps
    return targets
