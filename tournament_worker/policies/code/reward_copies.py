"""Many cars' copies of a `reward_function.py`, in the one process that runs them all."""

import builtins
import logging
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
from tournament_worker.policies.code.reward_surroundings import Part, parts_for
from tournament_worker.policies.code.waypoints import KeptWaypoints

_print = builtins.print


class RewardCopies:
    def __init__(self, path: Path) -> None:
        source = path.read_bytes()
        self._code = compile(source, str(path), "exec", dont_inherit=True)
        self._copies: dict[int, _Copy] = {}
        self._waypoints: list[tuple[float, float]] = []
        sys.argv, sys.modules["rospy"] = [str(path)], rospy
        _drop_prints()
        _drop_logs()
        self._parts = parts_for(source, path)
        self._unused = [_Copy(self._code, self._parts(-1))]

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
                self._copies[car] = self._fresh_copy(car)
            params = dict(zip(columns, values, strict=True))
            rewards.append(self._copies[car].reward(params, self._waypoints))
            if time.monotonic() > due_s:
                break
        return rewards

    def _fresh_copy(self, car: int) -> "_Copy":
        return self._unused.pop() if self._unused else _Copy(self._code, self._parts(car))


class _Copy:
    """The file as one car knows it in one episode, with its own variables and surroundings."""

    def __init__(self, code: CodeType, parts: list[Part]) -> None:
        self.module, self._parts = ModuleType("reward_function"), parts
        self._kept, self._waypoints = KeptWaypoints(), None
        self._enter(0.0)
        self.module.__file__ = str(Path.cwd() / Path(code.co_filename).name)
        exec(code, vars(self.module))
        self._leave()

    def reward(self, params: dict[str, Any], waypoints: Any) -> float:
        if waypoints is not self._waypoints:
            self._waypoints = params["waypoints"] = waypoints
        self._enter(params["sim_time"])
        reward = self.module.reward_function(self._kept.complete(params))
        self._leave()
        if type(reward) is float and math.isfinite(reward):
            return reward
        return numbers_in(reward, 1, "one number")[0]

    def _enter(self, now_s: float) -> None:
        sys.modules["reward_function"] = self.module
        rospy.set_clock(now_s)
        for part in self._parts:
            part.enter()

    def _leave(self) -> None:
        for part in reversed(self._parts):
            part.leave()


def _drop_prints() -> None:
    """Nobody reads them, and turning `params` into text takes longer than a step of the race."""

    def print_to_files(*values: object, file: Any = None, **options: Any) -> None:
        if file not in (None, sys.__stdout__, sys.__stderr__) or sys.stdout is not sys.__stdout__:
            _print(*values, file=file, **options)

    builtins.print = print_to_files
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())


def _drop_logs() -> None:
    """Each copy would add its handlers to the same loggers, so every episode would be slower."""
    logging.disable()
    logging.root.addHandler(logging.NullHandler())
    logging.Logger.addHandler = lambda *_: None  # type: ignore[method-assign]
