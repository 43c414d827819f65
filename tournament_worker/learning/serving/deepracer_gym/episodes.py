"""Episodes as in DeepRacer's training: each starts further on, and may run the other way."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tournament_worker.base.arrays import Table
from tournament_worker.base.seeds import derive_seed
from tournament_worker.learning.config import EnvConfig, changed
from tournament_worker.learning.practice import Practice
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.penalties import OBSTACLE_NEAR_M
from tournament_worker.race.race_track import race_track
from tournament_worker.race.steps import Status
from tournament_worker.race.traffic import lay_out
from tournament_worker.spec.conditions import LIMITS, Conditions
from tournament_worker.track.projection import gap_m, width_at

_ONLY_CAR = np.zeros(1, np.int64)


@dataclasses.dataclass(frozen=True)
class Schedule:
    first: EnvConfig
    advance: float
    """How far the start moves for each episode, as a fraction of the lap."""
    alternates: bool

    def config(self, episode: int) -> EnvConfig:
        order, race = self.first.order, self.first.order.race
        changes = {
            "start_offset": round(race.start_offset + episode * self.advance, 9) % 1,
            "reverse": race.reverse ^ (self.alternates and episode % 2 == 1),
        }
        order = order.model_copy(update={"race": race.model_copy(update=changes)})
        return dataclasses.replace(self.first, order=order)


class Episodes:
    """One client's. Each depends only on the seed and its own number, not on those before it."""

    def __init__(self, schedule: Schedule, seed: int) -> None:
        self._schedule, self._seed = schedule, seed
        self.begun = 0
        self._practice = self._begin()
        self.status, self.is_over = Status.PREPARE, False

    @property
    def is_untouched(self) -> bool:
        return self.begun == 1 and self.status == Status.PREPARE

    def step(self, action: ArrayLike) -> None:
        """The step after an episode's last starts the next, whatever its action."""
        if self.is_over:
            self._practice.close()
            self._practice = self._begin()
        else:
            self._practice.step(action)
        row = self._practice.rows[0]
        self.status, self.is_over = Status(row["status"]), bool(row["done"])

    def cut_short(self) -> None:
        self.status, self.is_over = Status.TIME_UP, True

    def observation(self) -> dict[str, Table]:
        """By the metadata's names of the sensors. Pictures have their channels first."""
        return {name: rows[0] for name, rows in self._practice.observe_by_source().items()}

    def reward_params(self) -> dict[str, Any]:
        return dict(self._practice.batch.observe("state", _ONLY_CAR, _ONLY_CAR).params(0))

    def close(self) -> None:
        self._practice.close()

    def _begin(self) -> Practice:
        """A batch has one start line and one direction, so each episode gets its own."""
        config, seed = self._schedule.config(self.begun), derive_seed(self._seed, self.begun)
        practice = Practice(config)
        practice.begin(0, seed, _in_the_free_lane(config.order, seed))
        self.begun += 1
        return practice


def _in_the_free_lane(order: HeatOrder, seed: int) -> Conditions:
    """A moving start may fall beside an obstacle or a bot, with no room to steer round it."""
    track = race_track(order)
    start_m = order.race.start_offset * track.length_m
    traffic = lay_out(track, order.race, order.vehicle.body, cars=1, seed=seed, trial=0)
    gaps_m = np.abs([gap_m(track.ribbon, start_m, along_m) for along_m in traffic["along_m"]])
    if gaps_m.min(initial=np.inf) >= OBSTACLE_NEAR_M:
        return order.conditions
    left_m = -traffic["across"][gaps_m.argmin()] * width_at(track.ribbon, start_m) / 2
    start = {"start_across_m": float(np.clip(left_m, *LIMITS["start_across_m"]))}
    return changed(order.conditions, start, "the start")
