"""Drivers that ask a policy only for the answers that are not known already."""

from dataclasses import dataclass, field

import numpy as np

from tournament_worker.base.arrays import Bools
from tournament_worker.policies.protocol import Memory
from tournament_worker.race.batch import Batch
from tournament_worker.race.drivers import Decisions, LocalDrivers
from tournament_worker.race.order import TrialOrder
from tournament_worker.race.policy_cache import PolicyCache
from tournament_worker.race.sharing.answers import AnswerTable
from tournament_worker.race.sharing.sights import SightKeys, has_keys
from tournament_worker.race.sharing.solo_runs import KeptRuns, SoloRuns, run_key


@dataclass
class Known:
    """What a process carries from one batch to the next."""

    answers: AnswerTable = field(default_factory=AnswerTable)
    runs: KeptRuns = field(default_factory=KeptRuns)


class SharingDrivers(LocalDrivers):
    """For the built-in simulator, and for heats without a learner."""

    def __init__(self, cache: PolicyCache, batch: Batch, known: Known) -> None:
        super().__init__(cache, batch.cars, batch.race.decision_timeout_s)
        self._batch, self._answers = batch, known.answers
        self._runs, self._keys = SoloRuns(known.runs, batch.cars), SightKeys()
        self._following, self._keyed, self._watching = np.zeros((3, batch.size * batch.cars), bool)
        self._repeated = np.zeros((batch.size, batch.cars), np.int64)

    def begin(self, arena: int, trial: TrialOrder, without: frozenset[int] = frozenset()) -> None:
        self._end_trial(arena)
        if trial.index == 0:
            self._repeated[arena] = 0
        racing = sorted(set(range(self._cars)) - without - trial.forfeits.keys())
        seats = {slot: arena * self._cars + slot for slot in racing}
        for slot, seat in seats.items():
            if key := run_key(trial, slot):
                self._following[seat] = self._runs.follows(seat, key)
        followers = {slot for slot, seat in seats.items() if self._following[seat]}
        super().begin(arena, trial, without | followers)
        for slot, seat in seats.items():
            if not self._following[seat] and has_keys(trial.heat, slot):
                memory = self._seated[seat][1].memory
                self._keyed[seat] = memory is not Memory.HIDDEN
                self._watching[seat] = memory is Memory.OBSERVATIONS
                self._keys.begin(seat, trial, slot, memory)

    def decide(self, batch: Batch) -> Decisions:
        decisions, asking = Decisions.blank(batch), batch.asking.ravel()
        asked = asking & ~self._following
        if (asked & self._keyed).any():
            asked = self._ask_once(asked, decisions)
        else:
            self._ask(batch, asked, decisions)
        self._runs.share(np.flatnonzero(asking).tolist(), decisions)
        self._repeated += (asking & ~asked).reshape(self._repeated.shape)
        return decisions

    def repeated(self, arena: int) -> int:
        return int(self._repeated[arena].sum())

    def end(self, arena: int) -> None:
        self._end_trial(arena)
        super().end(arena)

    def _ask_once(self, wanted: Bools, decisions: Decisions) -> Bools:
        """Answer for the `wanted` seats. Returns those whose policy had to be asked."""
        seats = np.flatnonzero(wanted & self._keyed)
        keys = self._keys.step(self._batch, seats)
        found, answers = self._answers.get(keys)
        decisions.set_answers(seats[found], answers)
        unknown = [(keys[row], int(seats[row])) for row in np.flatnonzero(~found).tolist()]
        askers = dict(unknown)  # One seat for each key.
        asked = wanted & ~self._keyed
        asked[list(askers.values())] = True
        self._ask(self._batch, asked, decisions)
        for policy, watchers, seen in self._observed(self._batch, wanted & self._watching & ~asked):
            policy.watch(watchers, seen)

        twins, sources = [seat for _, seat in unknown], [askers[key] for key, _ in unknown]
        decisions.set_answers(twins, decisions.answers(sources))
        if faults := {
            arena * self._cars + slot: f for (arena, slot), f in decisions.faults.items()
        }:
            for twin, source in zip(twins, sources, strict=True):
                if source in faults:
                    decisions.faults[divmod(twin, self._cars)] = faults[source]
            askers = {key: seat for key, seat in askers.items() if seat not in faults}
        self._answers.put(list(askers), decisions.answers(list(askers.values())))
        return asked

    def _end_trial(self, arena: int) -> None:
        is_whole = not self._batch.racing[arena]
        for seat in range(arena * self._cars, (arena + 1) * self._cars):
            self._following[seat] = self._keyed[seat] = self._watching[seat] = False
            self._runs.end(seat, is_whole)
