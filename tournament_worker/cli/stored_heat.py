"""The arguments `OUT HEAT`, which name one heat of an output."""

import argparse

from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.race.record import HeatRecord
from tournament_worker.spec.job import use_s3_settings
from tournament_worker.storage.locations import open_store


def add_heat(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    parser.add_argument("out", metavar="OUT", help="the output of a run: a folder or S3")
    parser.add_argument(
        "heat", nargs="?" if optional else None, metavar="HEAT", help="an id from results.json"
    )


def open_stored(arguments: argparse.Namespace) -> StoredOutput:
    stored = StoredOutput(open_store(arguments.out))
    use_s3_settings(stored.plan().tournament.deepracer)
    return stored


def open_heat(arguments: argparse.Namespace) -> tuple[StoredOutput, HeatRecord]:
    stored = open_stored(arguments)
    stored.require_heat(arguments.heat)
    return stored, stored.record(arguments.heat)
