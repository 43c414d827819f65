"""Starts Gazebo in a process of its own, and notices when it dies or stalls."""

import multiprocessing
import os
import re
import secrets
import signal
import subprocess
import sys
import tempfile
from typing import Any

from tournament_worker.base.cache import cache_folder
from tournament_worker.base.errors import SimulatorError
from tournament_worker.base.processes import ONE_THREAD, start_child, stop_children
from tournament_worker.sim.gazebo.installation import require_gazebo

START_S = 180.0
"""The time allowed to load a world. The first start on a machine also compiles shaders."""
STALL_S = 30.0
"""The time allowed for a step, which needs some hundredths of a second."""

_LOG_BYTES = 4000
_LOG_LINES = 4


class Server:
    """Calls methods of `host.Host` or of its worlds. A `SimulatorError` closes it for good."""

    def __init__(self) -> None:
        require_gazebo()
        self.network = {
            "GZ_IP": "127.0.0.1",
            "GZ_PARTITION": f"tournament-{os.getpid()}-{secrets.token_hex(4)}",
        }
        # Its own home keeps the user's Gazebo settings out of the race, and its logs out of theirs.
        environment = os.environ | ONE_THREAD | self.network | {"HOME": str(cache_folder("gazebo"))}
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "GZ_RELAY", "GZ_SIM_SERVER_CONFIG_PATH"):
            environment.pop(name, None)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it is open as long as the process is)
        self._unanswered = 0
        """A call that Ctrl-C cut short leaves its answer in the pipe, ahead of the next one's."""
        self._pipe, theirs = multiprocessing.Pipe()
        with theirs:
            self.process = start_child(
                [sys.executable, "-P", "-m", f"{__package__}.host", str(theirs.fileno())],
                env=environment,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
            )

    def load(self, method: str, *arguments: object) -> Any:
        return self._call(method, arguments, START_S)

    def call(self, method: str, *arguments: object) -> Any:
        return self._call(method, arguments, STALL_S)

    def first_error(self) -> str:
        """The cause, where the later ones only say what failed because of it."""
        found = re.search(r"\[(?:error|Err)\] \[.*?\] (?:.*Msg: )?(.*)", self._log_from(0))
        return found[1].strip() if found else "it gave no reason"

    def close(self) -> None:
        stop_children([self.process], grace_s=0)  # It has nothing to save.
        self._pipe.close()
        self._log.close()

    def _call(self, method: str, arguments: tuple[object, ...], limit_s: float) -> Any:
        if self._pipe.closed:
            raise SimulatorError("Gazebo has been stopped")
        try:
            self._pipe.send((method, arguments))
            self._unanswered += 1
            while self._pipe.poll(limit_s):
                answer = self._pipe.recv()
                self._unanswered -= 1
                if not self._unanswered:
                    return answer
            what = f"stalled for {limit_s:g} s"
        except (EOFError, OSError):
            stop_children([self.process], grace_s=0)
            status = self.process.returncode
            what = f"died ({signal.strsignal(-status) if status < 0 else f'exit status {status}'})"
        message = f"Gazebo {what}.{self._last_words()}"
        self.close()
        raise SimulatorError(message)

    def _last_words(self) -> str:
        text = self._log_from(max(self._log.seek(0, os.SEEK_END) - _LOG_BYTES, 0))
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        return " Its last output: " + " | ".join(lines[-_LOG_LINES:]) if lines else ""

    def _log_from(self, offset: int) -> str:
        self._log.seek(offset)
        return re.sub(r"\x1b\[[\d;]*m", "", self._log.read().decode(errors="replace"))
