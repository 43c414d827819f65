"""Child processes that never outlive their parent, and that stop in stages."""

import ctypes
import functools
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

Child: TypeAlias = "subprocess.Popen[bytes]"

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""For the environment of processes that already have a core each."""

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def die_with_parent(parent_pid: int) -> None:
    """Have the kernel kill this process when its parent ends, however that happens."""
    if _prctl is not None:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent_pid:  # It ended before we asked.
        os.kill(os.getpid(), signal.SIGKILL)


@functools.cache
def _starter(pid: int) -> ThreadPoolExecutor:
    # To the kernel, a child's parent is the thread that started it: this one lives until exit.
    return ThreadPoolExecutor(1, thread_name_prefix=f"starter-{pid}")


def start_child(command: Sequence[str], **options: Any) -> Child:
    """`Popen` in a process group of its own, so that Ctrl-C reaches the parent alone."""
    pid = os.getpid()

    def start() -> Child:
        bind = functools.partial(die_with_parent, pid)
        return subprocess.Popen(command, process_group=0, preexec_fn=bind, **options)

    return _starter(pid).submit(start).result()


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
