"""Carries a child process's events, log messages and error to its parent, instead of printing.

The parent starts a `RelayedChild` and calls `listen`. The child sends through `parent_link()`.
"""

import contextlib
import functools
import logging
import os
import subprocess
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

from tournament_worker.base.errors import TournamentError
from tournament_worker.base.processes import start_child

INTERRUPTED = 130
"""The exit status after SIGINT or SIGTERM."""

_LINK_VARIABLE = "TOURNAMENT_RELAY_FD"
_TICK_S = 0.05
_LONGEST_LINE_BYTES = 2**16

_output_log = logging.getLogger("tournament_worker.output")


class LogMessage(NamedTuple):
    logger: str
    level: int
    text: str


class ParentLink:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, threading.RLock()

    def send(self, message: object) -> None:
        with self._lock, contextlib.suppress(ConnectionError):  # We end with the parent anyway.
            self._connection.send(message)

    def send_event(self, event: object) -> None:
        """Send an event and wait until the parent has handled it, since it may stop the run."""
        self.send(event)
        try:
            self._connection.recv()
        except (EOFError, ConnectionError):  # The parent has stopped listening.
            raise KeyboardInterrupt from None


@functools.cache
def parent_link() -> ParentLink | None:
    """The link to the parent, if this process is a `RelayedChild`. Otherwise None."""
    descriptor = os.environ.pop(_LINK_VARIABLE, None)
    return ParentLink(Connection(int(descriptor))) if descriptor else None


class RelayedChild:
    """A child process. Whatever it or its descendants print is logged, a line at a time."""

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], files: Sequence[int] = ()
    ) -> None:
        """The child inherits standard input and the descriptors in `files`."""
        while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:  # No pipe may take a closed stream.
            os.set_inheritable(spare, True)
        os.close(spare)
        self._link, theirs = Pipe()
        self._output, their_output = Pipe(duplex=False)
        with theirs, their_output:
            self.process = start_child(
                command,
                env={**os.environ, **environment, _LINK_VARIABLE: str(theirs.fileno())},
                pass_fds=[*files, theirs.fileno()],
                stdout=their_output.fileno(),
                stderr=subprocess.STDOUT,
            )
        self._error: TournamentError | None = None
        self._unfinished_line, self._last_line = b"", ""

    @property
    def pipes(self) -> list[Connection]:
        return [pipe for pipe in (self._output, self._link) if not pipe.closed]

    def read(self, pipe: Connection, on_event: Callable[[Any], object]) -> None:
        if pipe is self._output:
            self._read_output()
            return
        try:
            message = pipe.recv()
        except (EOFError, OSError):
            pipe.close()
            return
        except KeyboardInterrupt:  # Half of a message may be left, which `close` must not read.
            pipe.close()
            raise
        if isinstance(message, LogMessage):
            logging.getLogger(message.logger).log(message.level, "%s", message.text)
        elif isinstance(message, TournamentError):
            self._error = message
        else:
            on_event(message)
            with contextlib.suppress(ConnectionError):
                pipe.send(None)

    def close(self) -> None:
        """Log whatever the process still had to say. Call this once it has ended."""
        while ready := [pipe for pipe in self.pipes if pipe.poll()]:
            self.read(ready[0], lambda event: None)
        for pipe in self.pipes:
            pipe.close()

    def raise_reported_error(self) -> None:
        if self._error:
            raise self._error

    def require_success(self, name: str) -> None:
        """After `close`, raise what ended the process."""
        self.raise_reported_error()
        if (status := self.process.returncode) == INTERRUPTED:
            raise KeyboardInterrupt
        if status:  # After a crash, the last line is that of its traceback.
            cause = f": {self._last_line}" if status > 0 and self._last_line else ""
            raise TournamentError(f"{name} ended with status {status}{cause}")

    def _read_output(self) -> None:
        chunk = os.read(self._output.fileno(), _LONGEST_LINE_BYTES)
        *lines, rest = (self._unfinished_line + chunk).split(b"\n")
        if rest and (not chunk or len(rest) >= _LONGEST_LINE_BYTES):
            lines, rest = [*lines, rest], b""
        self._unfinished_line = rest
        for line in lines:
            self._last_line = line.decode(errors="replace")
            _output_log.info("%s", self._last_line)
        if not chunk:
            self._output.close()


def listen(children: Collection[RelayedChild], on_event: Callable[[Any], object]) -> None:
    """Wait a moment for the children, and handle what they have sent, in this thread."""
    owners = {pipe: child for child in children for pipe in child.pipes}
    ready = wait(list(owners), _TICK_S if owners else _TICK_S / 10)
    for pipe, child in owners.items():
        if pipe in ready:
            child.read(pipe, on_event)
