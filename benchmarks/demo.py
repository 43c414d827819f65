"""Times the README's demo, videos included, in turns with the same command of an older commit."""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from timing import COMMAND, Rows

RELEASE = "4db787c"
_TURNS = 3
_VIDEOS = 24
_ROOT = Path(__file__).resolve().parents[1]
_PARTS = ("tournament_worker", "config")
_WITNESS = """\
import importlib.util, sys
with open({log!r}, "a") as log:
    print(importlib.util.find_spec("tournament_worker").origin, *sys.orig_argv[1:4], file=log)
"""
"""As `sitecustomize`, it notes where each Python process finds the package."""


class Cost(NamedTuple):
    wall_s: float
    processor_s: float


def demo(folder: Path) -> Rows:
    """Each side runs from a copy of its own, with a cache that starts empty."""
    trees = _working_copy(folder / "today"), _checkout(RELEASE, folder / RELEASE)
    first = [_first_run(tree) for tree in trees]
    turns = [[_run(tree) for tree in trees] for _ in range(_TURNS)]
    later = [
        Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in zip(*turns, strict=True)
    ]
    for work, (today, then) in (
        (f"The demo on `ros`, with its {_VIDEOS} videos", later),
        ("The same on an empty cache", first),
    ):
        figures = [
            f"{cost.wall_s:.1f} s ({cost.processor_s:.1f} s of CPU)" for cost in (today, then)
        ]
        yield work, figures[0], f"{RELEASE}: {figures[1]}", f"{then.wall_s / today.wall_s:.2f}x"


def _working_copy(tree: Path) -> Path:
    for part in _PARTS:
        shutil.copytree(_ROOT / part, tree / part, ignore=shutil.ignore_patterns("__pycache__"))
    return tree


def _checkout(commit: str, tree: Path) -> Path:
    tree.mkdir()
    archive = tree.with_suffix(".tar")
    subprocess.run(["git", "archive", "--output", archive, commit, *_PARTS], cwd=_ROOT, check=True)
    subprocess.run(["tar", "--extract", "--file", archive], cwd=tree, check=True)
    return tree


def _first_run(tree: Path) -> Cost:
    """It also checks that every process runs this tree's code, and not the installed package."""
    subprocess.run([sys.executable, "-m", "compileall", "-q", tree], check=True)  # As setup does.
    log, witness = tree / "processes.txt", tree / "sitecustomize.py"
    witness.write_text(_WITNESS.format(log=str(log)))
    cost = _run(tree)
    witness.unlink()
    processes = log.read_text().splitlines()
    if not any("nodes.recorder" in process for process in processes):
        sys.exit(f"the nodes were started without {tree} on their path")
    if strays := [process for process in processes if not process.startswith(f"{tree}/")]:
        sys.exit(f"a process ran code from outside {tree}: {strays[0]}")
    return cost


def _run(tree: Path) -> Cost:
    environment = os.environ | {"PYTHONPATH": str(tree), "TOURNAMENT_CACHE": str(tree / "cache")}
    with tempfile.TemporaryDirectory(dir=tree) as out:
        command = [*COMMAND, "run", "config/demo.yaml", "--out", out]
        started = Cost(time.perf_counter(), _children_s())
        done = subprocess.run(
            command, cwd=tree, env=environment, capture_output=True, text=True, check=False
        )
        cost = Cost(time.perf_counter() - started.wall_s, _children_s() - started.processor_s)
        if done.returncode or len(list(Path(out).rglob("*.mp4"))) != _VIDEOS:
            sys.exit(f"the demo of {tree.name} failed, or lacks videos:\n{done.stderr}")
    print(f"demo of {tree.name}: {cost.wall_s:.1f} s", file=sys.stderr)
    return cost


def _children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
