"""Grand prix: a race for each track and repeat, with points by position.

A field too large for one grid splits into even groups. Qualifying has compared them, so each
group's places follow those of the group ahead. Without it, the seeds are dealt to the groups in
turn, and their results are ranked as one race.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tournament_worker.base.seeds import derive_seed
from tournament_worker.competition.fixtures import Draw, Match, StageContext, by_lot, fixtures_of
from tournament_worker.competition.ranking import Score, points_scores, summed
from tournament_worker.competition.summary import CarSummary, HeatSummary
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


def _pooled(context: StageContext) -> bool:
    """Whether each race's groups are classified together. A stored output keeps its standings."""
    return _groups(context) > 1 and not _qualifies(context) and context.rules_version >= 4


def most_heats(context: StageContext) -> int:
    return len(context.tracks) * context.rules.repeats * _heats_per_race(context)


def schedule(context: StageContext) -> list[Match]:
    draws = context.all_draws()
    matches: list[Match] = []
    has_learner, lacks_a_grid = context.has_learner(context.field), False
    for level, draw in enumerate(draws):
        number, grid = level * _heats_per_race(context), list(context.field)
        if _qualifies(context):
            runs = _qualifying(context, number, draw)
            matches += [run._replace(round=level) for run in runs]
            if not all(run.done for run in runs):
                lacks_a_grid = True
                continue
            if has_learner and lacks_a_grid:  # Its races go in order, so none can be skipped.
                continue
            number, grid = number + len(runs), _grid(context, runs)
        races = _races(context, number, draw, grid, last=level == len(draws) - 1)
        matches += [race._replace(round=level, label=f"Race {level + 1}") for race in races]
    return matches


def _qualifying(context: StageContext, number: int, race: Draw) -> list[Match]:
    draw = Draw(race.track, derive_seed(race.seed, "qualifying"))
    fixtures = [
        context.fixture(number + place, 0, draw, (name,), closing=False, pairing=f"q{place + 1}")
        for place, name in enumerate(context.field)
    ]
    return [Match(run.names, (run,), context.raced([run]), label=QUALIFYING) for run in fixtures]


def _grid(context: StageContext, runs: Sequence[Match]) -> list[str]:
    """The starting order: by best lap, then by distance, with forfeits at the back."""
    cars = [context.results[run.fixtures[0].id].cars[0] for run in runs]
    keys = {
        car.name: (car.status == "forfeit", min(car.lap_times_s, default=math.inf), -car.credit)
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
        names, place = tuple(grid[start:end]), start
        if _pooled(context):
            names, place = tuple(grid[group::groups]), 0
        closing = last and group == 0
        fixture = context.fixture(number + group, 0, draw, names, closing=closing, pairing="races")
        if groups > 1:
            fixture = fixture._replace(group=f"group {group + 1} of {groups}")
        races.append(Match(names, (fixture,), context.raced([fixture]), place=place))
    return races


def positions(context: StageContext, match: Match) -> dict[str, int]:
    """The place in the whole race of each car of one group, in slot order."""
    places = _places(context, match)
    return {name: match.place + places[name][0] for name in match.names if name in places}


def classified(context: StageContext, match: Match) -> list[HeatSummary]:
    """A group's heat, once it is raced, with each car's place in the whole race."""
    heats = context.heats(match.fixtures)
    if match.label == QUALIFYING or _groups(context) == 1 or context.rules_version < 4:
        return heats  # A stored output keeps its standings.
    places = positions(context, match)
    return [
        replace(heat, cars=tuple(replace(car, position=places[car.name]) for car in heat.cars))
        for heat in heats
    ]


def match_points(context: StageContext, match: Match) -> dict[str, float]:
    if not (places := _places(context, match)):
        return {}
    table, won = context.rules.points or POINTS, {}
    for car in (car for heat in context.heats(match.fixtures) for car in heat.cars):
        position, level = places[car.name]
        won[car.name] = points_won(car, table, match.place + position, level)
    return won


def score(context: StageContext, matches: Sequence[Match]) -> dict[str, Score]:
    return points_scores(summed(context.field, (match_points(context, m) for m in matches)))


def _places(context: StageContext, match: Match) -> Mapping[str, tuple[int, int]]:
    """Of the cars that a group is classified among so far: the position, and how many share it."""
    if match.label == QUALIFYING:
        return {}
    if not _pooled(context):
        cars = [car for heat in context.heats(match.fixtures) for car in heat.cars]
        return _with_shares({car.name: car.position for car in cars})
    if match.round not in context.classifications:
        (own,), number = match.fixtures, match.round * _heats_per_race(context)
        groups = _races(context, number, Draw(own.track, own.seed), list(context.field), last=False)
        cars = [car for heat in context.heats(fixtures_of(groups)) for car in heat.cars]
        merits = sorted(map(_merit, cars))
        by_merit = {car.name: 1 + bisect_left(merits, _merit(car)) for car in cars}
        context.classifications[match.round] = _with_shares(by_merit)
    return context.classifications[match.round]


def _with_shares(positions: Mapping[str, int]) -> dict[str, tuple[int, int]]:
    shares = Counter(positions.values())
    return {name: (position, shares[position]) for name, position in positions.items()}


def _merit(car: CarSummary) -> tuple[float, ...]:
    """As within a heat: finishers by time, the others by distance, then forfeits."""
    if car.total_time_s is not None:
        return 0, car.total_time_s
    return (1, -car.credit) if car.status == "dnf" else (2,)
