"""Many cars' copies of a `reward_function.py`, in the one process that runs them all."""

import builtins
import math
import os
import sys
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from tournament_worker.policies.code import rospy
from tournament_worker.policies.code.answers import numbers_in
from tournament_worker.policies.code.generators import (
    generator_states,
    restore_generators,
    seed_all,
)
from tournament_worker.policies.code.waypoints import KeptWaypoints

_DRAWING_WORDS = (b"random", b"rvs")
"""A file without these draws nothing. Swapping generators takes longer than most functions do."""

_print = builtins.print


class RewardCopies:
    def __init__(self, path: Path) -> None:
        source = path.read_bytes()
        self._code = compile(source, str(path), "exec", dont_inherit=True)
        self._draws = any(word in source for word in _DRAWING_WORDS)
        self._copies: dict[int, _Copy] = {}
        self._waypoints: list[tuple[float, float]] = []
        sys.argv, sys.modules["rospy"] = [str(path)], rospy
        _drop_prints()
        self._unused = [_Copy(self._code, self._draws)]

    def has_function(self) -> bool:
        return callable(getattr(self._unused[0].module, "reward_function", None))

    def score(
        self,
        cars: Sequence[int],
        fresh: Collection[int],
        columns: dict[str, list[Any]],
        waypoints: list[list[float]] | None,
        enough_s: float,
    ) -> list[float]:
        """The cars' rewards, or only the first ones' if those took `enough_s`."""
        if waypoints is not None:
            self._waypoints = [(x, y) for x, y in waypoints]
        rewards, due_s = [], time.monotonic() + enough_s
        for car, values in zip(cars, zip(*columns.values(), strict=True), strict=True):
            if car in fresh:
                self._copies[car] = self._fresh_copy()
            params = dict(zip(columns, values, strict=True))
            rewards.append(self._copies[car].reward(params, self._waypoints))
            if time.monotonic() > due_s:
                break
        return rewards

    def _fresh_copy(self) -> "_Copy":
        return self._unused.pop() if self._unused else _Copy(self._code, self._draws)


class _Copy:
    """The file as one car knows it in one episode, with its own variables and random numbers."""

    def __init__(self, code: CodeType, draws: bool) -> None:
        self.module = sys.modules["reward_function"] = ModuleType("reward_function")
        self.module.__file__ = code.co_filename
        self._kept, self._waypoints = KeptWaypoints(), None
        rospy.set_clock(0.0)
        if draws:
            seed_all(0)
        exec(code, vars(self.module))
        self._generators = generator_states() if draws else None

    def reward(self, params: dict[str, Any], waypoints: Any) -> float:
        if waypoints is not self._waypoints:
            self._waypoints = params["waypoints"] = waypoints
        sys.modules["reward_function"] = self.module
        rospy.set_clock(params["sim_time"])
        if self._generators:
            restore_generators(self._generators)
        reward = self.module.reward_function(self._kept.complete(params))
        if self._generators:
            self._generators = generator_states()
        if type(reward) is float and math.isfinite(reward):
            return reward
        return numbers_in(reward, 1, "one number")[0]


def _drop_prints() -> None:
    """Nobody reads them, and turning `params` into text takes longer than a step of the race."""

    def print_to_files(*values: object, file: Any = None, **options: Any) -> None:
        if file not in (None, sys.__stdout__, sys.__stderr__) or sys.stdout is not sys.__stdout__:
            _print(*values, file=file, **options)

    builtins.print = print_to_files
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())
