"""Makes a process end when its parent does.

As a program: `die_with_parent.py PARENT_PID FD COMMAND...`. The kernel's setting outlasts `exec`,
so the program makes it, closes the pipe `FD` to say so, and then becomes the command.
It imports nothing of the package, which keeps its start short.
"""

import ctypes
import os
import signal
import sys

_PR_SET_PDEATHSIG = 1


def die_with_parent(parent_pid: int) -> None:
    """Have the kernel kill this process when its parent ends, however that happens."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent_pid:  # It ended before we asked.
        os.kill(os.getpid(), signal.SIGKILL)


def main(parent_pid: str, pipe: str, *command: str) -> None:
    die_with_parent(int(parent_pid))
    os.close(int(pipe))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
