"""A command that runs confined, in a scratch folder that starts as a copy of its own files."""

import marshal
import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

import tournament_worker
from tournament_worker.base import processes
from tournament_worker.base.cache import asset_names, opened_asset
from tournament_worker.base.disk import is_disk_full
from tournament_worker.base.errors import DamagedCacheError, DiskFullError
from tournament_worker.confinement.settings import cannot_confine, landlock_abi
from tournament_worker.confinement.software import installed_software
from tournament_worker.confinement.usage import Usage, disk_limit_bytes

_INHERITED = (
    *("PATH", "PYTHONPATH", "PYTHONNOUSERSITE", "LD_LIBRARY_PATH", "LANG", "LC_ALL"),
    "_ROS_WHEELS_BOOTSTRAP_COMPLETE",  # Without it, the ROS wheels start each Python twice.
)
_WARDEN = f"""import sys
sys.path.append({str(Path(psutil.__file__).parents[1])!r})
package = sys.modules["tournament_worker"] = type(sys)("tournament_worker")
package.__path__ = {tournament_worker.__path__!r}
from {__package__}.warden import main
main()"""
"""It passes over the package's `__init__.py`, whose imports would slow its start."""
_STOP_S = 4.0
_MANY_FILES = 100
"""Measuring more than these at every step would slow a race."""
_LINE_BYTES = 2**10
_NEARLY_FULL_BYTES = 2**20


class Confined:
    """Nothing that it writes reaches the cache or its next run. `options` are for `Popen`."""

    def __init__(
        self,
        command: Sequence[str],
        asset: str,
        variables: Mapping[str, str],
        *,
        ros: bool = False,
        grace_s: float = 0.0,
        pass_fds: Sequence[int] = (),
        **options: Any,
    ) -> None:
        abi, software = landlock_abi(), installed_software(ros=ros)
        self._has_many_files = len(asset_names(asset)) > _MANY_FILES
        self._scratch = _copy_of(asset)
        self._disk_limit_bytes, self._grace_s = disk_limit_bytes(self._scratch), grace_s
        self._usage: Usage | None = None
        self._excess: str | None = None
        ours, theirs = os.pipe()
        self._report = os.fdopen(ours, "rb", buffering=0)
        with os.fdopen(theirs, "w"):
            self.process = processes.start_child(
                [sys.executable, "-ISc", _WARDEN, *command],
                cwd=self._scratch,
                env=_environment(self._scratch) | dict(variables),
                pass_fds=[*pass_fds, theirs],
                stdin=subprocess.PIPE,
                **options,
            )
        terms = {
            "report": theirs,
            "scratch": self._scratch,
            "disk_limit_bytes": self._disk_limit_bytes,
            "grace_s": grace_s,
            "landlock_abi": abi,
            "udp": ros,
        }
        assert self.process.stdin
        with self.process.stdin as pipe:
            pipe.write(marshal.dumps(terms | software._asdict()))

    def excess(self) -> str | None:
        """The limit that it has passed by now, if any.

        The warden looks many times a second. Looking here too, whenever the command has answered,
        makes the step at which it forfeits the same in every run.
        """
        if self._usage is None and (leader := self._report.readline().decode().strip()):
            if not leader.isdecimal():
                self.stop()
                raise cannot_confine(leader)
            os.set_blocking(self._report.fileno(), False)
            self._usage = Usage(int(leader), self._scratch, self._disk_limit_bytes)
        if self._usage and not self._excess:
            # In this order, since the warden reports before it removes what there is to measure.
            self._excess = self._usage.quick_excess(self._has_many_files) or self._reported()
        # A program may carry on after a failed write, and then drive as it otherwise would not.
        if not self._excess and shutil.disk_usage(self._disk).free < _NEARLY_FULL_BYTES:
            self.stop()
            raise _disk_full()
        return self._excess

    def post_mortem(self) -> str | None:
        """Stop a command that has failed, and name the limit that it passed, if it did.

        Raises `DiskFullError` if the disk had less room than it was due, which excuses any failure.
        """
        self.excess()
        self._end()
        self._excess = self._excess or self._reported()
        self.stop()
        if not self._excess and not _has_room(self._disk_limit_bytes):
            raise _disk_full(f", which may use {self._disk_limit_bytes / 2**20:.0f} MiB")
        return self._excess

    def stop(self) -> None:
        self._end()
        self._report.close()

    @property
    def _disk(self) -> Path:
        return Path(self._scratch).parent

    def _reported(self) -> str | None:
        """The limit that the warden has found passed, if any."""
        return (self._report.read(_LINE_BYTES) or b"").decode().strip() or None

    def _end(self) -> None:
        processes.stop_children([self.process], self._grace_s + _STOP_S)
        shutil.rmtree(self._scratch, ignore_errors=True)  # In case the warden was killed.


def _environment(home: str) -> dict[str, str]:
    """Only what a program needs to start: no keys, tokens or proxies."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if paths := inherited.get("PYTHONPATH"):  # It starts in another folder.
        inherited["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    folders = {"HOME": home, "TMPDIR": home, "PYTHONUSERBASE": site.getuserbase()}
    return inherited | folders | processes.ONE_THREAD


def _copy_of(asset: str) -> str:
    scratch = ""
    try:
        scratch = os.path.realpath(tempfile.mkdtemp(prefix="tournament-entrant-"))
        with opened_asset(asset) as source:
            for path in sorted(source.rglob("*")):
                copy = Path(scratch, path.relative_to(source))
                if path.is_dir():
                    copy.mkdir()
                else:  # Archives and S3 lose the right to run.
                    shutil.copyfile(path, copy).chmod(0o700)
    except (OSError, DamagedCacheError) as error:
        shutil.rmtree(scratch, ignore_errors=True)
        if is_disk_full(error):
            raise _disk_full() from error
        raise
    return scratch


def _has_room(size_bytes: int) -> bool:
    """Found by trying, since the free space shows neither a quota nor a lack of inodes."""
    try:
        with tempfile.TemporaryFile() as file:
            os.posix_fallocate(file.fileno(), 0, size_bytes)
    except OSError as error:
        return not is_disk_full(error)
    return True


def _disk_full(need: str = "") -> DiskFullError:
    return DiskFullError(
        f"the disk that holds {tempfile.gettempdir()} is too full to run entrants' code{need}. "
        "Finished heats are kept: free some space or set TMPDIR, and run the same command again."
    )
