"""`tournament verify`: rerun stored heats and compare them with their records."""

import argparse
import random
from collections.abc import Iterator

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.base.processes import available_cores
from tournament_worker.cli import options
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.storage.locations import open_store
from tournament_worker.verification.audit import Audit
from tournament_worker.verification.rerun import plan_again, rerun_problems


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", help="the output of a run: a folder or S3")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--sample", type=options.count, metavar="N", help="rerun N heats at random")
    which.add_argument(
        "--heat", action="append", metavar="HEAT", help="rerun this heat; repeatable"
    )
    parser.add_argument(
        "--base", metavar="DIR_OR_S3", help="the tournament file's folder, if moved"
    )
    options.add_workers(parser)
    options.add_allow_code(parser)


def main(arguments: argparse.Namespace) -> int:
    stored = StoredOutput(open_store(arguments.out))
    finished = sorted(stored.heat_ids())
    heats = list(dict.fromkeys(arguments.heat or finished))
    if unknown := sorted(set(heats) - set(finished)):
        raise InputError(
            f"{arguments.out} has no heat {unknown[0]!r}. Use an id from results.json."
        )
    if arguments.sample:  # Unseeded, so that nobody can know beforehand which heats will be rerun.
        heats = random.sample(heats, min(arguments.sample, len(heats)))

    problems = 0
    for problem in _problems(stored, heats, arguments):
        print(problem, flush=True)
        problems += 1
    if problems:
        raise TournamentError(f"{arguments.out} does not verify")
    print(f"Verified: {len(finished)} heats are whole, and {len(heats)} reruns match.")
    return 0


def _problems(
    stored: StoredOutput, heats: list[str], arguments: argparse.Namespace
) -> Iterator[str]:
    then = stored.plan()
    audit = Audit(stored, then)
    yield from audit.problems()
    now = plan_again(then, arguments.base or then.base, arguments.allow_code, arguments.out)
    if changes := now.changes_since(then):
        yield from (f"since the run, {change}" for change in changes)
        return
    fixtures = [audit.sound[heat] for heat in heats if heat in audit.sound]
    workers = arguments.workers or available_cores()
    yield from rerun_problems(stored, now, fixtures, audit.results, workers)
