"""How much faster each entrant was than each other, seed by seed, less what it was given.

A place on the grid and a kinder opponent both save time on every seed, so no number of seeds would
reveal them as luck. They are taken off here.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats, Ints
from tournament_worker.competition.fixtures import Fixture, Match, StageContext, fixtures_of
from tournament_worker.competition.formats.time_trial import run_slowness
from tournament_worker.competition.slowness import slowness
from tournament_worker.competition.summary import CarSummary, HeatSummary
from tournament_worker.spec.stages import CARS_PER_HEAT

LUCK = 0.05
"""The most that luck is taken to change a run without incidents, as a standard deviation."""

GRID_PLACE_LAPS = 0.1
"""The most that one place on the grid is taken to be worth at each start, unless it is wide."""
_GRID_PLACE_GAPS = 2
"""On a wide grid, a place is taken to be worth this many times the distance to the next."""


class SeedGaps(NamedTuple):
    """One seed. Each matrix has a row and a column for each of `entrants`."""

    seed: int
    entrants: Ints
    gaps: Floats
    """How much faster the row was than the column: 0.01 is 1%."""
    earned: Floats
    """That, less the most that starting ahead can have given the row."""
    shown: Floats
    """In how many separate laps or resets the column showed that it was the slower, or else 1."""
    like_for_like: Floats
    """In how many pairings they met each other or the same opponent. 1 outside duels."""


def time_gaps(
    context: StageContext, matches: Sequence[Match], index: Mapping[str, int]
) -> Iterator[SeedGaps]:
    by_seed: dict[int, list[Fixture]] = defaultdict(list)
    for fixture in fixtures_of(matches):
        by_seed[fixture.seed].append(fixture)
    for fixtures in by_seed.values():
        yield _one_seed(context, fixtures, index)


def _one_seed(
    context: StageContext, fixtures: Sequence[Fixture], index: Mapping[str, int]
) -> SeedGaps:
    heats = context.heats(fixtures)
    placed = [(slot, car) for h in heats for slot, car in enumerate(h.cars) if car.name in index]
    cars = [car for _, car in placed]
    slots = np.array([context.race.grid_place(slot) for slot, _ in placed])
    entrants, rows = np.unique([index[car.name] for car in cars], return_inverse=True)
    runs = np.bincount(rows)
    if context.format == "time_trial":
        slow = np.array(run_slowness(context.rules, cars))
    else:
        slow = np.array(slowness(cars, [car.total_time_s for car in cars]))

    if CARS_PER_HEAT[context.format] == 2:
        gaps, like_for_like = _in_duels(rows, slow)
    else:
        gaps = _differences(np.bincount(rows, slow) / runs)
        like_for_like = np.broadcast_to(1.0, gaps.shape)
    earned = gaps.round(9, out=gaps)
    if np.ptp(places := np.bincount(rows, slots) / runs):
        ahead = _differences(places).clip(min=0)
        earned = gaps - ahead * max(map(_place_laps, heats)) / context.race.laps
    shown, (flawless, fewest) = _shown(cars, rows, slots, earned), _failures(cars, rows)
    if fewest.any():
        shown = np.maximum(shown, np.outer(flawless, fewest) * (earned > 0))
    return SeedGaps(fixtures[0].seed, entrants, gaps, earned, shown, like_for_like)


def _place_laps(heat: HeatSummary) -> float:
    return heat.starts * max(GRID_PLACE_LAPS, _GRID_PLACE_GAPS * heat.grid_gap_laps)


def _in_duels(rows: Ints, slow: Floats) -> tuple[Floats, Floats]:
    """Compare two by their heats with each other and with the opponents that they share.

    If there are none, compare their best heats, and take off what luck could explain.
    """
    size = int(rows.max()) + 1
    cells = rows * size + rows.reshape(-1, 2)[:, ::-1].ravel()
    heats = np.bincount(cells, minlength=size**2).reshape(size, size)
    against = np.bincount(cells, slow, size**2).reshape(size, size) / heats.clip(min=1)
    met = heats.clip(max=1).astype(float)
    totals, pairings = against @ met + against, met @ met + met

    best = np.full(size, math.inf)
    np.minimum.at(best, rows, slow)
    apart = _differences(best)
    gaps = (totals.T - totals) / pairings.clip(min=1)
    return np.where(pairings > 0, gaps, apart - apart.clip(-LUCK, LUCK)), pairings


def _shown(cars: Sequence[CarSummary], rows: Ints, slots: Ints, gaps: Floats) -> Floats:
    """A mishap spoils a lap, not a run. So laps count if even the best shows half of the gap.

    Heats from one slot repeat each other, and an incident may recur in every lap of a seed.
    """
    best = np.full(len(gaps), 1e9)
    clean = np.zeros((len(gaps), int(slots.max()) + 1))
    for car, row, slot in zip(cars, rows.tolist(), slots.tolist(), strict=True):
        if laps_s := car.counted_laps_s:
            best[row] = min(best[row], *laps_s)
            if len(laps_s) > 1 and not car.incidents:
                clean[row, slot] = len(laps_s)
    if not clean.any():
        return (gaps > 0).astype(float)
    in_every_lap = _differences(np.log(best)) >= gaps / 2
    return np.where(in_every_lap, clean.sum(axis=1).clip(min=1), 1) * (gaps > 0)


def _failures(cars: Sequence[CarSummary], rows: Ints) -> tuple[Floats, Floats]:
    """Each reset counts if the column never got round, and the row always did without one.

    Returns 1 for each such row, and the resets of each such column.
    """
    flawless, fewest = np.ones(int(rows.max()) + 1), np.full(int(rows.max()) + 1, math.inf)
    np.minimum.at(flawless, rows, [car.status == "finished" and not car.resets for car in cars])
    np.minimum.at(fewest, rows, [car.resets * (car.spent and not car.lap_times_s) for car in cars])
    return flawless, fewest


def _differences(values: Floats) -> Floats:
    """The column's value less the row's."""
    return np.asarray(values - values[:, None])
