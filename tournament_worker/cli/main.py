"""The `tournament` command: the one place that turns an error into an exit status."""

import argparse
import importlib
import io
import logging
import signal
import sys
from collections.abc import Callable, Sequence

from tournament_worker import __version__
from tournament_worker.errors import TournamentError
from tournament_worker.processes import exit_quickly

INTERRUPTED = 130

VERBS = {
    "run": "race a tournament, or resume one",
    "check": "validate a tournament file or a model, and try each entrant",
    "act": "print a model's actions for some grey frames",
    "import": "print the tournament file equal to a DeepRacer job's settings",
    "verify": "rerun stored heats and compare them with their records",
    "render": "make the videos of a stored heat",
    "report": "make standings and the report from stored heats",
    "sweep": "evaluate entrants over buckets of one parameter",
    "fidelity": "measure how closely the car follows a DeepRacer simtrace",
    "train": "train an entrant with PPO or ARS",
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


def exit_status(work: Callable[[], int]) -> int:
    """Run a program's work, and report its failure or interruption in one message."""
    exit_quickly()
    _log_to_stderr()
    for number in (signal.SIGINT, signal.SIGTERM):  # A shell starts background jobs deaf to SIGINT.
        signal.signal(number, signal.default_int_handler)
    try:
        return work()
    except TournamentError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_status
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return TournamentError.exit_status
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return INTERRUPTED


def _dispatch(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="tournament", description="Racing tournaments between trained policies."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for verb, summary in VERBS.items():
        subparser = verbs.add_parser(verb, help=summary, description=summary)
        if words[:1] == [verb]:  # Only the chosen verb pays for its imports.
            module = importlib.import_module(f"{__package__}.{verb.replace('import', 'import_')}")
            module.add_arguments(subparser)
            subparser.set_defaults(verb=module.main)
    arguments = parser.parse_args(words)
    return int(arguments.verb(arguments))


class _Messages(logging.Handler):
    """Looks up stderr each time, since a progress bar stands in for it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        label = "warning: " if record.levelno >= logging.WARNING else ""
        text = "".join(c if c.isprintable() or c == "\n" else " " for c in record.getMessage())
        print(label + text, file=sys.stderr)


def _log_to_stderr() -> None:
    logger = logging.getLogger("tournament_worker")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Messages()]
