"""The one place that turns an error into a message and an exit status."""

import logging
import signal
import sys
from collections.abc import Callable

from tournament_worker.base.errors import TournamentError
from tournament_worker.base.processes import exit_quickly

INTERRUPTED = 130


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
