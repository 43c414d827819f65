"""The errors that end a command with a message instead of a traceback."""


class TournamentError(Exception):
    """The work failed: a simulator died, the disk is full, S3 stayed away."""

    exit_status = 1


class InputError(TournamentError):
    """A file or an argument is wrong. The message names it, the cause and the remedy."""

    exit_status = 2


class SimulatorError(TournamentError):
    """The simulator died or stalled. Its heats are worth another try on a fresh one."""
