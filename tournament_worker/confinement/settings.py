"""What the organiser has decided about confinement.

It lies in the environment, where workers and nodes find it too. No output stores it, so a run that
is resumed or verified is confined unless it is told otherwise again.
"""

import ctypes
import json
import os
import sys
from pathlib import Path

from tournament_worker.base.errors import NotAllowedError
from tournament_worker.confinement import landlock, seccomp

_UNCONFINED, _PRIVATE = "TOURNAMENT_UNCONFINED", "_TOURNAMENT_PRIVATE"


def leave_unconfined() -> None:
    os.environ[_UNCONFINED] = "1"


def keep_private(*folders: str) -> None:
    """These stay closed to entrants' code even if they lie amid installed software."""
    private = {*map(str, private_folders()), *map(os.path.realpath, folders)}
    os.environ[_PRIVATE] = json.dumps(sorted(private))


def inherited() -> dict[str, str]:
    """The variables in force, for a process that is no child of this one."""
    return {name: os.environ.get(name, "") for name in (_UNCONFINED, _PRIVATE)}


def private_folders() -> tuple[Path, ...]:
    return tuple(map(Path, json.loads(os.environ.get(_PRIVATE) or "[]")))


def landlock_abi() -> int:
    """The version to confine with, or 0 for none. Refuses a system that cannot confine."""
    if os.environ.get(_UNCONFINED) == "1":
        return 0
    if sys.platform != "linux" or not (version := landlock.abi()):
        raise cannot_confine("its kernel offers no Landlock, which came with Linux 5.13")
    try:
        ctypes.CDLL(seccomp.LIBRARY)
    except OSError as error:
        raise cannot_confine("the package libseccomp2 is not installed") from error
    return version


def cannot_confine(why: str) -> NotAllowedError:
    return NotAllowedError(
        f"this system cannot confine entrants' code: {why}. "
        "To run the code with your own rights, pass --unconfined."
    )
