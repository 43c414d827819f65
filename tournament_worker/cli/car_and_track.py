"""The car, the track and the simulator, for verbs that take them without a tournament file."""

import argparse
from typing import get_args

from tournament_worker.base.parsing.validation import validate
from tournament_worker.spec.race import Race
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.spec.vehicle_file import read_own_vehicle
from tournament_worker.track.library import TrackRef, resolve_track
from tournament_worker.track.world.edition import Edition
from tournament_worker.vehicles.library import BUILT_IN, builtin_vehicle
from tournament_worker.vehicles.vehicle import Vehicle


def add_arguments(parser: argparse.ArgumentParser, default_car: str) -> None:
    parser.add_argument(
        "--car", metavar="NAME", help=f"{', '.join(BUILT_IN)} or a vehicle file; {default_car}"
    )
    parser.add_argument("--simulator", choices=get_args(SimulatorName), default="builtin")
    parser.add_argument(
        "--track-dir",
        metavar="DIR",
        help="where to look for a track's name (default: $TOURNAMENT_TRACK_DIR)",
    )


def find_car(written: str) -> tuple[str, Vehicle]:
    """The value of `race.car`, and its vehicle."""
    car = validate(Race, {"car": written}, "--car").car
    return car, read_own_vehicle(car, ".") or builtin_vehicle(car)


def find_track(arguments: argparse.Namespace, edition: Edition | None) -> TrackRef:
    """With an `edition`, a name means its world."""
    return resolve_track(arguments.track, ".", arguments.track_dir, edition=edition)
