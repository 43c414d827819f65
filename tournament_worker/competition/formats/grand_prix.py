"""Grand prix: a race for each track and repeat, with points by position.

A field too large for one grid splits into even groups in grid order, and each group's places
follow those of the group ahead.
"""

import math
from collections.abc import Sequence

from tournament_worker.base.errors import InputError
from tournament_worker.base.seeds import derive_seed
from tournament_worker.competition.fixtures import Draw, Match, StageContext, by_lot
from tournament_worker.competition.ranking import Score, points_scores, summed
from tournament_worker.competition.tally import points_won
from tournament_worker.spec.race import MAX_CARS

SCORE = "points"
QUALIFYING = "Qualifying"
POINTS = (25.0, 18.0, 15.0, 12.0, 10.0, 8.0, 6.0, 4.0, 2.0, 1.0)


def _qualifies(context: StageContext) -> bool:
    by_default = context.index == 0 and not context.rules.seeding
    return by_default if context.rules.qualifying is None else context.rules.qualifying


def _groups(context: StageContext) -> int:
    return math.ceil(len(context.field) / MAX_CARS)


def _heats_per_race(context: StageContext) -> int:
    return _qualifies(context) * len(context.field) + _groups(context)


def check_groups(context: StageContext) -> None:
    """Refuse a split grand prix with no order to split by: its groups never meet each other."""
    unseeded = len(context.field) - len(context.rules.seeding)
    if _groups(context) > 1 and not _qualifies(context) and context.index == 0 and unseeded > 1:
        raise InputError(
            f"{len(context.field)} cars need {_groups(context)} grids, and the lot would decide "
            "who races for the first places; set qualifying: true, or name all of them in seeding"
        )


def most_heats(context: StageContext) -> int:
    return len(context.tracks) * context.rules.repeats * _heats_per_race(context)


def schedule(context: StageContext) -> list[Match]:
    draws = context.all_draws()
    matches: list[Match] = []
    for level, draw in enumerate(draws):
        number, grid = level * _heats_per_race(context), list(context.field)
        if _qualifies(context):
            runs = _qualifying(context, number, draw)
            matches += [run._replace(round=level) for run in runs]
            if not all(run.done for run in runs):
                continue
            number, grid = number + len(runs), _grid(context, runs)
        races = _races(context, number, draw, grid, last=level == len(draws) - 1)
        matches += [race._replace(round=level, label=f"Race {level + 1}") for race in races]
    return matches


def _qualifying(context: StageContext, number: int, race: Draw) -> list[Match]:
    draw = Draw(race.track, derive_seed(race.seed, "qualifying"))
    fixtures = [
        context.fixture(number + place, 0, draw, (name,), closing=False)
        for place, name in enumerate(context.field)
    ]
    return [Match(run.names, (run,), context.raced([run]), label=QUALIFYING) for run in fixtures]


def _grid(context: StageContext, runs: Sequence[Match]) -> list[str]:
    """The starting order: by best lap, then by distance, with forfeits at the back."""
    cars = [context.results[run.fixtures[0].id].cars[0] for run in runs]
    keys = {
        car.name: (car.status == "forfeit", min(car.lap_times_s, default=math.inf), -car.completion)
        for car in cars
    }
    return sorted(by_lot(context.seed, keys), key=keys.__getitem__)


def _races(
    context: StageContext, number: int, draw: Draw, grid: list[str], *, last: bool
) -> list[Match]:
    groups = _groups(context)
    races = []
    for group in range(groups):
        start, end = (math.ceil(len(grid) * edge / groups) for edge in (group, group + 1))
        names = tuple(grid[start:end])
        fixture = context.fixture(number + group, 0, draw, names, closing=last and group == 0)
        races.append(Match(names, (fixture,), context.raced([fixture]), place=start))
    return races


def match_points(context: StageContext, match: Match) -> dict[str, float]:
    heats = [] if match.label == QUALIFYING else context.heats(match.fixtures)
    table = context.rules.points or POINTS
    return {
        car.name: points_won(heat, car, table, match.place) for heat in heats for car in heat.cars
    }


def score(context: StageContext, matches: Sequence[Match]) -> dict[str, Score]:
    return points_scores(summed(context.field, (match_points(context, m) for m in matches)))
