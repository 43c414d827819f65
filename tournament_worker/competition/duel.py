"""A pairing of two entrants. It races each seed from both sides, for as long as its rules ask."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tournament_worker.competition.fixtures import Fixture, Match, StageContext
from tournament_worker.competition.ranking import Ranking, points_scores
from tournament_worker.competition.rows import Placing
from tournament_worker.competition.sequential import SequentialTest
from tournament_worker.competition.slowness import slowness
from tournament_worker.competition.summary import CarSummary, HeatSummary
from tournament_worker.competition.tally import points_won, tally
from tournament_worker.competition.until import are_twins, is_better, readings
from tournament_worker.spec.stages import Until

WIN_AND_LOSS = (1.0, 0.0)


def heats_per_game(context: StageContext) -> int:
    """A game is `repeats` seeds on every track, from both sides, or with `single_heats` one."""
    return 1 if context.rules.single_heats else 2 * len(context.tracks) * context.rules.repeats


def counts_games(context: StageContext) -> bool:
    """Whether a pairing goes to whoever wins more games, which are not simply heats."""
    rules = context.rules
    is_series = rules.best_of > 1 and not rules.single_heats and rules.until is None
    return is_series and context.format == "knockout"


def most_heats_per_duel(context: StageContext) -> int:
    rules = context.rules
    if rules.until:
        return 2 * len(context.tracks) * rules.until.max_repeats
    return heats_per_game(context) * rules.best_of


def duel(context: StageContext, number: int, first: str, second: str, *, closing: bool) -> Match:
    """Schedule every heat that is sure to be needed, whatever the outstanding results."""
    pair = first, second
    sides = [pair, pair[::-1]]
    if context.rules.single_heats:  # The better seed has the front slot in the odd heats.
        sides.sort(key=lambda names: context.seeds[names[0]])
    fixtures: list[Fixture] = []

    def extend(heats: int) -> list[Fixture]:
        known = len(fixtures)
        for heat in range(known, heats):
            repeat, track = divmod(heat // 2, len(context.tracks))
            draw, names = context.draws(repeat)[track], sides[heat % 2]
            fixtures.append(context.fixture(number, heat, draw, names, closing=closing))
        return fixtures[known:]

    judge = _judge(context, first, second)
    while added := extend(judge.heats_needed()):
        if not context.raced(added):
            return Match(pair, tuple(fixtures), done=False)
        judge.add(added)
    better = None if judge.better is None else pair[judge.better]
    return Match(pair, tuple(fixtures), done=True, better=better)


def _judge(
    context: StageContext, first: str, second: str
) -> "_Series | _Sequence | _Until | _Untested":
    until = context.rules.until
    if until is None:
        return _Series(context, first, second)
    if context.has_learner((first, second)):
        return _Untested(most_heats_per_duel(context))
    if context.rules_version < 4:  # A stored output keeps its schedule.
        return _Sequence(context, first, until)
    return _Until(context, (first, second), until)


class _Series:
    """Decides a pairing by `best_of`: it ends when one entrant can no longer be caught."""

    better = None

    def __init__(self, context: StageContext, first: str, second: str) -> None:
        self._context = context
        self._names = first, second
        self._games = 0
        self._lead = 0

    def add(self, fixtures: Sequence[Fixture]) -> None:
        self._games += len(fixtures) // heats_per_game(self._context)
        if self._games < self._context.rules.best_of:
            self._lead += _lead_in_games(self._context, self._names, fixtures)

    def heats_needed(self) -> int:
        left = self._context.rules.best_of - self._games
        more = min(left, max(0, (left - abs(self._lead)) // 2 + 1))
        return (self._games + more) * heats_per_game(self._context)


class _Until:
    """Decides a pairing by `until`. It tests after whole repeats, so every track counts alike."""

    def __init__(self, context: StageContext, names: tuple[str, str], until: Until) -> None:
        self._context, self._names, self._until = context, names, until
        entrants, in_a_league = len(context.field), context.format in ("round_robin", "swiss")
        self._pairs = math.comb(entrants, 2) if in_a_league else entrants - 1
        self._readings = readings(until, context.rules.repeats, len(context.tracks), self._pairs)
        self._repeats = next(self._readings)
        self._fixtures: list[Fixture] = []
        self._seeds: list[tuple[float, int]] = []
        self.better: int | None = None

    def add(self, fixtures: Sequence[Fixture]) -> None:
        self._fixtures += fixtures
        heats, first = self._context.heats(fixtures), self._names[0]
        pairs = (heats[i : i + 2] for i in range(0, len(heats), 2))
        self._seeds += [(_pair_gap(first, pair), _pair_lead(first, pair)) for pair in pairs]
        gaps, leads = np.array(self._seeds).T
        for side, sign in enumerate((1, -1)):
            proven = is_better(sign * gaps, sign * leads, self._until, self._pairs)
            if proven and self._is_not_behind(self._names[side]):
                self.better = side
                return
        if not are_twins(gaps):
            self._repeats = next(self._readings, self._repeats)

    def heats_needed(self) -> int:
        return 2 * len(self._context.tracks) * self._repeats

    def _is_not_behind(self, name: str) -> bool:
        """A verdict never goes against the pairing's points and tie-breaks."""
        placings = _placings(self._context, self._fixtures)
        return any(placing.name == name and placing.rank == 1 for placing in placings)


class _Untested:
    """`until` with a learner. The test needs independent seeds, so every heat is raced instead."""

    better = None

    def __init__(self, heats: int) -> None:
        self._heats = heats

    def add(self, fixtures: Sequence[Fixture]) -> None:
        pass

    def heats_needed(self) -> int:
        return self._heats


class _Sequence:
    """`until` before version 4 of the rules: by who won each seed alone."""

    def __init__(self, context: StageContext, first: str, until: Until) -> None:
        self._context = context
        self._first = first
        self._most = until.max_repeats
        self._test = SequentialTest(until.confidence)
        self._samples = 0

    @property
    def better(self) -> int | None:
        return self._test.better

    def add(self, fixtures: Sequence[Fixture]) -> None:
        heats = self._context.heats(fixtures)
        self._test.add(_pair_lead(self._first, heats[i : i + 2]) for i in range(0, len(heats), 2))
        self._samples += len(heats) // 2

    def heats_needed(self) -> int:
        tracks = len(self._context.tracks)
        repeats = math.ceil((self._samples + self._test.fewest_more()) / tracks)
        return 2 * tracks * min(max(repeats, self._context.rules.repeats), self._most)


def _pair_lead(first: str, pair: Sequence[HeatSummary]) -> int:
    """1 if `first` won a side-swapped pair, -1 if it lost. Heats won count first, then time."""
    keys = {name: (-own.wins, own.aggregate_time) for name, own in tally(pair).items()}
    own = keys.pop(first)
    (rival,) = keys.values()
    return (own < rival) - (own > rival)


def _pair_gap(first: str, pair: Sequence[HeatSummary]) -> float:
    """How much faster `first` was over a side-swapped pair: 0.01 is 1%."""
    cars = [car for heat in pair for car in heat.cars]
    slow = zip(cars, slowness(cars, [car.total_time_s for car in cars]), strict=True)
    return math.fsum(-own if car.name == first else own for car, own in slow) / 2


def games_won(
    context: StageContext, names: Sequence[str], fixtures: Sequence[Fixture]
) -> tuple[int, ...]:
    """By each of `names`. An unfinished or a drawn game counts for nobody."""
    size = heats_per_game(context)
    games = (fixtures[start : start + size] for start in range(0, len(fixtures), size))
    results = (_placings(context, game) for game in games if context.raced(game))
    winners = [best.name for best, other in results if best.rank < other.rank]
    return tuple(map(winners.count, names))


def _lead_in_games(context: StageContext, names: Sequence[str], fixtures: Sequence[Fixture]) -> int:
    won, lost = games_won(context, names, fixtures)
    return won - lost


def pairing_ranking(context: StageContext, fixtures: Sequence[Fixture]) -> Ranking:
    heats = context.heats(fixtures)
    return Ranking(context, points_scores(_points(context, heats)), tally(heats))


def _placings(context: StageContext, fixtures: Sequence[Fixture]) -> list[Placing]:
    return pairing_ranking(context, fixtures).placings()


def decide(context: StageContext, match: Match) -> tuple[str, str]:
    """The winner of a finished pairing, and what decided it."""
    if match.better:
        return match.better, "test"
    if context.rules.best_of > 1 and (lead := _lead_in_games(context, match.names, match.fixtures)):
        return match.names[lead < 0], "games"
    best = _placings(context, match.fixtures)[0]
    return best.name, best.tie_break or "points"


def match_points(context: StageContext, match: Match) -> dict[str, float]:
    """A pairing is worth one game, however long `until` kept it racing.

    A bye wins every heat, but not for an entrant that would have forfeited them.
    """
    worth = heats_per_game(context)
    if len(match.names) == 1:
        won = 0 if match.names[0] in context.non_starters else worth
        return {match.names[0]: won * (context.rules.points or WIN_AND_LOSS)[0]}
    heats = context.heats(match.fixtures)
    scale = worth / max(worth, len(heats))
    return {name: points * scale for name, points in _points(context, heats).items()}


def _points(context: StageContext, heats: Sequence[HeatSummary]) -> dict[str, float]:
    won = defaultdict(list)
    for heat in heats:
        for car in heat.cars:
            won[car.name].append(_heat_points(heat, car, context.rules.points or WIN_AND_LOSS))
    return {name: math.fsum(points) for name, points in won.items()}


def _heat_points(heat: HeatSummary, car: CarSummary, table: Sequence[float]) -> float:
    drawn = heat.cars[0].position == heat.cars[1].position
    if drawn and len(table) == 3 and car.status != "forfeit":
        return table[2]
    return points_won(car, table[:2], car.position, 1 + drawn)
