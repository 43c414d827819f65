"""Puts entrants in order: by their format's score, then by the tie-breaks, last by lot."""

import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from tournament_worker.competition.fixtures import StageContext, by_lot
from tournament_worker.competition.rows import Placing, TrialPoints
from tournament_worker.competition.tally import Tally, exact

Key = tuple[float, ...]


class Score(NamedTuple):
    key: Key
    """Lower is better."""
    value: float | None
    """What the table shows."""
    against: Tally | None = None
    """If given, a tie-break counts the entrant's margin over this."""
    points: TrialPoints | None = None


def points_scores(points: Mapping[str, float]) -> dict[str, Score]:
    return {name: Score((-exact(value),), exact(value)) for name, value in points.items()}


def summed(field: Sequence[str], awards: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Each entrant's points from several matches."""
    won: dict[str, list[float]] = {name: [] for name in field}
    for name, points in (pair for award in awards for pair in award.items()):
        won[name].append(points)
    return {name: math.fsum(points) for name, points in won.items()}


class Split(NamedTuple):
    """A rule that set apart some entrants who were level until then."""

    rule: str
    keys: dict[str, Key]
    """By entrant."""


@dataclass(frozen=True)
class Ranking:
    context: StageContext
    scores: Mapping[str, Score]
    tallies: Mapping[str, Tally]
    last: frozenset[str] = frozenset()
    """These follow all the others, whatever their scores."""

    def placings(self) -> list[Placing]:
        return list(self._placings)

    @cached_property
    def _placings(self) -> list[Placing]:
        placings: list[Placing] = []
        for level, rule, _ in self._groups:
            shared = len(placings) + 1
            reasons = ["lot"] * (len(level) - 1) + [None if rule == "score" else rule]
            drawn = by_lot(self.context.seed, level) if level[1:] else level
            for name, reason in zip(drawn, reasons, strict=True):
                score = self.scores[name]
                placings.append(Placing(name, shared, score.value, reason, score.points))
        return placings

    def tie_breaks(self) -> dict[str, tuple[Split, ...]]:
        """Those that had a say in each entrant's place, in the order in which they applied."""
        return {name: splits for level, _, splits in self._groups for name in level}

    def split_by(self, rule: str, level: Sequence[str]) -> Split:
        rivals = frozenset(level)
        return Split(rule, {name: self._key(rule, name, rivals) for name in level})

    @cached_property
    def _groups(self) -> list[tuple[list[str], str, tuple[Split, ...]]]:
        rules = ["score", *self.context.tie_breaks]
        return list(self._split(list(self.scores), rules, "score", ()))

    def _split(
        self, level: list[str], rules: Sequence[str], outer: str, splits: tuple[Split, ...]
    ) -> Iterator[tuple[list[str], str, tuple[Split, ...]]]:
        """Groups that stay level, each with the rule that sets it apart from the next."""
        if len(level) == 1 or not rules:
            yield level, outer, splits
            return
        rule, keys = split = self.split_by(rules[0], level)
        groups = [list(g) for _, g in groupby(sorted(level, key=keys.__getitem__), keys.get)]
        if len(groups) > 1 and rule != "score":
            splits = (*splits, split)
        for group in groups:
            yield from self._split(group, rules[1:], outer if group is groups[-1] else rule, splits)

    def _key(self, rule: str, name: str, level: Container[str]) -> Key:
        scores = self.scores
        if rule == "score":
            return (name in self.last, *scores[name].key)
        if rule == "opponents":
            rivals = self.tallies[name].lead_over  # With `sum_points`, some may be out by now.
            return _mean_key([scores[rival].key for rival in rivals if rival in scores])
        own, against = _TIE_BREAKS[rule](self.tallies[name], level), scores[name].against
        return own if against is None else _margin(own, _TIE_BREAKS[rule](against, level))


def _margin(own: Key, other: Key) -> Key:
    """The difference of two keys. Two infinite times, of cars that set none, differ by 0."""
    return tuple(0.0 if a == b else exact(a - b) for a, b in zip(own, other, strict=True))


def _mean_key(keys: Sequence[Key]) -> Key:
    return (exact(math.fsum(key[0] for key in keys) / len(keys)) if keys else math.inf,)


def _lead_over(own: Tally, level: Container[str]) -> int:
    return sum(lead for rival, lead in own.lead_over.items() if rival in level)


_TIE_BREAKS: dict[str, Callable[[Tally, Container[str]], Key]] = {
    "time": lambda own, level: own.aggregate_time,
    "head_to_head": lambda own, level: (-_lead_over(own, level),),
    "wins": lambda own, level: (-own.wins,),
    "best_lap": lambda own, level: (own.best_lap_s or math.inf,),
    "laps": lambda own, level: (-sum(len(run.counted_laps_s) for run in own.runs),),
    "incidents": lambda own, level: (own.incidents / (len(own.runs) or 1),),
}
