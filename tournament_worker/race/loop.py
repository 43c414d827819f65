"""The race loop, which every engine runs: observe, decide, move, rule."""

import dataclasses

import numpy as np

from tournament_worker.race.batch import Batch, TrialResult
from tournament_worker.race.drivers import Drivers
from tournament_worker.race.learners import Learners
from tournament_worker.race.order import TrialOrder
from tournament_worker.race.rewards import UserRewards


class RaceLoop:
    """Lock-step: the world advances only when every car has answered the current observation."""

    def __init__(self, batch: Batch, drivers: Drivers, learners: Learners | None = None) -> None:
        """`learners` drive their own cars, which `drivers` leave out. They need a batch of one."""
        self.batch, self._drivers, self._learners = batch, drivers, learners
        self._under_way = np.zeros(batch.size, bool)
        self._timed_out = np.zeros(batch.size, bool)
        self._rewards = UserRewards(batch)

    def begin(self, arena: int, trial: TrialOrder) -> None:
        self._drivers.begin(arena, trial)
        if self._learners:
            self._learners.begin(trial)
        self._rewards.begin(arena, trial)
        self.batch.begin(arena, trial)
        self._under_way[arena], self._timed_out[arena] = True, False

    def step(self) -> list[tuple[int, TrialResult]]:
        """Take one step in every arena, and return the trials that it ended."""
        decisions = self._drivers.decide(self.batch)
        if self._learners:
            self._learners.decide(self.batch, decisions)
        for (arena, slot), fault in decisions.faults.items():
            self.batch.forfeit(arena, slot, fault.reason)
            self._timed_out[arena] |= fault.timed_out
        self.batch.step(decisions.commands, decisions.choices)
        self._rewards.score()
        if self._learners:
            self._learners.reward(self.batch)
        ended = np.flatnonzero(self._under_way & ~self.batch.racing).tolist()
        return [(arena, self._end(arena)) for arena in ended]

    def close(self) -> None:
        self._rewards.close()

    def _end(self, arena: int) -> TrialResult:
        self._under_way[arena] = False
        result = dataclasses.replace(
            self.batch.result(arena),
            timed_out=bool(self._timed_out[arena]),
            warnings=self._rewards.end(arena),
        )
        return self._learners.end(result) if self._learners else result
