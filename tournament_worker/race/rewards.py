"""Fills the reward column from a user's `reward_function.py`."""

import numpy as np

from tournament_worker.policies.reward import RewardError, RewardFunction
from tournament_worker.race.batch import Batch
from tournament_worker.race.order import TrialOrder
from tournament_worker.race.steps import Status

UNREWARDED = (Status.PREPARE, Status.PAUSE, Status.PARK, Status.GONE, Status.MOVED)


class UserRewards:
    """Reward functions often keep state, so each car gets its own copy for each trial.

    Rewards decide no race. If the function fails, that car's rewards are 0 from then on, and the
    heat record says why.
    """

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._functions: dict[int, list[RewardFunction | None]] = {}
        self._warnings: dict[int, list[str]] = {}

    def begin(self, lane: int, trial: TrialOrder) -> None:
        self.end(lane)
        if asset := trial.heat.reward_asset:
            self._functions[lane] = [RewardFunction(asset) for _ in trial.heat.entrants]

    def score(self) -> None:
        for lane, functions in self._functions.items():
            for slot in range(len(functions)):
                if self._batch.rows["status"][lane, slot] not in UNREWARDED:
                    self._batch.set_reward(lane, slot, self._reward(lane, slot))

    def end(self, lane: int) -> tuple[str, ...]:
        """Returns what went wrong in the lane's trial."""
        for function in filter(None, self._functions.pop(lane, [])):
            function.close()
        return tuple(self._warnings.pop(lane, ()))

    def close(self) -> None:
        for lane in list(self._functions):
            self.end(lane)

    def _reward(self, lane: int, slot: int) -> float:
        function = self._functions[lane][slot]
        if function is None:
            return 0.0
        states = self._batch.observe("state", np.array([lane]), np.array([slot]))
        try:
            return function.score(states, 0, self._batch.race.decision_timeout_s)
        except RewardError as error:
            function.close()
            self._functions[lane][slot] = None
            step = int(states.cars["steps"][0])
            self._warnings.setdefault(lane, []).append(
                f"slot {slot} has reward 0 from step {step} on: {error}"
            )
            return 0.0
