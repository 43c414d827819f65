"""Builds the simulator that an order names."""

from tournament_worker.sim.protocol import Sensor, Simulator, Venue
from tournament_worker.spec.tournament import SimulatorName


def most_lanes(name: SimulatorName) -> int:
    """How many heats it is worth stepping together. Inference gains nothing past 32 a network."""
    return 64 if name == "builtin" else 1


def make_simulator(
    name: SimulatorName, venue: Venue, lanes: int, sensors: frozenset[Sensor], gui: bool = False
) -> Simulator:
    if name == "gazebo":
        from tournament_worker.sim.gazebo.simulator import GazeboSimulator

        return GazeboSimulator(venue, sensors, gui)
    from tournament_worker.sim.builtin.simulator import BuiltinSimulator

    return BuiltinSimulator(venue, lanes)
