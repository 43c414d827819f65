"""Child processes that never outlive their parent, and that stop in stages."""

import atexit
import functools
import gc
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

from tournament_worker import tether

Child: TypeAlias = "subprocess.Popen[bytes]"

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
"""For the environment of processes that already have a core each."""


@functools.cache
def _starter(pid: int) -> ThreadPoolExecutor:
    # To the kernel, a child's parent is the thread that started it: this one lives until exit.
    return ThreadPoolExecutor(1, thread_name_prefix=f"starter-{pid}")


def start_child(command: Sequence[str], **options: Any) -> Child:
    """`Popen` in a process group of its own, so that Ctrl-C reaches the parent alone."""
    pid = os.getpid()
    # A program of its own makes the tie. `preexec_fn` would run Python in a copy of this process,
    # where a library's fork handler or destructor can wait for ever on a thread that is not there.
    tethered = [sys.executable, "-IS", tether.__file__, str(pid), *command]
    started = _starter(pid).submit(lambda: subprocess.Popen(tethered, process_group=0, **options))
    return started.result()


def exit_quickly() -> None:
    """Spare the program its last search for garbage, which takes 0.3 s once Numba is loaded."""
    atexit.register(gc.freeze)


def stop_children(children: Iterable[Child], grace_s: float = 2.0) -> None:
    """Ask each child's process group to stop, and kill what is left after the grace period."""
    running = [child for child in children if child.returncode is None]
    for child in running:
        _signal_group(child, signal.SIGTERM)
    deadline = time.monotonic() + grace_s
    while any(child.poll() is None for child in running) and time.monotonic() < deadline:
        time.sleep(0.01)
    for child in running:
        _signal_group(child, signal.SIGKILL)
        child.wait()


def _signal_group(child: Child, number: signal.Signals) -> None:
    try:
        os.killpg(child.pid, number)
    except ProcessLookupError:
        return
