"""`tournament render`: make the videos of a stored heat."""

import argparse

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.base.suggestions import did_you_mean
from tournament_worker.outputs.layout import video_key
from tournament_worker.outputs.repair import remake
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.spec.tournament import VIEWS
from tournament_worker.storage.locations import open_store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", help="the output of a run: a folder or S3")
    parser.add_argument("heat", metavar="HEAT", help="an id from results.json")
    parser.add_argument(
        "--view",
        action="append",
        choices=VIEWS,
        help="pip (the default) is chase with the overlay; repeat it for several",
    )


def main(arguments: argparse.Namespace) -> int:
    stored = StoredOutput(open_store(arguments.out))
    stored.plan()
    if arguments.heat not in (heats := stored.heat_ids()):
        raise InputError(
            f"{arguments.out} has no heat {arguments.heat!r}. Use an id from its results.json."
            + did_you_mean(arguments.heat, heats)
        )
    record = stored.record(arguments.heat)
    views = arguments.view or ["pip"]
    wanted = [video_key(car.name, arguments.heat, view) for car in record.cars for view in views]
    failures = remake(stored, record, wanted)
    for key in dict.fromkeys(wanted):
        if not any(failure.startswith(key) for failure in failures):
            print(f"{arguments.out.rstrip('/')}/{key}")
    if failures:
        raise TournamentError("; ".join(failures))
    return 0
