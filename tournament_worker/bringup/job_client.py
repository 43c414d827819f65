"""The caller's side of `job.py`: starts that process, follows it, and leaves none of it behind."""

import contextlib
import json
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import psutil

from tournament_worker.base.processes import stop_children, with_subreaper
from tournament_worker.base.relay import RelayedChild, listen

_STOP_S = 4.0
"""For the job to stop its engine and release the output."""
_GRACE_S = 2.0
"""For what it leaves behind, such as Ray's agents, to end before they are killed."""


def run_job(verb: str, arguments: Mapping[str, Any], on_event: Callable[[Any], object]) -> None:
    """Calls `on_event` in this thread. Raises the job's error, or whatever interrupts the wait."""
    command = [sys.executable, "-P", "-m", f"{__package__}.job", verb, json.dumps(arguments)]
    # A shell's `<(...)` names a pipe that only this process has open.
    pipe = re.fullmatch(r"/dev/fd/(\d+)", arguments["file"])
    files = [int(pipe[1])] if pipe and Path(pipe[0]).exists() else []
    job = RelayedChild(with_subreaper(command, grace_s=_GRACE_S), {}, files)
    try:
        while job.process.poll() is None:
            listen([job], on_event)
    finally:
        if job.process.poll() is None:
            try:  # First only the job, which knows the order in which its descendants must stop.
                if psutil.Process(job.process.pid).children():  # Or Python is still starting.
                    job.process.send_signal(signal.SIGINT)
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        job.process.wait(_STOP_S)
            finally:
                stop_children([job.process], _STOP_S)
        job.close()
    job.require_success(f"the process of this {verb}")
