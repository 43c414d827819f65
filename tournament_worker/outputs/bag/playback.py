"""Takes the built-in simulator's sensors through a trial's logged poses."""

import numpy as np

from tournament_worker.base.arrays import Bools, Floats, Table
from tournament_worker.race.steps import Status
from tournament_worker.sim.builtin.simulator import BuiltinSimulator
from tournament_worker.sim.protocol import CONTROL
from tournament_worker.vehicles.dynamics import SingleTrack
from tournament_worker.vehicles.vehicle import Vehicle

_PUT_THERE = [Status.PREPARE, Status.PAUSE, Status.PARK, Status.GONE, Status.MOVED]


class Playback(BuiltinSimulator):
    """It moves nothing: each step's `bodies` already hold the poses that follow from it."""

    def step(self, bodies: Table, controls: Table) -> None:
        self._effects.step()
        self._history.step(bodies, controls)


def logged_controls(cars: Table) -> Table:
    """(rows, cars) of `CONTROL`, without commands."""
    controls = np.zeros(cars.shape, CONTROL)
    controls["driving"] = _drove(cars)
    return controls


def logged_rates(cars: Table, vehicle: Vehicle) -> Floats:
    """(rows, cars, 3): the speed ahead, the speed to the left and the yaw rate.

    Only a speed is logged. The rest comes from the steps into and out of each row, leaving out any
    step in which the car was put somewhere.
    """
    drove, step_s, ahead = _drove(cars)[..., None], vehicle.step_s, cars["speed"]
    poses = np.stack([cars["x"], cars["y"], np.unwrap(cars["yaw"], axis=0)], axis=2)
    into = np.diff(poses, axis=0, prepend=poses[:1]) * drove
    out_of, drives_on = np.roll(into, -1, axis=0), np.roll(drove, -1, axis=0)
    east, north, turn = np.moveaxis((into + out_of) * drove / (1 + drives_on) / step_s, 2, 0)
    left = north * np.cos(cars["yaw"]) - east * np.sin(cars["yaw"])
    if isinstance(vehicle.dynamics, SingleTrack):  # Its speed is along its path.
        ahead = np.sign(ahead) * np.sqrt(np.maximum(ahead**2 - left**2, 0))
    return np.stack([ahead, left, turn], axis=2)


def _drove(cars: Table) -> Bools:
    """By row and slot: whether the car came there by driving. A last row does not say if held."""
    held_at_the_end = cars["done"] & (cars["speed"] == 0)
    return np.asarray(~np.isin(cars["status"], _PUT_THERE) & ~held_at_the_end)
