"""Judges a policy as a race would: by its pace, with every penalty served."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm

from tournament_worker.base.seeds import derive_seed
from tournament_worker.learning.practice import Practice
from tournament_worker.learning.rewards import is_incident
from tournament_worker.race.steps import Status


class Score(NamedTuple):
    """Means over the episodes."""

    pace_mps: float
    incidents: float


def evaluate(model: BaseAlgorithm, practices: Sequence[Practice], seed: int) -> Score:
    """One episode in every arena, on the same seeds each time, with the most likely actions."""
    scores = [score for practice in practices for score in _race(model, practice, seed)]
    return Score(*np.mean(scores, axis=0).tolist())


def _race(model: BaseAlgorithm, practice: Practice, seed: int) -> list[Score]:
    arenas = range(practice.batch.size)
    for arena in arenas:
        practice.begin(arena, derive_seed(seed, "evaluation", arena))
    while not practice.rows["done"].all():
        practice.step(model.predict(practice.observe(), deterministic=True)[0])
    scores = []
    for arena in arenas:
        rows = practice.batch.result(arena).steps.cars[:, practice.config.slots[0]]
        last = int(rows["done"].argmax())
        # A car that retires gains nothing in the time that is left.
        finished = rows["status"][last] == Status.LAP_COMPLETE
        time_s = max(
            last * practice.batch.vehicle.step_s,
            0.0 if finished else practice.batch.race.time_limit_s or 0.0,
        )
        gained_m = rows["distance_m"][last] - rows["distance_m"][0]
        scores.append(Score(gained_m / time_s, is_incident(rows[: last + 1]).sum()))
    return scores
