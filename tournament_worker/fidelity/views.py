"""What a lone car's camera sees from given poses."""

import contextlib
from collections.abc import Iterator

import numpy as np

from tournament_worker.base.arrays import Floats, Pixels
from tournament_worker.sim.factory import SimulatorCache
from tournament_worker.sim.protocol import BODY, CONTROL, Kind, WorldSpec
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.spec.looks import Palette
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.track.geometry import Track
from tournament_worker.vehicles.vehicle import Vehicle

SENSOR = "camera"


def views(name: SimulatorName, track: Track, vehicle: Vehicle, poses: Floats) -> Iterator[Pixels]:
    """One RGB frame for each x, y and yaw of the car's origin."""
    world_spec = WorldSpec(track, Palette(), vehicle, (Kind.CAR,))
    bodies, first = np.zeros((1, 1), BODY), np.zeros(1, np.int64)
    held = np.zeros((1, 1), CONTROL)
    with contextlib.closing(SimulatorCache()) as simulators:
        simulator = simulators.get(name, world_spec, 1, frozenset([SENSOR]), gui=False)
        for index, (x, y, yaw) in enumerate(poses.tolist()):
            bodies[0, 0] = (x, y, yaw, 0.0, 0.0, True)
            if index:  # A car that is not driving goes where it is put, with no new physics world.
                simulator.step(bodies, held)
            else:
                simulator.begin(0, bodies, DrawnConditions(), seed=0)
            yield simulator.sense(SENSOR, bodies, first, first)[0]
