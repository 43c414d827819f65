"""The parent's end of a process that hosts graphs."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from tournament_worker.base.arrays import Table
from tournament_worker.base.processes import ONE_THREAD, Child, start_child, stop_children
from tournament_worker.policies.network.isolation import host_process
from tournament_worker.policies.network.runtimes import Setup, TooSlowError

LOAD_TIMEOUT_S = 60.0
_START_S = 600.0


class DeathError(Exception):
    """The runner has ended."""

    def __init__(self, status: int, peak_bytes: int = 0) -> None:
        super().__init__(f"it ended with status {status}")
        self.status, self.peak_bytes = status, peak_bytes


class Host:
    """It starts when it is first needed, and stops with its last graph. Threads take turns."""

    def __init__(self, is_lite: bool, device: str) -> None:
        self._arguments = "litert" if is_lite else "onnx", device
        self._lock = threading.RLock()
        self._process: tuple[Child, socket.socket] | None = None
        self._runner: Connection | None = None
        self._users: set[int] = set()
        self._loaded: set[int] = set()

    def run(
        self,
        number: int,
        graph: Callable[[], bytes],
        setup: Setup,
        inputs: Mapping[str, Table],
        timeout_s: float,
    ) -> list[Any]:
        """Run the graph that has this number. After a `DeathError`, a new runner holds it alone."""
        with self._lock:
            self._users.add(number)
            if number not in self._loaded:
                self._ask(number, "load", (graph(), setup), LOAD_TIMEOUT_S)
                self._loaded.add(number)
            return list(self._ask(number, "run", (inputs,), timeout_s))

    def forget(self, number: int) -> None:
        with self._lock:
            self._users.discard(number)
            if not self._users:
                self._stop()

    def _ask(self, number: int, verb: str, arguments: tuple[Any, ...], timeout_s: float) -> Any:
        unwanted = self._loaded - self._users
        self._loaded -= unwanted
        runner = self._runner or self._new_runner()
        try:
            runner.send((unwanted, number, verb, arguments))
            if not runner.poll(timeout_s):
                self._end_runner()
                raise TooSlowError(timeout_s)
            answer = runner.recv()
        except (EOFError, OSError):
            raise self._end_runner() from None
        except KeyboardInterrupt:  # The answer would be taken for that of the next request.
            self._stop()
            raise
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _new_runner(self) -> Connection:
        _, control = self._process = self._process or self._start()
        runner, theirs = Pipe()
        with contextlib.suppress(EOFError, ConnectionError):
            with theirs:
                socket.send_fds(control, [b"+"], [theirs.fileno()])
            if runner.poll(_START_S):
                runner.recv()
                self._runner = runner
                return runner
        runner.close()
        self._stop()
        raise DeathError(-signal.SIGKILL)  # No graph is to blame.

    def _start(self) -> tuple[Child, socket.socket]:
        ours, theirs = socket.socketpair()
        with theirs:
            program = [sys.executable, "-P", "-m", host_process.__name__, str(theirs.fileno())]
            process = start_child(
                [*program, *self._arguments],
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_THREAD,
                **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL),
            )
        return process, ours

    def _end_runner(self) -> DeathError:
        assert self._process
        control, ending = self._process[1], b""
        with contextlib.suppress(ConnectionError):
            control.sendall(b"-")
            ending = control.recv(host_process.ENDING.size)
        if not ending:  # The host was killed, and took the runner along.
            self._stop()
            return DeathError(-signal.SIGKILL)
        self._drop_runner()
        return DeathError(*host_process.ENDING.unpack(ending))

    def _drop_runner(self) -> None:
        if self._runner:
            self._runner.close()
        self._runner, self._loaded = None, set()

    def _stop(self) -> None:
        self._drop_runner()
        if self._process:
            (process, control), self._process = self._process, None
            control.close()
            stop_children([process])
