"""A program that kills what its parent starts, once its standard input closes.

It is for processes that a library starts, which we cannot tie to their parent ourselves.
`reaper.py PARENT_PID SPARED_PID...` notes the parent's other descendants until it reads a byte,
so that it also knows those of a parent that was killed halfway through starting them.
"""

import contextlib
import os
import select
import sys

import psutil

_LOOK_EVERY_S = 0.05


def main(parent_pid: int, *spared: int) -> None:
    processes: set[psutil.Process] = set()  # These tell a later process with the same number.
    with contextlib.suppress(psutil.NoSuchProcess):
        parent, told = psutil.Process(parent_pid), False
        while not told and os.getppid() == parent_pid:
            told = bool(select.select([sys.stdin], [], [], _LOOK_EVERY_S)[0])
            processes.update(parent.children(recursive=True))
    sys.stdin.buffer.read()
    for process in processes:
        if process.pid not in (os.getpid(), *spared):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
