"""The arguments `OUT HEAT`, which name one heat of an output."""

import argparse

from tournament_worker.base.errors import InputError
from tournament_worker.base.suggestions import did_you_mean
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.race.record import HeatRecord
from tournament_worker.spec.job import use_s3_settings
from tournament_worker.storage.locations import open_store


def add_heat(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", help="the output of a run: a folder or S3")
    parser.add_argument("heat", metavar="HEAT", help="an id from results.json")


def open_heat(arguments: argparse.Namespace) -> tuple[StoredOutput, HeatRecord]:
    stored = StoredOutput(open_store(arguments.out))
    use_s3_settings(stored.plan().tournament.deepracer)
    if arguments.heat not in (heats := stored.heat_ids()):
        raise InputError(
            f"{arguments.out} has no heat {arguments.heat!r}. Use an id from its results.json."
            + did_you_mean(arguments.heat, heats)
        )
    return stored, stored.record(arguments.heat)
