"""RoboRacer's time trial: a point for each team beaten on best lap, and another on clean laps."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence

from tournament_worker.competition.rows import TrialPoints
from tournament_worker.competition.summary import CarSummary
from tournament_worker.competition.tally import exact


def trial_points(runs: Mapping[str, Sequence[Sequence[CarSummary]]]) -> dict[str, TrialPoints]:
    """Score each entrant's runs, given by track. Its bests on each track add up."""
    best_laps = {name: [_best_lap_s(cars) for cars in tracks] for name, tracks in runs.items()}
    pace = {
        name: (-laps.count(math.inf), -exact(math.fsum(lap for lap in laps if lap < math.inf)))
        for name, laps in best_laps.items()
    }
    clean_laps = {
        name: sum(max((car.clean_laps for car in cars), default=0) for cars in tracks)
        for name, tracks in runs.items()
    }
    paces, streaks = sorted(pace.values()), sorted(clean_laps.values())
    return {
        name: TrialPoints(
            best_lap_s=None if pace[name][0] else -pace[name][1],
            best_lap_points=bisect_left(paces, pace[name]),
            clean_laps=clean_laps[name],
            clean_laps_points=bisect_left(streaks, clean_laps[name]),
            laps=sum(len(car.counted_laps_s) for cars in tracks for car in cars),
        )
        for name, tracks in runs.items()
    }


def _best_lap_s(cars: Sequence[CarSummary]) -> float:
    return min((lap for car in cars for lap in car.counted_laps_s), default=math.inf)
