"""Builds the simulator that an order names."""

from tournament_worker.sim.protocol import Simulator, WorldSpec
from tournament_worker.spec.tournament import SimulatorName


def make_simulator(
    name: SimulatorName,
    world_spec: WorldSpec,
    arenas: int,
    sensors: frozenset[str],
    gui: bool = False,
) -> Simulator:
    if name == "gazebo":
        from tournament_worker.sim.gazebo.simulator import GazeboSimulator

        return GazeboSimulator(world_spec, sensors, gui)
    from tournament_worker.sim.builtin.simulator import BuiltinSimulator

    return BuiltinSimulator(world_spec, arenas)


class SimulatorCache:
    """Reuses one simulator for as long as the heats suit it: Gazebo takes seconds to start."""

    def __init__(self) -> None:
        self._simulator: Simulator | None = None
        self._built_for: object = None
        self._sensors: frozenset[str] = frozenset()

    def get(
        self,
        name: SimulatorName,
        world_spec: WorldSpec,
        arenas: int,
        sensors: frozenset[str],
        gui: bool,
    ) -> Simulator:
        wanted = (name, world_spec, arenas, gui)
        if self._simulator is None or wanted != self._built_for or not sensors <= self._sensors:
            self.close()
            self._built_for, self._sensors = wanted, self._sensors | sensors
            self._simulator = make_simulator(name, world_spec, arenas, self._sensors, gui)
        return self._simulator

    def close(self) -> None:
        simulator, self._simulator = self._simulator, None
        if simulator is not None:
            simulator.close()
