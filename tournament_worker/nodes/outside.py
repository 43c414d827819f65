"""An entrant's own ROS node: the command that starts it, and the time that it has to answer."""

import os
import site
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from tournament_worker.base.processes import ONE_THREAD, start_child, stop_children
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.protocol import Fault, too_slow

_INHERITED = ("PATH", "PYTHONPATH", "PYTHONNOUSERSITE", "LD_LIBRARY_PATH", "LANG", "LC_ALL")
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
_STOP_S = 5.0
"""Longer than the minder itself allows the command."""
_LONGEST_GAP_S = 1.0
"""Between two looks at the clock. After a longer one we were suspended, or busy elsewhere."""


def is_outside(entrant: Entrant | None) -> bool:
    return entrant is not None and entrant.kind == "ros"


class Command:
    """One heat's run of an entrant's `options.command`."""

    def __init__(self, words: list[str], folder: str, variables: dict[str, str]) -> None:
        minder = [sys.executable, "-P", str(Path(__file__).with_name("minder.py"))]
        self._minder = start_child(
            [*minder, *words],
            cwd=folder,
            env=_environment(os.environ) | variables,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,  # Standard output is for the standings.
        )

    def fault(self) -> Fault | None:
        """Why it is no longer running."""
        status = self._minder.poll()
        return None if status is None else Fault(f"its command exited with status {status}")

    def stop(self) -> None:
        stop_children([self._minder], _STOP_S)


def _environment(ours: Mapping[str, str]) -> dict[str, str]:
    """What a node needs to start and to find the graph: no keys, tokens or proxies."""
    kept = {k: v for k, v in ours.items() if k in _INHERITED or k.startswith(_ROS_SETTINGS)}
    return {**kept, **ONE_THREAD, "PYTHONUSERBASE": site.getuserbase()}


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
