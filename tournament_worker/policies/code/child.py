"""A process that runs a user's file, and the deadlines and limits on talking to it."""

import errno
import json
import logging
import os
import pickle
import selectors
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.confinement.confined import Confined
from tournament_worker.confinement.usage import TOO_MUCH_DISK
from tournament_worker.policies.protocol import Fault, too_slow
from tournament_worker.policies.states import States

OUTPUT_LIMIT_BYTES = 2**20
"""The most that an entrant may print for each answer."""
LOAD_TIMEOUT_S = 60.0

_PROGRAM = str(Path(__file__).with_name("entrant_process.py"))
_COMMAND = (sys.executable, "-Pu", _PROGRAM)
_PYTHON_SETTINGS = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "JOBLIB_MULTIPROCESSING": "0"}
"""joblib's workers would need /dev/shm. Without them it does the same work in one process."""
_ANSWER_LIMIT_BYTES = 2**16
_STOP_S = 2.0
_NO_SPACE = os.strerror(errno.ENOSPC)
_GARBLED = Fault("wrote to the channel that carries its answers")

logger = logging.getLogger(__name__)


class Child:
    """`ask` sends a request and `gather` waits for answers, so that many can think at once.

    After the first fault the process is gone, and every later request has the same fault.
    """

    def __init__(self, asset: str) -> None:
        self.value: Any = None
        """The last answer: plain JSON, which the user's code may have forged."""
        self.fault: Fault | None = None
        self.measures_answers = True
        """Without it a limit still holds, but the answer at which it is noticed may vary."""
        self._awaited = False
        self._answer = b""
        self._printed_bytes = 0
        self._waypoints: Floats = np.empty(0)
        """Those that the process has been sent."""
        self._channel, theirs = socket.socketpair()
        self._prints, their_prints = os.pipe()
        os.set_blocking(self._prints, False)
        with theirs, open(their_prints, "wb") as output, ExitStack() as undo:  # noqa: PTH123
            undo.callback(os.close, self._prints)
            undo.enter_context(self._channel)
            command, files = [*_COMMAND, str(theirs.fileno())], [theirs.fileno()]
            self._confined = Confined(
                command, asset, _PYTHON_SETTINGS, pass_fds=files, stdout=output, stderr=output
            )
            undo.pop_all()

    def params(self, states: States, row: int) -> dict[str, Any]:
        """A car's `params` for the next request. The process keeps the waypoints."""
        sent, self._waypoints = self._waypoints, states.waypoints
        is_known = sent is states.waypoints or np.array_equal(sent, states.waypoints)
        return states.params(row, with_waypoints=not is_known)

    def ask(self, verb: str, *arguments: object, timeout_s: float = LOAD_TIMEOUT_S) -> None:
        if self.fault:
            return
        self._awaited, self._answer, self._printed_bytes = True, b"", 0
        self._channel.settimeout(timeout_s)
        try:
            self._channel.sendall(pickle.dumps((verb, arguments), pickle.HIGHEST_PROTOCOL))
        except TimeoutError:
            self.fail(too_slow(timeout_s))
        except ConnectionError:
            self.fail(self._end())

    def call(self, verb: str, *arguments: object, timeout_s: float = LOAD_TIMEOUT_S) -> Any:
        """Ask and wait. Check `fault` before using the result."""
        self.ask(verb, *arguments, timeout_s=timeout_s)
        gather([self], timeout_s)
        return self.value

    def numbers(self, count: int) -> list[float] | None:
        """The last answer, unless there was a fault or it is not that many finite floats."""
        values = self.value if isinstance(self.value, list) else [self.value]
        finite = all(type(value) is float and value - value == 0 for value in values)
        if len(values) != count or not finite:
            self.fail(_GARBLED)
        return None if self.fault else values

    def fail(self, fault: Fault) -> None:
        if self.fault is None:
            self.fault = fault
            try:
                if excess := self._confined.post_mortem():
                    # Beside other heats, some of its writes may have found the disk full.
                    self.fault = Fault(excess, timed_out=excess == TOO_MUCH_DISK)
            finally:
                self.close()

    def close(self) -> None:
        self._awaited = False
        if self._channel.fileno() < 0:
            return
        self._confined.stop()
        self._channel.close()
        os.close(self._prints)

    def _listen(self) -> None:
        """Read what has arrived. Prints are counted before an answer, so a flood is always seen."""
        received = None
        self._channel.setblocking(False)
        try:
            received = self._channel.recv(_ANSWER_LIMIT_BYTES)
        except BlockingIOError:
            pass
        except ConnectionError:
            received = b""
        self._answer += received or b""
        if self._flooded():
            self.fail(Fault(f"flooded its output: over {OUTPUT_LIMIT_BYTES // 2**20} MiB at once"))
        elif received == b"":
            self.fail(self._end())
        elif b"\n" in self._answer or len(self._answer) > _ANSWER_LIMIT_BYTES:
            self._accept()

    def _flooded(self) -> bool:
        with suppress(BlockingIOError):
            while self._printed_bytes <= OUTPUT_LIMIT_BYTES and (
                text := os.read(self._prints, 2**16)
            ):
                self._printed_bytes += len(text)
                logger.debug("an entrant printed %r", text)
        return self._printed_bytes > OUTPUT_LIMIT_BYTES

    def _accept(self) -> None:
        self._awaited = False
        try:
            answer = json.loads(self._answer)
        except (ValueError, RecursionError):
            answer = None
        match answer:
            case {"value": value}:
                self.value = value
                if self.measures_answers and (excess := self._confined.excess()):
                    self.fail(Fault(excess))
            case {"fault": str(reason)}:
                # Others may have filled the disk, and have freed it since.
                reason = "".join(c if c.isprintable() else "?" for c in reason)
                self.fail(Fault(reason, timed_out=_NO_SPACE in reason))
            case _:
                self.fail(_GARBLED)

    def _end(self) -> Fault:
        try:
            status = self._confined.process.wait(_STOP_S)
        except subprocess.TimeoutExpired:
            return Fault("closed the channel that carries its answers")
        if status >= 0:
            return Fault(f"exited with status {status}")
        name = next((known.name for known in signal.Signals if known == -status), -status)
        # A machine that is short of memory kills at random: that, too, earns a second try alone.
        return Fault(f"crashed with signal {name}", timed_out=-status == signal.SIGKILL)


def gather(children: Iterable[Child], timeout_s: float) -> None:
    """Wait until each child that was asked has a value or a fault."""
    deadline = time.monotonic() + timeout_s
    waiting = [child for child in children if child._awaited]
    while waiting:
        left_s = deadline - time.monotonic()
        with selectors.PollSelector() as selector:
            for child in waiting:
                selector.register(child._channel, selectors.EVENT_READ, child)
                selector.register(child._prints, selectors.EVENT_READ, child)
            ready = {key.data for key, _ in selector.select(min(left_s, 3600))}
        for child in ready:
            child._listen()
        waiting = [child for child in waiting if child._awaited]
        if left_s <= 0:
            for child in waiting:
                child.fail(too_slow(timeout_s))
            return
