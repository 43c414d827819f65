"""A program that runs a command, and then stops every process that the command started.

Usage: `subreaper.py PSUTIL_FOLDER GRACE_S SCRATCH COMMAND...`. At the end it deletes the folder
`SCRATCH`, unless that is "", and exits as the command did. SIGINT asks the command alone to stop,
and SIGTERM stops them all. If its own parent ends, it kills the command first.
To start quickly it runs under `python -S`, so it must be told where psutil is.
"""

import contextlib
import ctypes
import os
import resource
import signal
import sys

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_AWAITED = {signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGTERM}
_NOT_STARTED = 127


def main(grace_s: float, scratch: str, command: list[str]) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If our caller ignores it, none would be sent.
    signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    _prctl(_PR_SET_PDEATHSIG, signal.SIGHUP)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # Orphans among our descendants become our children.
    pid = os.fork()
    if pid == 0:
        _become(command)
    # Our copies of the command's pipes and sockets would hide that it has closed them.
    os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)  # noqa: PTH208
    status = _wait_for(pid, grace_s)
    with contextlib.suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)  # Usually no child is left, and this spares us loading psutil.
        _stop_descendants(grace_s)
    if scratch:
        import shutil

        shutil.rmtree(scratch, ignore_errors=True)
    if status < 0:  # End by the same signal, so that the parent can tell which it was.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.kill(os.getpid(), -status)
    os._exit(status)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value)


def _become(command: list[str]) -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    os.setsid()
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"warning: cannot start {command[0]}: {error.strerror}", file=sys.stderr)
        os._exit(_NOT_STARTED)


def _wait_for(pid: int, grace_s: float) -> int:
    """The command's exit status, once it has ended or we are told to stop it."""
    while (number := signal.sigwait(_AWAITED)) in (signal.SIGCHLD, signal.SIGINT):
        if number == signal.SIGINT:
            os.kill(pid, signal.SIGTERM)
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
    if grace_s and number == signal.SIGTERM:
        return -signal.SIGTERM
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _stop_descendants(grace_s: float) -> None:
    import psutil

    number = signal.SIGTERM if grace_s else signal.SIGKILL
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        psutil.wait_procs(descendants, grace_s)
        number = signal.SIGKILL


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    main(float(sys.argv[2]), sys.argv[3], sys.argv[4:])
