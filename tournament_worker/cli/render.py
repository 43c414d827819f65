"""`tournament render`: make the videos or the simtraces of stored heats."""

import argparse
import logging
from collections.abc import Iterable

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.cli.stored_heat import add_heat, open_heat, open_stored
from tournament_worker.outputs.layout import video_key
from tournament_worker.outputs.repair import add_simtraces, remake
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.race.record import HeatRecord
from tournament_worker.sim.gazebo.installation import find_gazebo, require_gazebo
from tournament_worker.spec.tournament import SIMULATORS, VIEWS, SimulatorName
from tournament_worker.storage.copying import overlapped

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_heat(parser, optional=True)
    parser.add_argument(
        "--simtrace",
        action="store_true",
        help="make the simtraces that the run left out, and no video unless --view is given; "
        "without HEAT, those of every heat",
    )
    parser.add_argument(
        "--view",
        action="append",
        type=str.lower,
        choices=VIEWS,
        help="pip (the default) is chase with the overlay, onboard is what each network was fed, "
        "and broadcast is one film of the whole heat; repeat it for several",
    )
    parser.add_argument(
        "--simulator",
        type=str.lower,
        choices=SIMULATORS,
        help="what draws the frames; by default the one that the heat ran in",
    )


def main(arguments: argparse.Namespace) -> int:
    if arguments.heat is None:
        if arguments.view or not arguments.simtrace:
            raise InputError("name the HEAT to film; only --simtrace alone takes a whole output")
        stored = open_stored(arguments)
        heats = sorted(stored.heat_ids())
        for keys in overlapped(
            lambda heat: add_simtraces(stored, stored.record(heat)), heats, stored.store
        ):
            _print(arguments.out, keys)
        return 0
    stored, record = open_heat(arguments)
    if arguments.simtrace or not (arguments.view or record.order.simtrace):
        _print(arguments.out, add_simtraces(stored, record))
    if arguments.view or not arguments.simtrace:
        _film(stored, record, arguments)
    return 0


def _film(stored: StoredOutput, record: HeatRecord, arguments: argparse.Namespace) -> None:
    views = arguments.view or ["pip"]
    wanted = [video_key(car.name, arguments.heat, view) for car in record.cars for view in views]
    simulator = _choose(arguments.simulator, record.order.simulator)
    failures = remake(stored, record, wanted, simulator)
    made = (key for key in wanted if not any(failure.startswith(key) for failure in failures))
    _print(arguments.out, dict.fromkeys(made))
    if failures:
        raise TournamentError("; ".join(failures))


def _print(out: str, keys: Iterable[str]) -> None:
    for key in keys:
        print(f"{out.rstrip('/')}/{key}")


def _choose(asked: SimulatorName | None, raced_in: SimulatorName) -> SimulatorName:
    if asked == "gazebo":
        require_gazebo()
    if asked or raced_in == "builtin":
        return asked or raced_in
    if find_gazebo() is None:
        _log.warning(
            "this heat ran in Gazebo, which is not installed; the built-in camera films it"
        )
        return "builtin"
    _log.info("Gazebo films this heat, as it ran there. --simulator builtin is much quicker.")
    return "gazebo"
