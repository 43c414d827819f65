"""The race loop, which every engine runs: observe, decide, move, rule."""

import dataclasses

import numpy as np

from tournament_worker.race.batch import Batch, TrialResult
from tournament_worker.race.drivers import Drivers
from tournament_worker.race.order import TrialOrder
from tournament_worker.race.rewards import UserRewards


class RaceLoop:
    """Lock-step: the world advances only when every car has answered the current observation."""

    def __init__(self, batch: Batch, drivers: Drivers) -> None:
        self.batch, self._drivers = batch, drivers
        self._under_way = np.zeros(batch.size, bool)
        self._timed_out = np.zeros(batch.size, bool)
        self._rewards = UserRewards(batch)

    def begin(self, lane: int, trial: TrialOrder) -> None:
        self._drivers.begin(lane, trial)
        self._rewards.begin(lane, trial)
        self.batch.begin(lane, trial)
        self._under_way[lane], self._timed_out[lane] = True, False

    def step(self) -> list[tuple[int, TrialResult]]:
        """Take one step in every lane, and return the trials that it ended."""
        decisions = self._drivers.decide(self.batch)
        for (lane, slot), fault in decisions.faults.items():
            self.batch.forfeit(lane, slot, fault.reason)
            self._timed_out[lane] |= fault.timed_out
        self.batch.step(decisions.commands, decisions.choices)
        self._rewards.score()
        ended = np.flatnonzero(self._under_way & ~self.batch.racing).tolist()
        return [(lane, self._end(lane)) for lane in ended]

    def close(self) -> None:
        self._rewards.close()

    def _end(self, lane: int) -> TrialResult:
        self._under_way[lane] = False
        return dataclasses.replace(
            self.batch.result(lane),
            timed_out=bool(self._timed_out[lane]),
            warnings=self._rewards.end(lane),
        )
