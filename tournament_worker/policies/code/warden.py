"""The program that a child process runs: `warden.py CHANNEL_FD MEMORY_BYTES`, in a scratch folder.

It forks the guest, which runs the user's code, and cleans up after it however either side ends.
It imports nothing of the package, which keeps its start short.
"""

import contextlib
import ctypes
import os
import resource
import runpy
import shutil
import signal
import sys
from pathlib import Path

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_AWAITED = {signal.SIGTERM, signal.SIGCHLD}


def main() -> None:
    channel, memory_bytes = map(int, sys.argv[1:])
    scratch = Path.cwd()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    guest = os.fork()
    if guest == 0:
        _become_guest(channel, memory_bytes)
    os.close(channel)
    status = _await_end(guest)
    _kill_orphans()
    shutil.rmtree(scratch, ignore_errors=True)
    if status < 0:  # End as the guest did, so that the parent can tell how.
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.kill(os.getpid(), -status)
    os._exit(status)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value)


def _become_guest(channel: int, memory_bytes: int) -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    os.setpgid(0, 0)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    # Unlike RLIMIT_AS, this does not count the address space that libraries only reserve.
    with contextlib.suppress(ValueError):  # A lower limit is already in force.
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    runpy.run_path(str(Path(__file__).with_name("entrant_process.py")))["serve"](channel)
    os._exit(0)


def _await_end(guest: int) -> int:
    """The guest's exit status, once it has ended or we were told to end it."""
    while signal.sigwait(_AWAITED) == signal.SIGCHLD:
        ended, status = os.waitpid(guest, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
    os.kill(guest, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(guest, 0)[1])


def _kill_orphans() -> None:
    """Whatever the guest started has become our child."""
    children = Path(f"/proc/self/task/{os.getpid()}/children")
    while children.exists() and (orphans := children.read_text().split()):
        for orphan in map(int, orphans):
            os.kill(orphan, signal.SIGKILL)
            os.waitpid(orphan, 0)


if __name__ == "__main__":
    main()
