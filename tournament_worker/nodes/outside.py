"""An entrant's own ROS node: the command that starts it, and the time that it has to answer."""

import os
import subprocess
import sys
import tempfile
import time

from tournament_worker.base import processes
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.protocol import Fault, too_slow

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
_GRACE_S = 1.0
"""How long a node gets to end by itself. One that is killed leaves its shared memory behind."""
_STOP_S = _GRACE_S + 4.0
_LONGEST_GAP_S = 1.0
"""A longer gap between two checks means that we were suspended or busy, and is not counted."""


def is_outside(entrant: Entrant | None) -> bool:
    return entrant is not None and entrant.kind == "ros"


class Command:
    """One heat's run of an entrant's `options.command`."""

    def __init__(self, words: list[str], folder: str, variables: dict[str, str]) -> None:
        home = tempfile.mkdtemp(prefix="tournament-")  # Nothing in it reaches the next heat.
        ros = {name: value for name, value in os.environ.items() if name.startswith(_ROS_SETTINGS)}
        self._process = processes.start_child(
            processes.with_subreaper(words, home, _GRACE_S),
            cwd=folder,
            env=processes.entrant_environment(home) | ros | variables,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,  # Standard output is for the standings.
        )

    def fault(self) -> Fault | None:
        """The fault if the command has ended. Death by a signal is reported as a shell would."""
        if (status := self._process.poll()) is None:
            return None
        return Fault(f"its command exited with status {status if status >= 0 else 128 - status}")

    def stop(self) -> None:
        processes.stop_children([self._process], _STOP_S)


class Deadline:
    """The wall-clock time that is left for one answer. It stands still while the race is paused."""

    def __init__(self, allowed_s: float, starting: bool) -> None:
        self._left_s, self._looked = allowed_s, time.monotonic()
        absent = Fault(f"its node did not join within {allowed_s:g} s", timed_out=True)
        self._fault = absent if starting else too_slow(allowed_s)

    def missed(self, paused: bool) -> Fault | None:
        last, self._looked = self._looked, time.monotonic()
        if not paused:
            self._left_s -= min(self._looked - last, _LONGEST_GAP_S)
        return self._fault if self._left_s < 0 else None
