"""Takes a simulator's sensors through a heat's logged poses, so that they read what they read."""

import numpy as np

from tournament_worker.base.arrays import Bools, Floats, Table
from tournament_worker.base.seeds import derive_seed
from tournament_worker.outputs.logged_bodies import logged_bodies
from tournament_worker.race.batch import world_spec_of
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import Status, TrialSteps
from tournament_worker.sim.builtin.simulator import BuiltinSimulator
from tournament_worker.sim.gazebo.simulator import GazeboSimulator
from tournament_worker.sim.protocol import BODY, CONTROL, Simulator
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.vehicles.dynamics import SingleTrack
from tournament_worker.vehicles.vehicle import Vehicle

PUT_THERE = [Status.PREPARE, Status.PAUSE, Status.PARK, Status.GONE, Status.MOVED]
"""A car with such a status did not drive to where it is."""

_ONLY_ARENA = np.array([0])


class Playback:
    """The readings have the heat's own delay, lighting and noise."""

    def __init__(self, record: HeatRecord, simulator: SimulatorName = "builtin") -> None:
        self._record, world = record, world_spec_of(record.order)
        read = {sensor for entrant in record.order.entrants for sensor in entrant.sensors}
        self._simulator: Simulator = (
            _PosedGazebo(world, frozenset(read & world.vehicle.sensors.keys()))
            if simulator == "gazebo"
            else _PosedBuiltin(world, 1)
        )
        self._bodies: Table = np.zeros(0, BODY)
        self._controls: Table = np.zeros(0, CONTROL)
        self._row = 0

    def begin(self, trial: int, steps: TrialSteps) -> None:
        order = self._record.order
        self._bodies = logged_bodies(steps, order.vehicle.step_s)
        self._controls, self._row = np.zeros(steps.cars.shape, CONTROL), 0
        self._controls["driving"] = _drove(steps.cars)
        conditions = self._record.trials[trial].conditions
        seed = derive_seed(order.seed, trial, "sensors")
        self._simulator.begin(0, self._bodies[:1], conditions, seed)

    def read(self, sensor: str, slot: int, row: int) -> Table:
        """One reading, as a batch of one. A trial's rows may be skipped, but not gone back to."""
        if row > self._row:
            since = slice(self._row + 1, row + 1)
            self._simulator.step(self._bodies[since], self._controls[since])
        self._row = row
        bodies = self._bodies[row : row + 1]
        return self._simulator.sense(sensor, bodies, _ONLY_ARENA, np.array([slot]))

    def close(self) -> None:
        self._simulator.close()


class _PosedBuiltin(BuiltinSimulator):
    """It moves nothing: `bodies` has a row for each step, with the poses that follow from it."""

    def step(self, bodies: Table, controls: Table) -> None:
        for _ in range(len(bodies)):
            self._effects.step()
        self._history.follow(bodies, controls)


class _PosedGazebo(GazeboSimulator):
    def step(self, bodies: Table, controls: Table) -> None:
        for _ in range(len(bodies)):
            self._effects.step()
        self._history.follow(bodies, controls)
        self._readings = {}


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
    return np.asarray(~np.isin(cars["status"], PUT_THERE) & ~held_at_the_end)
