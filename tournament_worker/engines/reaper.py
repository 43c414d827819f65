"""A program that kills some processes once its standard input closes: `reaper.py PID...`.

It is for processes that a library started, which we cannot tie to their parent ourselves.
"""

import contextlib
import sys

import psutil


def main(pids: list[str]) -> None:
    processes = []  # Found now, so that a later process with the same number is not mistaken.
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            processes.append(psutil.Process(int(pid)))
    sys.stdin.buffer.read()
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    main(sys.argv[1:])
