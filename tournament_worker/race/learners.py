"""Drives a pairing's learners, and tells them each reward and each result."""

from dataclasses import replace
from typing import Any

import numpy as np

from tournament_worker.policies.code.learner import Learner
from tournament_worker.race.batch import Batch, TrialResult
from tournament_worker.race.drivers import Decisions, policy_seed
from tournament_worker.race.heat import Heat
from tournament_worker.race.order import HeatOrder, TrialOrder
from tournament_worker.race.record import HeatRecord

LOSES = "loses what it had learned"
"""Marks the warning about a learner that failed once its heat was decided."""

_ARENA = np.array([0])
_TOLD = {"position", "status", "total_time_s", "lap_times_s", "completion"}
"""Of a car's result. Nothing here may hold a name, since a heat is reused under other names."""
_NO_REWARDS = "the reward function failed, and a learner was told 0"


class Learners:
    """It outlives the race loops of one pairing's heats, each of which is a batch of one."""

    def __init__(self) -> None:
        self._learners: dict[int, Learner] = {}
        """By their number in the pairing."""
        self._driving: dict[int, Learner] = {}
        """By slot, in this trial."""
        self._asked: list[int] = []
        self._heat: Heat | None = None

    def await_this(self, trial: TrialOrder) -> bool:
        """Whether they have raced all of the pairing up to this trial, and nothing after it."""
        now, then = trial.heat.pairing, self._heat and self._heat.order.pairing
        if not (self._heat and now and then and now.id == then.id):
            return False
        due = self._heat.next_trial()
        return (now.heat, trial.index) == ((then.heat, due.index) if due else (then.heat + 1, 0))

    def begin(self, trial: TrialOrder) -> None:
        order = trial.heat
        if trial.index == 0:
            self._heat = Heat(order)
        self._driving = {}
        for slot, number in order.learners.items():
            if slot not in trial.forfeits:
                if number not in self._learners:
                    self._learners[number] = Learner(order.entrants[slot], order.vehicle)
                self._driving[slot] = self._learners[number]
                self._driving[slot].begin(policy_seed(trial, slot))

    def decide(self, batch: Batch, decisions: Decisions) -> None:
        asking = batch.asking[0]
        self._asked = [slot for slot in self._driving if asking[slot]]
        for slot in self._asked:
            learner, slots = self._driving[slot], np.array([slot])
            seen = {sensor: batch.observe(sensor, _ARENA, slots) for sensor in learner.sensors}
            decisions.fill(_ARENA, slots, learner.act(seen, batch.race.decision_timeout_s))

    def reward(self, batch: Batch) -> None:
        """After a step, and after its rewards have been worked out."""
        goes_on = batch.asking[0] & batch.racing[0]
        for slot in self._asked:
            reward, done = float(batch.rows["reward"][0, slot]), not goes_on[slot]
            self._driving[slot].tell_reward(reward, done, batch.race.decision_timeout_s)

    def end(self, result: TrialResult) -> TrialResult:
        """A trial's result, with whatever went wrong in learning from it."""
        assert self._heat
        if result.warnings:  # Perhaps it was late, which another machine would not repeat.
            result = replace(result, not_repeatable_because=(_NO_REWARDS,))
        self._heat.add(result)
        if self._heat.next_trial():
            return result
        record = self._heat.finish().record
        for slot, number in record.order.learners.items():
            learner = self._learners[number]
            learner.tell_result(_result_of(record, slot), record.order.race.decision_timeout_s)
            if fault := learner.fault:
                self._learners.pop(number).close()
                if slot not in result.forfeits:
                    warnings = (*result.warnings, _lost(record.order, slot, fault.reason))
                    timed_out = result.timed_out or fault.timed_out
                    result = replace(result, warnings=warnings, timed_out=timed_out)
        return result

    def close(self) -> None:
        """Forget everything, as for a new pairing."""
        self._heat = None
        while self._learners:
            self._learners.popitem()[1].close()


def _lost(order: HeatOrder, slot: int, reason: str) -> str:
    name = order.entrants[slot].name
    return f"{name!r} {LOSES}, since after its last step it {reason}"


def _result_of(record: HeatRecord, slot: int) -> dict[str, Any]:
    cars = [
        car.model_dump(mode="json", include=_TOLD)
        | {"incidents": sum(incident.slot == index for incident in record.incidents)}
        for index, car in enumerate(record.cars)
    ]
    own = cars.pop(slot)
    assert record.order.pairing
    return own | {
        "heat": record.order.pairing.heat,
        "won": bool(cars) and all(own["position"] < car["position"] for car in cars),
        "reward": sum(trial.cars[slot].reward for trial in record.trials),
        "rivals": cars,
    }
