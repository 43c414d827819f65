"""A graph in a child process, and who is to blame when that process dies."""

import functools
import itertools
import os
import signal
from collections.abc import Callable, Mapping
from typing import Any

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import TournamentError
from tournament_worker.policies.network.isolation.host import DeathError, Host
from tournament_worker.policies.network.runtimes import GraphError, Setup

_MOST_DEATHS = 8
_GREEDY_BYTES = 2**30
"""A runner that holds one graph, and less memory than this, was not killed for that graph."""
_CRASHES = {signal.SIGSEGV, signal.SIGFPE, signal.SIGABRT, signal.SIGBUS, signal.SIGILL}
_CRASHES |= {signal.SIGTRAP}

_numbers = itertools.count()


class CrashError(GraphError):
    """The graph crashes its runtime on this input, time after time."""


class GreedError(GraphError):
    """The system keeps killing it for its memory. With nothing else running, it may not."""


class IsolatedRuntime:
    """It has the methods of a `Runtime`, and gives the same bits.

    A process's graphs share one runner. A graph that was in use when that died moves to a second,
    so that it does not unload the others again and again.
    """

    def __init__(self, graph: Callable[[], bytes], setup: Setup) -> None:
        self._graph, self._setup, self._number = graph, setup, next(_numbers)
        self._is_suspect = False

    def run(self, inputs: Mapping[str, Table], timeout_s: float) -> list[Any]:
        """Blame takes two like deaths in a row, the second in a new process with no other graph."""
        last: DeathError | None = None
        for _ in range(_MOST_DEATHS):
            try:
                return self._host(self._is_suspect).run(
                    self._number, self._graph, self._setup, inputs, timeout_s
                )
            except DeathError as death:
                if last and last.status == death.status:
                    self._blame(death, min(last.peak_bytes, death.peak_bytes))
                # The suspects' runner is sure to be new only once it has died itself.
                last, self._is_suspect = death if self._is_suspect else None, True
        raise TournamentError(
            f"the process that runs a network was ended {_MOST_DEATHS} times in a row: {last}. "
            "If the machine is short of memory, use fewer --workers."
        )

    def close(self) -> None:
        for is_suspect in (False, True):
            self._host(is_suspect).forget(self._number)

    def _host(self, for_suspects: bool) -> Host:
        return _host(os.getpid(), self._setup.is_lite, self._setup.device, for_suspects)

    def _blame(self, death: DeathError, peak_bytes: int) -> None:
        if -death.status in _CRASHES:
            raise CrashError(f"it crashes {'LiteRT' if self._setup.is_lite else 'ONNX Runtime'}")
        if -death.status == signal.SIGKILL and peak_bytes > _GREEDY_BYTES:
            raise GreedError("it needs more memory than this machine has")


@functools.cache
def _host(pid: int, is_lite: bool, device: str, for_suspects: bool) -> Host:
    """The arguments are the cache's key: a forked child must not share its parent's sockets."""
    return Host(is_lite, device)
