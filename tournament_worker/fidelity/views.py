"""What a lone car's sensors read at given poses."""

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.race.grid import Pose
from tournament_worker.sim.factory import SimulatorCache
from tournament_worker.sim.protocol import BODY, CONTROL, Kind, WorldSpec
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.spec.looks import Palette
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.track.geometry import Track
from tournament_worker.vehicles.vehicle import Vehicle

_FIRST = np.zeros(1, np.int64)


class Viewer:
    def __init__(
        self, name: SimulatorName, track: Track, vehicle: Vehicle, sensors: frozenset[str]
    ) -> None:
        world_spec = WorldSpec(track, Palette(), vehicle, (Kind.CAR,))
        self._simulator = SimulatorCache().get(name, world_spec, 1, sensors, gui=False)
        self._bodies = np.zeros((1, 1), BODY)
        self._begun = False

    def read(self, sensor: str, pose: Pose) -> Table:
        """One reading, with the car's origin at this x, y and yaw."""
        self._bodies[0, 0] = (*pose, 0.0, 0.0, True)
        if self._begun:  # A car that is not driving goes where it is put, with no new physics.
            self._simulator.step(self._bodies, np.zeros((1, 1), CONTROL))
        else:
            self._simulator.begin(0, self._bodies, DrawnConditions(), seed=0)
            self._begun = True
        return np.asarray(self._simulator.sense(sensor, self._bodies, _FIRST, _FIRST)[0])

    def close(self) -> None:
        self._simulator.close()
