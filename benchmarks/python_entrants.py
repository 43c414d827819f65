"""What confinement adds to a heat, and whether a step's cost grows with the track."""

import os
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import yaml
from timing import raced

from tournament_worker.competition.plan import make_plan
from tournament_worker.race.heat_runner import HeatRunner

FOLLOWER = """class Policy:
    sensors = ["state"]
    def act(self, observation):
        state = observation["state"]
        return (-60 if state["is_left_of_center"] else 60) * state["distance_from_center"], 1.0
def make_policy():
    return Policy()
"""
SPACING_M = 0.15
"""Between waypoints, as on DeepRacer's tracks."""


def _tournament(folder: Path, track: str, names: list[str], time_limit_s: float) -> Path:
    for name in names:
        (folder / name).mkdir(exist_ok=True)
        (folder / name / "agent.py").write_text(FOLLOWER)
    race = {"laps": 1000 if track != "oval" else 1, "time_limit_s": time_limit_s}
    settings = {"track": track, "video": "none", "race": race, "entrants": names}
    (file := folder / "python.yaml").write_text(yaml.safe_dump(settings))
    return file


def heat_s(folder: Path) -> Iterator[float]:
    """A one-lap heat of two Python entrants: confined, then not. They take turns."""
    plan = make_plan(str(_tournament(folder, "oval", ["ada", "bo"], 60)), allow_code=True)
    order = plan.order(plan.progress({}).pending[0])
    with closing(HeatRunner()) as runner:

        def seconds(unconfined: str) -> float:
            os.environ["TOURNAMENT_UNCONFINED"] = unconfined
            started = time.perf_counter()
            list(runner.race([order], lambda arenas: []))
            return time.perf_counter() - started

        turns = [[seconds(unconfined) for unconfined in "01"] for _ in range(31)]
    del os.environ["TOURNAMENT_UNCONFINED"]
    return map(statistics.median, zip(*turns, strict=True))


def step_s(folder: Path, engine: str, steps: int) -> Iterator[float]:
    """On a 400 m and a 4 km circle: a long heat less a short one, for each further step."""

    def seconds(length_m: int) -> float:
        angles = np.linspace(0, 2 * np.pi, round(length_m / SPACING_M))
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        radius_m = length_m / (2 * np.pi)
        np.save(folder / "ring.npy", np.hstack([circle * (radius_m + d) for d in (0, -0.5, 0.5)]))
        flags = ("--engine", engine, "--allow-code")
        short, long = (
            raced(_tournament(folder, "ring.npy", ["ada"], limit_s), *flags)
            for limit_s in (1, steps / 15)
        )
        return (long.seconds - short.seconds) / (long.decisions - short.decisions)

    turns = [[seconds(length_m) for length_m in (400, 4000)] for _ in range(5)]
    return map(statistics.median, zip(*turns, strict=True))
