"""The program between a policy node and an entrant's command: `minder.py WORD...`.

However the command or the node ends, it stops everything that the command started, even what has
left its process group. Its exit status is the command's, as a shell would give it.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import tempfile

import psutil

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_AWAITED = {signal.SIGTERM, signal.SIGCHLD}
_GRACE_S = 1.0
_NOT_STARTED = 127


def main(words: list[str]) -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    prctl(_PR_SET_CHILD_SUBREAPER, 1)
    # A home of its own: no tool finds ~/.aws by itself, and nothing there reaches the next heat.
    with tempfile.TemporaryDirectory(prefix="tournament-", ignore_cleanup_errors=True) as home:
        try:
            return _run(words, home)
        finally:
            _stop_descendants()


def _run(words: list[str], home: str) -> int:
    try:
        command = subprocess.Popen(
            words,
            env=os.environ | {"HOME": home, "TMPDIR": home},
            start_new_session=True,
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, ()),
        )
    except OSError as error:
        print(f"warning: cannot start {words[0]}: {error.strerror}", file=sys.stderr)
        return _NOT_STARTED
    while signal.sigwait(_AWAITED) == signal.SIGCHLD:
        if (status := command.poll()) is not None:
            return status if status >= 0 else 128 - status
    return 128 + signal.SIGTERM


def _stop_descendants() -> None:
    """Ask first: a node that is killed leaves its shared memory behind."""
    number = signal.SIGTERM
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        psutil.wait_procs(descendants, _GRACE_S)
        number = signal.SIGKILL


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
