"""Times the real command, from its start to its exit, and watches its memory."""

import contextlib
import json
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

COMMAND = [sys.executable, "-P", "-m", "tournament_worker"]
LOCAL = ("--engine", "local", "--workers")
RAY = ("--engine", "ray", "--workers")

Rows = Iterator[tuple[str, str, str, str]]
"""Work, its figure, the baseline with its figure, and the ratio."""


@dataclass(frozen=True)
class Timed:
    seconds: float
    output: str
    main_mb: float
    child_mb: float
    """The peak resident memory of the command itself, and of its largest child."""


@dataclass(frozen=True)
class Raced(Timed):
    heats: int
    decisions: int
    sim_seconds: float

    @property
    def decisions_per_s(self) -> float:
        return self.decisions / self.seconds

    @property
    def computed(self) -> int:
        """Those of its decisions that repeated no other."""
        found = re.search(r"([\d,]+) of [\d,]+ decisions were computed", self.output)
        return int(found[1].replace(",", "")) if found else self.decisions

    @property
    def times_real_time(self) -> float:
        return self.sim_seconds / self.seconds


def timed(*arguments: object) -> Timed:
    peaks: dict[int, float] = {}
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = psutil.Popen([*COMMAND, *map(str, arguments)], stdout=log, stderr=log)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, OSError, IndexError):
                job = process.children()[0].children()[0]  # The two above it only wait.
                main_mb = max(_peak_mb(process.pid), _peak_mb(job.pid))
                peaks |= {process.pid: main_mb} | {w.pid: _peak_mb(w.pid) for w in job.children()}
            with contextlib.suppress(psutil.TimeoutExpired):
                process.wait(0.25)
        seconds = time.perf_counter() - started
        log.seek(0)
        output = log.read()
    if process.wait():
        sys.exit(f"tournament {' '.join(map(str, arguments))} failed:\n{output}")
    return Timed(seconds, output, peaks.pop(process.pid, 0), max(peaks.values(), default=0))


def raced(file: Path, *flags: object) -> Raced:
    with tempfile.TemporaryDirectory(dir=file.parent) as out:
        run = timed("run", file, "--out", out, *flags)
        heats = json.loads(Path(out, "results.json").read_bytes())["heats"]
    decisions, sim_seconds = (
        sum(heat[key] for heat in heats) for key in ("decisions", "sim_seconds")
    )
    print(
        f"{file.stem} {' '.join(map(str, flags))}: {len(heats)} heats, {run.seconds:.1f} s",
        file=sys.stderr,
    )
    return Raced(**vars(run), heats=len(heats), decisions=decisions, sim_seconds=sim_seconds)


def _peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000
