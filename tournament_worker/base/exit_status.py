"""The one place that turns an error into a message and an exit status."""

import logging
import sys
from collections.abc import Callable

from tournament_worker.base.errors import DamagedCacheError, InputError, TournamentError
from tournament_worker.base.processes import exit_quickly
from tournament_worker.base.relay import INTERRUPTED, LogMessage, parent_link
from tournament_worker.base.signals import interrupt, on_signals


def exit_status(work: Callable[[], int]) -> int:
    """Run a program's work. Its failure is one message, on stderr or to a parent that listens."""
    exit_quickly()
    show_log_messages()
    link = parent_link()
    try:
        on_signals(interrupt)
        return work()
    except (TournamentError, OSError) as error:
        kind = InputError if isinstance(error, InputError) else TournamentError
        if link:
            link.send(error if isinstance(error, DamagedCacheError) else kind(str(error)))
        else:
            print(f"error: {error}", file=sys.stderr)
        return kind.exit_status
    except KeyboardInterrupt:
        if not link:
            print("interrupted", file=sys.stderr)
        return INTERRUPTED


def show_log_messages() -> None:
    logger = logging.getLogger("tournament_worker")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Messages()]


class _Messages(logging.Handler):
    """Prints log messages. It looks up stderr each time, since a progress bar may replace it."""

    def emit(self, record: logging.LogRecord) -> None:
        if link := parent_link():
            link.send(LogMessage(record.name, record.levelno, record.getMessage()))
            return
        label = "warning: " if record.levelno >= logging.WARNING else ""
        text = "".join(c if c.isprintable() or c == "\n" else " " for c in record.getMessage())
        print(label + text, file=sys.stderr)
