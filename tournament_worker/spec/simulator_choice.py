"""The simulator that whoever starts a run chooses in place of the file's."""

import os

from tournament_worker.base.errors import InputError
from tournament_worker.spec.tournament import SIMULATORS, SimulatorName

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
