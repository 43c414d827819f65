"""A program that runs a command, and then stops every process that the command started.

Usage: `subreaper.py PSUTIL_FOLDER GRACE_S COMMAND...`. It exits as the command did. SIGINT asks the
command alone to stop, and SIGTERM stops them all. If its own parent ends, it kills the command
first. To start quickly it runs under `python -S`, so it must be told where psutil is.
"""

import contextlib
import ctypes
import os
import resource
import signal
import sys
from collections.abc import Callable

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_AWAITED = {signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGTERM}
_NOT_STARTED = 127


def start(command: list[str], prepare: Callable[[], None] = lambda: None, keep: int = 0) -> int:
    """Start it in a session of its own, and close every file of ours from 3 up but `keep`."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If our caller ignores it, none would be sent.
    signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    _prctl(_PR_SET_PDEATHSIG, signal.SIGHUP)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # Orphans among our descendants become our children.
    pid = os.fork()
    if pid == 0:
        _become(command, prepare)
    # Our copies of the command's pipes and sockets would hide that it has closed them.
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - {0, 1, 2, keep}:  # noqa: PTH208
        os.closerange(descriptor, descriptor + 1)
    return pid


def finish(pid: int, grace_s: float, look: Callable[[], float | None] = lambda: 3600) -> int:
    """Wait for the command, stop what it leaves, and return its exit status.

    Those get `grace_s` between SIGTERM and SIGKILL. Meanwhile `look` says how long to wait before
    it is called again, or returns None to have them all killed.
    """
    status = _wait_for(pid, grace_s, look)
    if not grace_s or status == -signal.SIGKILL:
        _kill_group(pid)
    with contextlib.suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)  # Usually no child is left, and this spares us loading psutil.
        _stop_descendants(pid, grace_s)
    return status


def exit_as(status: int) -> None:
    if status < 0:  # End by the same signal, so that the parent can tell which it was.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [-status])
        os.kill(os.getpid(), -status)
    os._exit(status)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value)


def _become(command: list[str], prepare: Callable[[], None]) -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    os.setsid()
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    prepare()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"warning: cannot start {command[0]}: {error.strerror}", file=sys.stderr)
        os._exit(_NOT_STARTED)


def _wait_for(pid: int, grace_s: float, look: Callable[[], float | None]) -> int:
    """The command's exit status, once it has ended or must be stopped."""
    while (pause_s := look()) is not None:
        heard = signal.sigtimedwait(_AWAITED, pause_s)
        number = heard and heard.si_signo
        if number == signal.SIGTERM and grace_s:
            return -signal.SIGTERM
        if number in (signal.SIGTERM, signal.SIGHUP):
            break
        if number == signal.SIGINT:
            os.kill(pid, signal.SIGTERM)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == pid:
                return os.waitstatus_to_exitcode(ended[1])
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _kill_group(leader: int) -> None:
    """All at once, so that no process has time to start another."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def _stop_descendants(leader: int, grace_s: float) -> None:
    import psutil

    number = signal.SIGTERM if grace_s else signal.SIGKILL
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        psutil.wait_procs(descendants, grace_s)
        number = signal.SIGKILL
        _kill_group(leader)


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    exit_as(finish(start(sys.argv[3:]), float(sys.argv[2])))
