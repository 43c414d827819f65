"""Runs the command that starts an entrant's own ROS node."""

import os
import re
import subprocess
import sys
import threading
from typing import IO

from tournament_worker.confinement.confined import Confined
from tournament_worker.nodes.entrants.user_environment import user_environment
from tournament_worker.policies.protocol import Fault

_ROS_SETTINGS = (
    "ROS_",
    "RMW_",
    "RCUTILS_",
    "AMENT_",
    "COLCON_",
    "FASTDDS_",
    "FASTRTPS_",
    "CYCLONEDDS_",
    "ZENOH_",
)
_LOG_FOLDERS = {"ROS_HOME", "ROS_LOG_DIR"}
_GRACE_S = 1.0
"""How long a node gets to end by itself, and so to tell the others that it has left."""
_SHOWN_BYTES = 2**20
"""Of what it prints in one heat. The organiser's log may lie on a disk."""
_NO_SHARED_MEMORY = re.compile(rb"RTPS_TRANSPORT_SHM.*Permission denied|Unable to Register SHM")
"""Fast DDS reports this as an error, and then uses UDP, as it is meant to."""


class Command:
    """One heat's run of an entrant's `options.command`."""

    def __init__(self, words: list[str], asset: str, variables: dict[str, str]) -> None:
        names = {name for name in os.environ if name.startswith(_ROS_SETTINGS)} - _LOG_FOLDERS
        ros = {name: os.environ[name] for name in names}
        self._confined = Confined(
            words,
            asset,
            {**user_environment(), **ros, **variables},
            ros=True,
            grace_s=_GRACE_S,
            stdout=subprocess.PIPE,  # With our terminal, it could read what is typed there.
            stderr=subprocess.STDOUT,
        )
        self._fault: Fault | None = None
        self._is_stopping = False
        self._printer = threading.Thread(
            target=self._show, args=[self._confined.process.stdout], daemon=True
        )
        self._printer.start()

    def fault(self) -> Fault | None:
        """The fault if the command has ended. Death by a signal is reported as a shell would."""
        if not self._fault and (status := self._confined.process.poll()) is not None:
            reason = f"its command exited with status {status if status >= 0 else 128 - status}"
            self._fault = Fault(self._confined.post_mortem() or reason)
        elif not self._fault and self._confined.excess():
            self._fault = Fault(str(self._confined.post_mortem()))
        return self._fault

    def stop(self) -> None:
        self._is_stopping = self._confined.process.poll() is None
        self._confined.stop()
        self._printer.join(_GRACE_S)

    def _show(self, output: IO[bytes]) -> None:
        left_bytes = _SHOWN_BYTES
        with output:
            while line := output.readline(2**12):
                if self._is_stopping and line.startswith(b"Traceback "):
                    left_bytes = 0  # That is how most rclpy nodes take our SIGTERM.
                if left_bytes > 0 and not _NO_SHARED_MEMORY.search(line):
                    left_bytes -= sys.stderr.buffer.write(line)  # Stdout is for the standings.
                    sys.stderr.buffer.flush()
