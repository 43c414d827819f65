"""`tournament render`: make the videos of a stored heat."""

import argparse

from tournament_worker.base.errors import TournamentError
from tournament_worker.cli.stored_heat import add_heat, open_heat
from tournament_worker.outputs.layout import video_key
from tournament_worker.outputs.repair import remake
from tournament_worker.spec.tournament import VIEWS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_heat(parser)
    parser.add_argument(
        "--view",
        action="append",
        choices=VIEWS,
        help="pip (the default) is chase with the overlay; repeat it for several",
    )


def main(arguments: argparse.Namespace) -> int:
    stored, record = open_heat(arguments)
    views = arguments.view or ["pip"]
    wanted = [video_key(car.name, arguments.heat, view) for car in record.cars for view in views]
    failures = remake(stored, record, wanted)
    for key in dict.fromkeys(wanted):
        if not any(failure.startswith(key) for failure in failures):
            print(f"{arguments.out.rstrip('/')}/{key}")
    if failures:
        raise TournamentError("; ".join(failures))
    return 0
