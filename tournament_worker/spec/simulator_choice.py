"""The simulator that whoever starts a run chooses in place of the file's."""

import os

from tournament_worker.base.errors import InputError
from tournament_worker.spec.tournament import SIMULATORS, SimulatorName, Tournament

VARIABLE = "TOURNAMENT_SIMULATOR"


def chosen_simulator(given: object = None) -> SimulatorName | None:
    """`given`, or else the variable's value. None leaves the choice to the file."""
    source = "simulator"
    if given is None:
        source, given = VARIABLE, os.environ.get(VARIABLE) or None
    if given is None:
        return None
    for name in SIMULATORS:
        if isinstance(given, str) and given.lower() == name:
            return name
    raise InputError(f"{source} is {given!r:.60}; use {' or '.join(SIMULATORS)}")


def on_simulator(tournament: Tournament, simulator: SimulatorName) -> Tournament:
    """A file that asks for Gazebo and its window gives up both together."""
    leaves_gazebo = (tournament.simulator, simulator) == ("gazebo", "builtin")
    no_window = {"gui": False} if leaves_gazebo else {}
    return tournament.model_copy(update={"simulator": simulator, **no_window})


def refuse_idle_gui(tournament: Tournament) -> None:
    """Not a rule of `Tournament` itself, since a stored one may have the key."""
    if tournament.gui and tournament.simulator != "gazebo":
        raise InputError(
            "gui: true opens Gazebo's window, and the built-in simulator has none. Set "
            "simulator: gazebo, or remove gui and watch the race with --live."
        )
