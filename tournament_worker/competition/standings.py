"""The table of the whole tournament: those who went furthest first."""

from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from tournament_worker.competition.progress import Progress
from tournament_worker.competition.summary import HeatSummaries
from tournament_worker.competition.tally import tally


class Standing(NamedTuple):
    """`score` and `tie_break` belong to the entrant's last stage; the counts cover all stages."""

    rank: int
    name: str
    wins: int
    losses: int
    draws: int
    stage: int
    """From 1."""
    score: float | None
    tie_break: str | None
    heats: int
    finished: int
    forfeits: int
    incidents: int
    best_lap_s: float | None
    mean_time_s: float | None
    rating: float | None = None
    """Like all that follows, None until the tournament is complete, and for a lone entrant."""
    rating_low: float | None = None
    rating_high: float | None = None
    chance_better_than_next: float | None = None
    told_apart_from_next: bool | None = None


def standings(progress: Progress, results: HeatSummaries) -> list[Standing]:
    """`results` may hold heats that finished after `progress` was worked out."""
    table = _unrated(progress, results)
    ratings = progress.ratings
    if ratings is None:
        return table
    rated = []
    for row, below in zip_longest(table, table[1:]):
        value, low, high = ratings.of(row.name)
        rated.append(
            row._replace(
                rating=value,
                rating_low=low,
                rating_high=high,
                chance_better_than_next=below and ratings.chance_stronger(row.name, below.name),
                told_apart_from_next=below and ratings.told_apart(row.name, below.name),
            )
        )
    return rated


def _unrated(progress: Progress, results: HeatSummaries) -> list[Standing]:
    tallies = tally(results[fixture.id] for fixture in progress.fixtures if fixture.id in results)
    table: list[Standing] = []
    for stage in reversed(progress.stages):
        advanced = set(stage.advanced)
        shared: dict[int, int] = {}
        for placing in replace(stage, context=replace(stage.context, results=results)).placings():
            if placing.name in advanced:
                continue
            own = tallies[placing.name]
            finished = len(own.times_s)
            table.append(
                Standing(
                    rank=shared.setdefault(placing.rank, len(table) + 1),
                    name=placing.name,
                    wins=own.wins,
                    losses=own.losses,
                    draws=own.draws,
                    stage=stage.context.index + 1,
                    score=placing.score,
                    tie_break=placing.tie_break,
                    heats=len(own.runs),
                    finished=finished,
                    forfeits=own.forfeits,
                    incidents=own.incidents,
                    best_lap_s=own.best_lap_s,
                    mean_time_s=own.aggregate_time[1] if finished else None,
                )
            )
    return table
