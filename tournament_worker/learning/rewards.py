"""A learner's reward for each step: ground gained, or the user's `reward_function.py`."""

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.policies.reward import RewardFunction
from tournament_worker.race.batch import Batch
from tournament_worker.race.rewards import UNREWARDED
from tournament_worker.race.scoring import RULES
from tournament_worker.race.steps import Status

INCIDENT_COST = 2.0
_IS_INCIDENT = np.array([status in RULES for status in Status])
_IS_REWARDED = np.array([status not in UNREWARDED for status in Status])


def is_incident(rows: Table) -> Table:
    return np.asarray(_IS_INCIDENT[rows["status"]])


def ground_reward(rows: Table, gained_m: Floats) -> Floats:
    """Metres along the centre line. Gains need all four wheels on the road; losses always count."""
    earned = np.where(rows["all_wheels_on_track"], gained_m, np.minimum(gained_m, 0.0))
    return np.asarray(earned - INCIDENT_COST * is_incident(rows))


class FromFile:
    """The user's reward function. Unlike in a heat, a failure raises: zeros would waste a run."""

    def __init__(self, asset: str, batch: Batch) -> None:
        self._function, self._batch = RewardFunction(asset, recorded=False), batch

    def begin(self, arena: int, slot: int) -> None:
        self._function.restart(arena * self._batch.cars + slot)

    def ask(self, arenas: Ints, slots: Ints, rows: Table) -> None:
        self._due = due = _IS_REWARDED[rows["status"]]
        states = self._batch.observe("state", arenas[due], slots[due])
        cars = (arenas * self._batch.cars + slots)[due].tolist()
        self._function.ask(states, cars, self._batch.race.decision_timeout_s)

    def collect(self) -> Floats:
        rewards = np.zeros(len(self._due))
        rewards[self._due] = self._function.collect()
        return rewards

    def close(self) -> None:
        self._function.close()
