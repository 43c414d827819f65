"""Child processes that never outlive their parent, and that stop in stages."""

import atexit
import contextlib
import functools
import gc
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, TypeAlias

from tournament_worker.base import die_with_parent, subreaper
from tournament_worker.base.errors import TournamentError

Child: TypeAlias = "subprocess.Popen[bytes]"

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
"""For the environment of processes that already have a core each."""

_TIE_S = 60.0
"""How long a child may take to tie its life to ours. It needs some hundredths of a second."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def huge_pages() -> dict[str, str]:
    """For the environment of processes that run networks, which it speeds up by 2 to 4%.

    It asks glibc's `malloc` for transparent huge pages. The user's own tunables come last and win.
    """
    tunables = ["glibc.malloc.hugetlb=1", os.environ.get("GLIBC_TUNABLES")]
    return {"GLIBC_TUNABLES": ":".join(filter(None, tunables))}


@functools.cache
def _starter(pid: int) -> ThreadPoolExecutor:
    # To the kernel, a child's parent is the thread that started it: this one lives until exit.
    return ThreadPoolExecutor(1, thread_name_prefix=f"starter-{pid}")


def start_child(command: Sequence[str], **options: Any) -> Child:
    """`Popen` in a process group of its own, so that Ctrl-C reaches the parent alone.

    From the moment that this returns, the child dies with this process, even if it is stopped.
    """
    starting = _starter(os.getpid()).submit(_start_tied, command, **options)
    try:
        return starting.result()
    except KeyboardInterrupt:  # The caller may live on, and would never learn of this child.
        if not starting.exception():
            stop_children([starting.result()])
        raise


def with_subreaper(command: Sequence[str], grace_s: float = 0.0) -> list[str]:
    """For `start_child`: a command whose own children must not outlive it either.

    They get `grace_s` between SIGTERM and SIGKILL.
    """
    import psutil

    program = [sys.executable, "-IS", subreaper.__file__, str(Path(psutil.__file__).parents[1])]
    return [*program, str(grace_s), *command]


def _start_tied(command: Sequence[str], pass_fds: Sequence[int] = (), **options: Any) -> Child:
    # A program of its own makes the tie. `preexec_fn` would run Python in a copy of this process,
    # where a library's fork handler or destructor can wait for ever on a thread that is not there.
    tied, theirs = Pipe(duplex=False)
    with tied:
        with theirs:
            arguments = [str(os.getpid()), str(theirs.fileno()), *command]
            child = subprocess.Popen(
                [sys.executable, "-IS", die_with_parent.__file__, *arguments],
                pass_fds=[*pass_fds, theirs.fileno()],
                process_group=0,
                **options,
            )
        if tied.poll(_TIE_S):
            return child
    with child:
        child.kill()
    raise TournamentError(f"{command[0]} did not start within {_TIE_S:g} s")


def exit_quickly() -> None:
    """Skip Python's garbage collection at exit, which takes 0.3 s once Numba is loaded."""
    atexit.register(gc.freeze)


def stop_children(children: Iterable[Child], grace_s: float = 2.0) -> None:
    """Ask each child's process group to stop, and kill what is left after the grace period."""
    running = [child for child in children if child.returncode is None]
    for child in running:
        _signal_group(child, signal.SIGTERM)
    deadline = time.monotonic() + grace_s
    for child in running:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(deadline - time.monotonic())
    for child in running:
        _signal_group(child, signal.SIGKILL)
        child.wait()


def _signal_group(child: Child, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child.pid, number)
