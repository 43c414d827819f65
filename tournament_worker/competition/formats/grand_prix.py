"""Grand prix: a race for each track and repeat, with points by position.

A field too large for one grid splits into even groups in grid order, and each group's places
follow those of the group ahead.
"""

import math
from collections.abc import Sequence

from tournament_worker.base.errors import InputError
from tournament_worker.base.seeds import derive_seed
from tournament_worker.competition.fixtures import Draw, Match, Setting, by_lot
from tournament_worker.competition.ranking import Score, points_scores
from tournament_worker.competition.tally import points_won
from tournament_worker.spec.race import MAX_CARS

SCORE = "points"
QUALIFYING = "Qualifying"
POINTS = (25.0, 18.0, 15.0, 12.0, 10.0, 8.0, 6.0, 4.0, 2.0, 1.0)


def _qualifies(setting: Setting) -> bool:
    rules = setting.rules
    return (
        setting.index == 0 and not rules.seeding if rules.qualifying is None else rules.qualifying
    )


def _groups(setting: Setting) -> int:
    return math.ceil(len(setting.field) / MAX_CARS)


def _heats_per_race(setting: Setting) -> int:
    return _qualifies(setting) * len(setting.field) + _groups(setting)


def check_groups(setting: Setting) -> None:
    """Cars on different grids never meet, so something must already have put them in order."""
    unseeded = len(setting.field) - len(setting.rules.seeding)
    if _groups(setting) > 1 and not _qualifies(setting) and setting.index == 0 and unseeded > 1:
        raise InputError(
            f"{len(setting.field)} cars need {_groups(setting)} grids, and the lot would decide "
            "who races for the first places; set qualifying: true, or name all of them in seeding"
        )


def most_heats(setting: Setting) -> int:
    return len(setting.tracks) * setting.rules.repeats * _heats_per_race(setting)


def schedule(setting: Setting) -> list[Match]:
    draws = setting.all_draws()
    matches: list[Match] = []
    for level, draw in enumerate(draws):
        number, grid = level * _heats_per_race(setting), list(setting.field)
        if _qualifies(setting):
            runs = _qualifying(setting, number, draw)
            matches += [run._replace(round=level) for run in runs]
            if not all(run.done for run in runs):
                continue
            number, grid = number + len(runs), _grid(setting, runs)
        races = _races(setting, number, draw, grid, last=level == len(draws) - 1)
        matches += [race._replace(round=level, label=f"Race {level + 1}") for race in races]
    return matches


def _qualifying(setting: Setting, number: int, race: Draw) -> list[Match]:
    draw = Draw(race.track, derive_seed(race.seed, "qualifying"))
    fixtures = [
        setting.fixture(number + place, 0, draw, (name,), closing=False)
        for place, name in enumerate(setting.field)
    ]
    return [Match(run.names, (run,), setting.raced([run]), label=QUALIFYING) for run in fixtures]


def _grid(setting: Setting, runs: Sequence[Match]) -> list[str]:
    """By best lap, then by distance, with forfeits at the back."""
    cars = [setting.results[run.fixtures[0].id].cars[0] for run in runs]
    keys = {
        car.name: (car.status == "forfeit", min(car.lap_times_s, default=math.inf), -car.completion)
        for car in cars
    }
    return sorted(by_lot(setting.seed, keys), key=keys.__getitem__)


def _races(
    setting: Setting, number: int, draw: Draw, grid: list[str], *, last: bool
) -> list[Match]:
    groups = _groups(setting)
    races = []
    for group in range(groups):
        start, end = (math.ceil(len(grid) * edge / groups) for edge in (group, group + 1))
        names = tuple(grid[start:end])
        fixture = setting.fixture(number + group, 0, draw, names, closing=last and group == 0)
        races.append(Match(names, (fixture,), setting.raced([fixture]), place=start))
    return races


def match_points(setting: Setting, match: Match) -> dict[str, float]:
    heats = [] if match.label == QUALIFYING else setting.heats(match.fixtures)
    table = setting.rules.points or POINTS
    return {
        car.name: points_won(heat, car, table, match.place) for heat in heats for car in heat.cars
    }


def score(setting: Setting, matches: Sequence[Match]) -> dict[str, Score]:
    won: dict[str, list[float]] = {name: [] for name in setting.field}
    for match in matches:
        for name, points in match_points(setting, match).items():
            won[name].append(points)
    return points_scores({name: math.fsum(points) for name, points in won.items()})
