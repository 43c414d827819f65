"""A heat as a run of trials: orders each in turn, and makes the record at the end."""

import math
from dataclasses import dataclass

from tournament_worker.race.batch import TrialResult
from tournament_worker.race.fingerprint import fingerprint
from tournament_worker.race.grid import park_poses
from tournament_worker.race.order import HeatOrder, TrialOrder
from tournament_worker.race.race_track import race_track
from tournament_worker.race.record import HeatRecord, TrialRecord
from tournament_worker.race.scoring import classify, find_incidents, score_car
from tournament_worker.race.steps import TrialSteps, digest
from tournament_worker.spec.conditions import DrawnConditions

SLOWEST_MPS = 0.25
_SPARE_S = 60.0
"""The default time limit lets a car this slow finish, with this much to spare."""


@dataclass(frozen=True)
class FinishedHeat:
    record: HeatRecord
    trials: list[TrialSteps]
    timed_out: bool = False
    """A policy missed its deadline. The result stands only if the heat ran alone."""
    repeated: int = 0
    """How many of its decisions were known from another step. It depends on what else was raced."""


class Heat:
    def __init__(self, order: HeatOrder) -> None:
        self.order = order
        self._track = race_track(order)
        continuous = order.race.continuous and self._track.closed
        self._laps = order.race.laps if continuous else 1
        self._trials = order.race.laps // self._laps
        self._results: list[TrialResult] = []

    def next_trial(self) -> TrialOrder | None:
        """The trial to run now, or None when the heat is over."""
        index = len(self._results)
        if index == self._trials or (index and len(self._forfeits()) == len(self.order.entrants)):
            return None
        return self.trial(index)

    def trial(self, index: int) -> TrialOrder:
        """The order for one trial, with its own draw of the conditions."""
        cars = len(self.order.entrants)
        slowest_mps = min(SLOWEST_MPS, (self.order.race.max_speed_mps or math.inf) / 2)
        default_limit_s = _SPARE_S + self._laps * self._track.length_m / slowest_mps
        return TrialOrder(
            heat=self.order,
            index=index,
            laps=self._laps,
            time_limit_s=self.order.race.time_limit_s or default_limit_s,
            conditions=self._conditions(index),
            park_poses=park_poses(self._track, self.order.race, self.order.vehicle.body, cars),
            forfeits=self._forfeits(),
        )

    def add(self, result: TrialResult) -> None:
        self._results.append(result)

    def finish(self, repeated: int = 0) -> FinishedHeat:
        steps = [result.steps for result in self._results]
        trials = [self._score(index, result) for index, result in enumerate(self._results)]
        incidents = tuple(
            incident
            for index, trial in enumerate(steps)
            for incident in find_incidents(self.order, index, trial)
        )
        timed_out = any(result.timed_out for result in self._results)
        reasons = [why for result in self._results for why in result.not_repeatable_because]
        reasons += ["an entrant missed its deadline"] * timed_out
        reasons += ["a car was moved from outside" for i in incidents if i.rule == "intervention"]
        record = HeatRecord(
            order=self.order,
            digest=digest(steps),
            sim_seconds=round(sum(trial.steps for trial in trials) * self.order.vehicle.step_s, 6),
            decisions=sum(car.steps for trial in trials for car in trial.cars),
            cars=tuple(classify(self.order, trials, self._track.length_m)),
            trials=tuple(trials),
            incidents=incidents,
            fingerprint=fingerprint(self.order.simulator),
            repeatable=not reasons,
            not_repeatable_because=tuple(dict.fromkeys(reasons)),
            warnings=tuple(warning for result in self._results for warning in result.warnings),
        )
        return FinishedHeat(record, steps, timed_out, repeated)

    def _conditions(self, index: int) -> DrawnConditions:
        order = self.order
        places = [order.race.grid_place(slot) for slot in range(len(order.entrants))]
        drawn = order.conditions.draw(order.seed, index, len(places))
        starts = {key: values for key, values in drawn if key.startswith("start_")}
        return drawn.model_copy(
            update={key: tuple(values[place] for place in places) for key, values in starts.items()}
        )

    def _forfeits(self) -> dict[int, str]:
        if self._results:
            return self._results[-1].forfeits
        entrants = enumerate(self.order.entrants)
        return {slot: entrant.unloadable for slot, entrant in entrants if entrant.unloadable}

    def _score(self, index: int, result: TrialResult) -> TrialRecord:
        rows, lap_m = result.steps.cars, self._track.length_m
        cars, step_s = range(rows.shape[1]), self.order.vehicle.step_s
        timed = self.order.race.timed
        return TrialRecord(
            conditions=self._conditions(index),
            steps=len(rows) - 1,
            cars=tuple(
                score_car(
                    rows[:, slot], step_s, lap_m, self._laps, result.forfeits.get(slot), timed
                )
                for slot in cars
            ),
        )
