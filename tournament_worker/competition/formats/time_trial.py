"""Time trial: everyone runs alone, on the same seeds."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from tournament_worker.base.errors import InputError
from tournament_worker.competition.fixtures import Match, StageContext
from tournament_worker.competition.ranking import Score
from tournament_worker.competition.roboracer import trial_points
from tournament_worker.competition.summary import CarSummary
from tournament_worker.competition.tally import exact
from tournament_worker.spec.stages import Stage

SCORE = "time_s"


def most_heats(context: StageContext) -> int:
    rules, laps = context.rules, context.race.laps
    if rules.rank_by == "consecutive_laps" and rules.consecutive_laps > laps:
        raise InputError(
            f"consecutive_laps is {rules.consecutive_laps}, but race.laps is {laps}; "
            "lower the one or raise the other"
        )
    return len(context.field) * len(context.tracks) * rules.repeats


def schedule(context: StageContext) -> list[Match]:
    matches = []
    for number, name in enumerate(reversed(context.field)):  # The top seed runs last.
        fixtures = tuple(
            context.fixture(number, heat, draw, (name,), closing=name == context.field[0])
            for heat, draw in enumerate(context.all_draws())
        )
        matches.append(Match((name,), fixtures, context.raced(fixtures)))
    return matches


def match_points(context: StageContext, match: Match) -> dict[str, float]:
    return {}


def score(context: StageContext, matches: Sequence[Match]) -> dict[str, Score]:
    if context.rules.rank_by != "roboracer":
        return {match.names[0]: _score(context, match) for match in matches}
    won = trial_points({match.names[0]: _runs_by_track(context, match) for match in matches})
    return {name: Score((-own.total,), float(own.total), points=own) for name, own in won.items()}


def _runs_by_track(context: StageContext, match: Match) -> list[list[CarSummary]]:
    runs: dict[str, list[CarSummary]] = defaultdict(list)
    for fixture in match.fixtures:
        runs[fixture.track] += [heat.cars[0] for heat in context.heats([fixture])]
    return list(runs.values())


def _score(context: StageContext, match: Match) -> Score:
    """Total time counts every run; the lap rules count the best run on each track."""
    times_s = defaultdict(list)
    for fixture in match.fixtures:
        heat = context.results.get(fixture.id)
        group = fixture.id if context.rules.rank_by == "total_time" else fixture.track
        times_s[group].append(run_time_s(context.rules, heat.cars[0]) if heat else math.inf)
    counted = [min(times) for times in times_s.values()]
    missing = counted.count(math.inf)
    total_s = exact(math.fsum(time_s for time_s in counted if time_s < math.inf))
    return Score((missing, total_s), None if missing else total_s)


def run_keys(rules: Stage, cars: Sequence[CarSummary]) -> list[tuple[float, ...]]:
    """Compare one run of each entrant. Lower is better."""
    if rules.rank_by == "roboracer":
        won = trial_points({car.name: [[car]] for car in cars})
        merits: list[tuple[float, ...]] = [(-own.total, -own.laps) for own in won.values()]
    else:
        merits = [(run_time_s(rules, car),) for car in cars]
    return [
        (*merit, car.status == "forfeit", -car.completion)
        for merit, car in zip(merits, cars, strict=True)
    ]


def run_time_s(rules: Stage, car: CarSummary) -> float:
    """What one run counts for, or infinity if it set no time."""
    if car.status == "forfeit":
        return math.inf
    if rules.rank_by == "total_time":
        return math.inf if car.total_time_s is None else car.total_time_s
    laps = 1 if rules.rank_by == "best_lap" else rules.consecutive_laps
    return min(
        (
            math.fsum(car.lap_times_s[first : first + laps])
            for start, end in pairwise((0, *car.lap_gaps, len(car.lap_times_s)))
            for first in range(start, end - laps + 1)
        ),
        default=math.inf,
    )
