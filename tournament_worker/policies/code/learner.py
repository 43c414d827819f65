"""A Python entrant with `learns: true`: one process for all the heats of a pairing."""

from contextlib import closing
from typing import Any

import numpy as np

from tournament_worker.policies.code.child import LOAD_TIMEOUT_S, Child
from tournament_worker.policies.code.launch import Launch
from tournament_worker.policies.code.policy import CodePolicy
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.protocol import Actions, Fault, Observations
from tournament_worker.vehicles.vehicle import Vehicle

HOOKS = ("on_reward", "on_result")
_SEAT = 0


class Learner:
    """After a fault its process is gone, and it is told nothing. `act` reports that fault."""

    def __init__(self, entrant: Entrant, vehicle: Vehicle) -> None:
        self.sensors = entrant.sensors
        self._policy = CodePolicy(entrant, vehicle)
        self._hooks: list[str] | None = None

    @property
    def fault(self) -> Fault | None:
        return self._child.fault

    def begin(self, seed: int) -> None:
        self._policy.begin(_SEAT, seed)

    def act(self, observations: Observations, timeout_s: float) -> Actions:
        return self._policy.act(np.array([_SEAT]), observations, timeout_s)

    def tell_reward(self, reward: float, done: bool, timeout_s: float) -> None:
        self._tell("on_reward", (reward, done), timeout_s)

    def tell_result(self, result: dict[str, Any], timeout_s: float) -> None:
        """It may train between two heats, so it gets as long as for loading."""
        self._tell("on_result", (result,), max(timeout_s, LOAD_TIMEOUT_S))

    def close(self) -> None:
        self._policy.close()

    @property
    def _child(self) -> Child:
        return self._policy.child(_SEAT)

    def _tell(self, hook: str, arguments: tuple[object, ...], timeout_s: float) -> None:
        if self._hooks is None:
            self._hooks = _start_learning(self._child)
        if hook in self._hooks:
            self._child.call("tell", hook, arguments, timeout_s=timeout_s)


def hooks_of(entrant: Entrant) -> list[str]:
    """Those of `HOOKS` that it defines."""
    launch = Launch.of(str(entrant.asset))
    with closing(Child(str(entrant.asset))) as child:
        child.call("load", launch.file, 0)
        child.call("make", *launch.arguments(entrant.options, step_s=0))
        return _start_learning(child)


def _start_learning(child: Child) -> list[str]:
    hooks = child.call("learn", HOOKS)
    return [] if child.fault or not isinstance(hooks, list) else list(map(str, hooks))
