"""A trial's log as the simulator's bodies, for whatever draws it again."""

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.race.steps import Status, TrialSteps
from tournament_worker.sim.protocol import BODY


def logged_bodies(steps: TrialSteps, step_s: float) -> Table:
    """(rows, bodies) of `BODY`, without yaw rates."""
    rows, cars = steps.cars.shape
    bodies = np.zeros((rows, cars + steps.traffic.shape[1]), BODY)
    for axis, name in enumerate(("x", "y", "yaw")):
        bodies[name] = np.hstack([steps.cars[name], steps.traffic[..., axis]])
    bodies["speed"][:, :cars] = steps.cars["speed"]
    moves_m = np.linalg.norm(np.diff(steps.traffic[..., :2], axis=0), axis=2)
    bodies["speed"][1:, cars:] = moves_m / step_s
    bodies["shown"] = True
    bodies["shown"][:, :cars] = steps.cars["status"] != Status.GONE
    return bodies
