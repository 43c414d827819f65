"""The errors that end a command with a message instead of a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class TournamentError(Exception):
    """The work failed: a simulator died, the disk is full, S3 stayed away."""

    exit_status = 1


class InputError(TournamentError):
    """A file or an argument is wrong. The message names it, the cause and the remedy."""

    exit_status = 2


class NotAllowedError(InputError):
    """Code may not run: it lacks `--allow-code`, or cannot be confined. It is never a forfeit."""


class DiskFullError(TournamentError):
    """Entrants' code has too little room. With nothing else racing, there may be enough."""


class DamagedCacheError(TournamentError):
    """A file of the cache was lost while in use. Finding its source again rebuilds it."""


class SimulatorError(TournamentError):
    """The simulator died or stalled. Its heats are worth another try on a fresh one."""


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Start the message of an `InputError` with what it is about, such as a file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error
