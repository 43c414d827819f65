"""The `tournament` command: hands its arguments to the verb that they name."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence
from types import ModuleType

from tournament_worker import __version__
from tournament_worker.base.exit_status import exit_status
from tournament_worker.base.signals import interrupt, on_signals
from tournament_worker.base.starting import end_at_once_on_signals
from tournament_worker.cli.path_arguments import respell_paths

VERBS = {
    "run": "race a tournament, or resume one",
    "league": "race or update one round of a league, and publish the season",
    "watch": "serve the live page for a finished or running output",
    "check": "validate a tournament file or a model, and try each entrant",
    "compare": "race two models until one is better; status 3 if the new one is worse",
    "act": "print a model's actions for some frames",
    "view": "save what the camera sees from some poses",
    "import": "print the tournament file equal to a DeepRacer job's settings",
    "verify": "rerun stored heats and compare them with their records",
    "render": "make the videos or the simtraces of stored heats",
    "bag": "write a stored heat as a rosbag2 folder",
    "report": "make standings and the report from stored heats",
    "sweep": "evaluate entrants over buckets of one parameter",
    "fidelity": "check that the car, or a model, drives as in a DeepRacer simtrace",
    "train": "train an entrant with PPO or ARS",
    "export": "write a model as an archive for the physical DeepRacer car",
    "serve": "be the simulator for the `deepracer` package or for ML-Agents",
    "drive": "drive a car by keyboard",
    "tracks": "list the tracks",
    "doctor": "test the installation, and say how to mend it",
}
"""Each is a module here with `add_arguments(parser)` and `main(arguments) -> int`."""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Names come in any script; terminals do not.
        sys.stdout.reconfigure(errors="backslashreplace")
    return exit_status(lambda: _dispatch(words))


def _load(verb: str) -> ModuleType:
    """This can take seconds, and a signal should not have to wait for it."""
    end_at_once_on_signals()
    try:
        return importlib.import_module(f"{__package__}.{verb.replace('import', 'import_')}")
    finally:
        on_signals(interrupt)


def _dispatch(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="tournament", description="Racing tournaments between trained policies."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for verb, summary in VERBS.items():
        subparser = verbs.add_parser(verb, help=summary, description=summary)
        if words[:1] == [verb]:  # Only the chosen verb pays for its imports.
            module = _load(verb)
            module.add_arguments(subparser)
            subparser.set_defaults(verb=module.main)
    arguments = parser.parse_args(words)
    respell_paths(arguments)
    if getattr(arguments, "unconfined", False):
        from tournament_worker.confinement.settings import leave_unconfined

        leave_unconfined()
    return int(arguments.verb(arguments))
