"""The program that confines a command, holds it to its limits, and clears up after it.

`confined.py` starts it with its `Terms`. On the pipe `report` it writes a first line, which is the
command's process id or why that cannot be confined, and a second if the command passes a limit.
It runs under `python -S` and imports little, since every car of every heat waits for it.
"""

import ctypes
import marshal
import os
import resource
import sys
import time
from collections.abc import Callable

from tournament_worker.base import subreaper
from tournament_worker.confinement import landlock, seccomp
from tournament_worker.confinement.usage import MEMORY_LIMIT_BYTES, Usage

_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITIES_VERSION = 0x20080522
_KEPT_CAPABILITIES = 0b110
"""Overriding files' permissions. Landlock still rules, and root may run another user's Python."""
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S, _SHARE_OF_A_CORE = 0.05, 0.5, 0.02


class Terms:
    """The keys arrive as a marshalled dict."""

    report: int
    scratch: str
    disk_limit_bytes: int
    grace_s: float
    landlock_abi: int
    """0 leaves the command unconfined."""
    udp: bool
    listable: list[str]
    readable: list[str]


def main() -> None:
    terms = Terms()
    vars(terms).update(marshal.loads(sys.stdin.buffer.read()))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.set_inheritable(terms.report, False)
    pid = subreaper.start(sys.argv[1:], lambda: _enter(terms), keep=terms.report)
    status = subreaper.finish(pid, terms.grace_s, _watcher(pid, terms))
    _remove(terms.scratch)
    subreaper.exit_as(status)


def _enter(terms: Terms) -> None:
    """Runs in the command's process, just before it becomes the command."""
    for kind, most in (
        (resource.RLIMIT_CORE, 0),
        # Unlike RLIMIT_AS, this does not count the address space that libraries only reserve.
        (resource.RLIMIT_DATA, MEMORY_LIMIT_BYTES),
        (resource.RLIMIT_FSIZE, terms.disk_limit_bytes + 1),
    ):
        in_force = resource.getrlimit(kind)[1]
        most = most if in_force == resource.RLIM_INFINITY else min(most, in_force)
        resource.setrlimit(kind, (most, most))
    try:
        if terms.landlock_abi:
            _confine(terms)
    except OSError as error:
        _report(terms, str(error))
        os._exit(1)
    _report(terms, str(os.getpid()))


def _confine(terms: Terms) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    sets = (ctypes.c_uint32 * 6)(*(held & _KEPT_CAPABILITIES for held in sets[:3]))
    if libc.capset(header, sets) or libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "it cannot give up its privileges")
    landlock.restrict(
        terms.landlock_abi,
        listable=terms.listable,
        readable=terms.readable,
        writable=[terms.scratch, *_DEVICES],
    )
    seccomp.restrict(terms.landlock_abi, udp=terms.udp)


def _watcher(pid: int, terms: Terms) -> Callable[[], float | None]:
    usage = Usage(pid, terms.scratch, terms.disk_limit_bytes)

    def look() -> float | None:
        started_s = time.process_time()
        if excess := usage.excess():
            _report(terms, excess)
            return None
        pause_s = (time.process_time() - started_s) / _SHARE_OF_A_CORE
        return min(max(pause_s, _SHORTEST_PAUSE_S), _LONGEST_PAUSE_S)

    return look


def _report(terms: Terms, line: str) -> None:
    try:
        os.write(terms.report, f"{line}\n".encode())
    except BrokenPipeError:  # The parent has died, and we must live to clear up.
        return


def _remove(scratch: str) -> None:
    """These programs cope with folders of any depth, and with those that may not be read."""
    script = 'rm -rf -- "$0" 2>/dev/null || { chmod -R u+rwx -- "$0"; rm -rf -- "$0"; }'
    os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", script, scratch], {"PATH": os.defpath}), 0)
