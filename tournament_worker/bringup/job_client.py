"""The caller's side of `job.py`: starts that process, follows it, and leaves none of it behind."""

import contextlib
import json
import re
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import psutil

from tournament_worker.base.relay import RelayedChild, listen

_GRACE_S = 4.0
"""For the job to stop its engine and release the output, before it is killed."""


def run_job(verb: str, arguments: Mapping[str, Any], on_event: Callable[[Any], object]) -> None:
    """Calls `on_event` in this thread. Raises the job's error, or whatever interrupts the wait."""
    command = [sys.executable, "-P", "-m", f"{__package__}.job", verb, json.dumps(arguments)]
    # A shell's `<(...)` names a pipe that only this process has open.
    pipe = re.fullmatch(r"/dev/fd/(\d+)", arguments["file"])
    job = RelayedChild(command, {}, [int(pipe[1])] if pipe and Path(pipe[0]).exists() else [])
    try:
        while job.process.poll() is None:
            listen([job], on_event)
    finally:
        if job.process.poll() is None:
            _stop(job)
        job.close()
    job.require_success(f"the process of this {verb}")


def _stop(job: RelayedChild) -> None:
    """Only the job is asked to stop, since it knows the order in which its descendants must."""
    root = psutil.Process(job.process.pid)
    family = [root, *root.children(recursive=True)]
    try:
        root.terminate()
        _wait_for(family)
    finally:
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        job.process.wait()
    _wait_for(family)


def _wait_for(processes: list[psutil.Process]) -> None:
    deadline = time.monotonic() + _GRACE_S
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.01)
