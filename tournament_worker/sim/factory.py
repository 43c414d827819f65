"""Builds the simulator that an order names."""

from tournament_worker.sim.builtin.simulator import BuiltinSimulator
from tournament_worker.sim.gazebo.simulator import GazeboSimulator
from tournament_worker.sim.protocol import Simulator, WorldSpec
from tournament_worker.spec.tournament import SimulatorName


class SimulatorCache:
    """Reuses one simulator for as long as the heats suit it: Gazebo takes seconds to start."""

    def __init__(self) -> None:
        self._simulator: Simulator | None = None
        self._built_for: object = None
        self._sensors: frozenset[str] = frozenset()

    def get(
        self, name: SimulatorName, world: WorldSpec, arenas: int, sensors: frozenset[str], gui: bool
    ) -> Simulator:
        wanted = (name, world, arenas, gui)
        if self._simulator is None or wanted != self._built_for or not sensors <= self._sensors:
            self.close()
            self._built_for, self._sensors = wanted, self._sensors | sensors
            if name == "gazebo":
                self._simulator = GazeboSimulator(world, self._sensors, gui)
            else:
                self._simulator = BuiltinSimulator(world, arenas)
        return self._simulator

    def close(self) -> None:
        simulator, self._simulator = self._simulator, None
        if simulator is not None:
            simulator.close()
