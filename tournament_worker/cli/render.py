"""`tournament render`: make the videos of a stored heat."""

import argparse
import difflib
from typing import get_args

from tournament_worker.errors import InputError, TournamentError
from tournament_worker.spec.tournament import View


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", help="the output of a run: a folder or S3")
    parser.add_argument("heat", metavar="HEAT", help="an id from results.json")
    parser.add_argument(
        "--view",
        action="append",
        choices=get_args(View),
        help="pip (the default) is chase with the overlay; repeat it for several",
    )


def main(arguments: argparse.Namespace) -> int:
    import tempfile
    from pathlib import Path

    from tournament_worker.outputs.heat_files import add_videos
    from tournament_worker.outputs.outbox import Parcel
    from tournament_worker.outputs.stored import StoredOutput
    from tournament_worker.storage.locations import open_store

    stored = StoredOutput(open_store(arguments.out))
    stored.plan()
    if arguments.heat not in (heats := stored.heat_ids()):
        close = difflib.get_close_matches(arguments.heat, heats, n=3, cutoff=0)
        raise InputError(
            f"{arguments.out} has no heat {arguments.heat!r}. Use an id from its results.json"
            + (f", such as {', '.join(close)}." if close else ".")
        )
    record = stored.record(arguments.heat)
    stored.track(record.order)
    with tempfile.TemporaryDirectory() as folder:
        parcel = Parcel(Path(folder))
        footage = add_videos(
            parcel, record, stored.steps(arguments.heat), arguments.view or ["pip"]
        )
        for key in (key for keys in footage.keys.values() for key in keys):
            stored.store.take(key, parcel.path(key))
            print(f"{arguments.out.rstrip('/')}/{key}")
    if footage.warnings:
        raise TournamentError("; ".join(footage.warnings))
    return 0
