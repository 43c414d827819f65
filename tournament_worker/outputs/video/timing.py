"""The order of the cars, their laps and the gaps between them, at each row of one trial."""

import bisect

import numpy as np

from tournament_worker.base.arrays import Ints
from tournament_worker.race.record import HeatRecord, Outcome
from tournament_worker.race.scoring import is_spent, last_racing_row
from tournament_worker.race.steps import TrialSteps

_FINISHED, _RACING, _SPENT, _FORFEITED = range(4)
"""The referee's classes, best first. A car that stopped for another reason counts as racing."""


class Timing:
    def __init__(self, record: HeatRecord, trial: int, steps: TrialSteps) -> None:
        self._race, self._step_s = record.order.race, record.order.vehicle.step_s
        self._trial, self.results = trial, record.trials[trial].cars
        self.last_rows: Ints = np.array([last_racing_row(rows) for rows in steps.cars.T])
        frozen = np.minimum(np.arange(len(steps.cars))[:, None], self.last_rows)
        self.cars = np.take_along_axis(steps.cars, frozen, axis=0)
        """By row and slot, as logged. A car that has ended its trial keeps its last row."""
        self._furthest_m: list[list[float]] = np.maximum.accumulate(
            self.cars["distance_m"]
        ).T.tolist()
        self.positions = self._positions(record)
        """By row and slot, from 1. Equals share one."""

    def outcome(self, row: int, slot: int) -> Outcome | None:
        """None while the car races."""
        return self.results[slot].status if row >= self.last_rows[slot] else None

    def order(self, row: int) -> list[int]:
        """The slots, from the leader back."""
        return list(self.positions[row].argsort(kind="stable").tolist())

    def lap(self, row: int, slot: int) -> str:
        """Such as `2/3`. A heat of several trials has one for each lap."""
        lap = self._trial + int(self.cars["lap"][row, slot]) + 1
        return str(lap) if self._race.timed else f"{lap}/{self._race.laps}"

    def gap_s(self, row: int, slot: int, ahead: int) -> float:
        """How long ago the car `ahead` passed the place of this one. At the end, their margin."""
        if self.outcome(row, slot) == self.outcome(row, ahead) == "finished":
            return self.results[slot].time_s - self.results[ahead].time_s
        here_m, furthest_m = float(self.cars["distance_m"][row, slot]), self._furthest_m[ahead]
        passed: float = (after := min(bisect.bisect_left(furthest_m, here_m), row))
        if after and here_m < furthest_m[after]:
            passed -= (furthest_m[after] - here_m) / (furthest_m[after] - furthest_m[after - 1])
        return (row - passed) * self._step_s

    def _positions(self, record: HeatRecord) -> Ints:
        merit, classes = self.cars["distance_m"].copy(), np.full(self.cars.shape, _RACING)
        for slot, car in enumerate(self.results):
            spent = is_spent(self._race, [record.trials[self._trial]], slot)
            ends = {
                "finished": (_FINISHED, -car.time_s),
                "dnf": (_SPENT if spent else _RACING, car.distance_m),
                "forfeit": (_FORFEITED, 0.0),
            }
            ended = np.s_[self.last_rows[slot] :, slot]
            classes[ended], merit[ended] = ends[car.status]
        own, others = np.s_[:, :, None], np.s_[:, None, :]
        ahead = (classes[others] == classes[own]) & (merit[others] > merit[own])
        return np.asarray(1 + (ahead | (classes[others] < classes[own])).sum(axis=2))


def clock(seconds: float, decimals: int) -> str:
    """Such as `1:05.20`."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    return f"{minutes:.0f}:{rest:0{decimals + 3}.{decimals}f}"
