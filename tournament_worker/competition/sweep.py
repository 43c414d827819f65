"""A sweep's episodes: solo runs on the same seeds for every entrant and bucket."""

import statistics
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from tournament_worker.base.errors import InputError
from tournament_worker.base.seeds import derive_seed
from tournament_worker.competition.fixtures import Fixture
from tournament_worker.competition.progress import MAX_HEATS
from tournament_worker.race.record import HeatRecord
from tournament_worker.spec.conditions import Conditions, Sampler
from tournament_worker.spec.sweep import Sweep
from tournament_worker.spec.tournament import Tournament

MEASURES = ("completion", "lap_time_s", "reward", "episode_steps", "incidents")


class Episode(NamedTuple):
    fixture: Fixture
    bucket: tuple[float, float]
    conditions: Conditions


class Outcome(NamedTuple):
    entrant: str
    bucket_min: float
    bucket_max: float
    value: float
    """The parameter as drawn."""
    track: str
    seed: int
    status: str
    reason: str | None
    completion: float
    lap_time_s: float | None
    """The mean of its completed laps."""
    reward: float | None
    """None if the reward function failed, or the entrant forfeited."""
    episode_steps: int
    incidents: int | None
    """None after a forfeit."""


class Spread(NamedTuple):
    mean: float | None
    sd: float | None


class Bucket(NamedTuple):
    """One entrant's outcomes in one bucket."""

    entrant: str
    low: float
    high: float
    episodes: int
    finished: int
    measures: dict[str, Spread]


def episodes(
    tournament: Tournament, sweep: Sweep, names: Sequence[str], learners: Container[str] = ()
) -> Iterator[Episode]:
    """Every episode of a sweep. With several tracks, the episodes use each in turn.

    One of the `learners` keeps its state through each bucket's episodes.
    """
    total = len(names) * len(sweep.buckets) * sweep.episodes
    if total > MAX_HEATS:
        raise InputError(
            f"this sweep has {total:,} episodes, and the limit is {MAX_HEATS:,}; "
            "use fewer episodes, or a larger step"
        )
    for index, bucket in enumerate(sweep.buckets):
        sampler = Sampler(uniform=bucket)
        conditions = tournament.conditions.model_copy(update={sweep.parameter: sampler})
        for entrant, name in enumerate(sorted(names)):
            for number in range(sweep.episodes):
                fixture = Fixture(
                    id=f"b{index + 1}-e{entrant + 1}-h{number + 1}",
                    stage=0,
                    track=tournament.track[number % len(tournament.track)],
                    seed=derive_seed(tournament.seed, "sweep", number),
                    names=(name,),
                    race=tournament.race,
                    final=False,
                    pairing=f"b{index + 1}-e{entrant + 1}" if name in learners else "",
                )
                yield Episode(fixture, bucket, conditions)


def outcome(sweep: Sweep, episode: Episode, record: HeatRecord) -> Outcome:
    (car,), (trial,) = record.cars, record.trials
    drawn = getattr(trial.conditions, sweep.parameter)
    forfeited = car.status == "forfeit"
    return Outcome(
        car.name,
        *episode.bucket,
        value=drawn[0] if isinstance(drawn, tuple) else drawn,
        track=record.order.track.name,
        seed=record.order.seed,
        status=car.status,
        reason=car.reason,
        completion=car.completion,
        lap_time_s=statistics.fmean(car.lap_times_s) if car.lap_times_s else None,
        # No video is made, so only a reward function gives warnings.
        reward=None if forfeited or record.warnings else trial.cars[0].reward,
        episode_steps=trial.cars[0].steps,
        incidents=None if forfeited else len(record.incidents),
    )


def buckets(outcomes: Iterable[Outcome]) -> list[Bucket]:
    groups = defaultdict(list)
    for each in outcomes:
        groups[each.entrant, each.bucket_min, each.bucket_max].append(each)
    return [
        Bucket(
            *key,
            episodes=len(group),
            finished=sum(each.status == "finished" for each in group),
            measures={name: _spread(getattr(each, name) for each in group) for name in MEASURES},
        )
        for key, group in sorted(groups.items())
    ]


def _spread(values: Iterable[float | None]) -> Spread:
    known = [float(value) for value in values if value is not None]
    return Spread(
        statistics.fmean(known) if known else None,
        statistics.stdev(known) if len(known) > 1 else None,
    )
