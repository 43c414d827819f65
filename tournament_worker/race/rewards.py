"""Fills the reward column from a user's `reward_function.py`."""

import numpy as np

from tournament_worker.policies.reward import RewardError, RewardFunction
from tournament_worker.race.batch import Batch
from tournament_worker.race.order import TrialOrder
from tournament_worker.race.steps import Status

UNREWARDED = (Status.PREPARE, Status.PAUSE, Status.PARK, Status.GONE, Status.MOVED)


class UserRewards:
    """Reward functions often keep state, so each car gets its own process for each trial.

    Rewards bear on a race only through a learner, which is told them. If the function fails, that
    car's rewards are 0 from then on, and the heat record says why.
    """

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._functions: dict[int, list[RewardFunction | None]] = {}
        self._warnings: dict[int, list[str]] = {}

    def begin(self, arena: int, trial: TrialOrder) -> None:
        self.end(arena)
        if asset := trial.heat.reward_asset:
            functions = self._functions[arena] = []  # So that `end` finds them if one cannot start.
            functions.extend(RewardFunction(asset) for _ in trial.heat.entrants)

    def score(self) -> None:
        for arena, functions in self._functions.items():
            for slot in range(len(functions)):
                if self._batch.rows["status"][arena, slot] not in UNREWARDED:
                    self._batch.set_reward(arena, slot, self._reward(arena, slot))

    def end(self, arena: int) -> tuple[str, ...]:
        """Returns what went wrong in the arena's trial."""
        for function in filter(None, self._functions.pop(arena, [])):
            function.close()
        return tuple(self._warnings.pop(arena, ()))

    def close(self) -> None:
        for arena in list(self._functions):
            self.end(arena)

    def _reward(self, arena: int, slot: int) -> float:
        function = self._functions[arena][slot]
        if function is None:
            return 0.0
        states = self._batch.observe("state", np.array([arena]), np.array([slot]))
        try:
            return function.score(states, [slot], self._batch.race.decision_timeout_s)[0]
        except RewardError as error:
            function.close()
            self._functions[arena][slot] = None
            step = int(states.cars["steps"][0])
            self._warnings.setdefault(arena, []).append(
                f"slot {slot} has reward 0 from step {step} on: {error}"
            )
            return 0.0
