"""The table of the whole tournament: those who went furthest first."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count, zip_longest

from tournament_worker.competition.progress import Progress
from tournament_worker.competition.rows import Placing, Standing
from tournament_worker.competition.summary import HeatSummaries
from tournament_worker.competition.tally import Tally, tally
from tournament_worker.policies.entrant import Entrant


def standings(
    progress: Progress, results: HeatSummaries, entrants: Iterable[Entrant] = ()
) -> list[Standing]:
    """The table, with ratings once it is complete. `results` may be newer than `progress`."""
    sensors = {one.name: _sight(one, progress) for one in entrants if not one.unloadable}
    ratings, now = progress.ratings, progress.counting(results)
    placed, tallies = list(_placed(now)), _tallies(now)
    table = []
    for (rank, stage, placing), below in zip_longest(placed, [p.name for *_, p in placed[1:]]):
        name, own = placing.name, tallies[placing.name]
        rating = low = high = chance = apart = None
        if ratings and name in ratings:
            rating, low, high = ratings.of(name)
            if below in ratings:
                chance, apart = ratings.compare(name, below)
        finished = len(own.times_s)
        table.append(
            Standing(
                rank=rank,
                name=name,
                wins=own.wins,
                losses=own.losses,
                draws=own.draws,
                stage=stage,
                score=placing.score,
                tie_break=placing.tie_break,
                heats=len(own.runs),
                finished=finished,
                forfeits=own.forfeits,
                incidents=own.incidents,
                best_lap_s=own.best_lap_s,
                mean_time_s=own.aggregate_time[1] if finished else None,
                rating=rating,
                rating_low=low,
                rating_high=high,
                chance_better_than_next=chance,
                told_apart_from_next=apart,
                sensors=sensors.get(name),
            )
        )
    return table


def _sight(entrant: Entrant, progress: Progress) -> tuple[str, ...]:
    """A ROS node can subscribe to whatever the race allows, declared or not."""
    if entrant.kind != "ros":
        return entrant.sensors
    rules = [stage.context.race.sensors for stage in progress.stages]
    return ("any",) if None in rules else tuple(dict.fromkeys(s for r in rules for s in r or ()))


def _placed(progress: Progress) -> Iterator[tuple[int, int, Placing]]:
    """Each entrant's rank, the number of its last stage, and its place in that."""
    ranks = count(1)
    for stage in reversed(progress.stages):
        advanced = set(stage.advanced)
        shared: dict[int, int] = {}
        for placing in stage.placings():
            if placing.name not in advanced:
                yield shared.setdefault(placing.rank, next(ranks)), stage.context.index + 1, placing


def _tallies(progress: Progress) -> Mapping[str, Tally]:
    """Of all heats. A grand prix's qualifying counts here, though not towards its scores."""
    first, *later = progress.stages
    if not later and first.context.format != "grand_prix":
        return first.tallies
    return tally(heat for stage in progress.stages for heat in stage.heats_of(stage.matches))
