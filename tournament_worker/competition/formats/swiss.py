"""Swiss: each round pairs entrants with like scores who have not met. Nobody gets two byes."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from tournament_worker.base.errors import InputError
from tournament_worker.competition.duel import duel, match_points, most_heats_per_duel
from tournament_worker.competition.fixtures import Match, StageContext
from tournament_worker.competition.formats import round_robin
from tournament_worker.competition.ranking import summed
from tournament_worker.competition.summary import HeatSummary
from tournament_worker.competition.tally import exact

SCORE, score = round_robin.SCORE, round_robin.score

Pair = tuple[int, int]
"""Indices of the field. In an odd field, the index past the last is the bye."""


def _rounds(context: StageContext) -> int:
    return context.rules.rounds or (len(context.field) - 1).bit_length()


def most_heats(context: StageContext) -> int:
    entrants = len(context.field)
    possible = entrants - 1 + entrants % 2
    if _rounds(context) > possible:
        raise InputError(
            f"rounds is {_rounds(context)}, but {entrants} entrants can race only {possible} "
            "without a rematch; lower it"
        )
    return _rounds(context) * (entrants // 2) * most_heats_per_duel(context)


def schedule(context: StageContext) -> list[Match]:
    field, rounds = context.field, _rounds(context)
    points = [0.0] * len(field)
    met: list[set[int]] = [set() for _ in range(len(field) + len(field) % 2)]
    # Free pairing can reach a dead end once everyone has met half of the field.
    timetable = round_robin.circle_rounds(len(field)) if rounds > len(met) // 2 else None
    matches: list[Match] = []
    raced: dict[str, HeatSummary] = {}
    for level in range(rounds):
        pairs = _closest_round(timetable, points) if timetable else _pair(points, met)
        pairs.sort(key=lambda pair: (max(pair) == len(field), -_points_of(pair, points)))
        current = []
        for place, (a, b) in enumerate(pairs):
            met[a].add(b)
            met[b].add(a)
            if max(a, b) == len(field):
                match = Match((field[min(a, b)],), (), done=True, decided_by="bye")
            else:
                number = level * (len(field) // 2) + place
                closing = level == rounds - 1 and place == 0
                match = duel(context, number, field[a], field[b], closing=closing)
            current.append(match._replace(round=level, place=place, label=f"Round {level + 1}"))
        matches += current
        if level == rounds - 1 or not all(match.done for match in current):
            break
        # Later rounds are left out, so that their results can never change a pairing.
        raced |= {one.id: context.results[one.id] for match in current for one in match.fixtures}
        so_far = replace(context, results=raced)
        won = summed(field, (match_points(so_far, match) for match in current))
        points = [exact(before + won[name]) for before, name in zip(points, field, strict=True)]
    return matches


def _points_of(pair: Pair, points: Sequence[float]) -> float:
    return sum(points[index] for index in pair if index < len(points))


def _pair(points: Sequence[float], met: Sequence[set[int]]) -> list[Pair]:
    """From the top down, the upper half of each score group meets its lower half."""
    waiting = sorted(range(len(points)), key=lambda index: -points[index])
    pairs: list[Pair] = []
    if len(points) % 2:
        resting = next(index for index in reversed(waiting) if len(points) not in met[index])
        waiting.remove(resting)
        pairs.append((resting, len(points)))
    while waiting:
        top = waiting.pop(0)
        level = bisect_right(waiting, -points[top], key=lambda index: -points[index])
        half = max(0, (level - 1) // 2)
        preferred = chain(range(half, level), reversed(range(half)), range(level, len(waiting)))
        rival = waiting.pop(next((at for at in preferred if waiting[at] not in met[top]), 0))
        if rival in met[top]:
            _exchange(pairs, top, rival, met)
        else:
            pairs.append((top, rival))
    return pairs


def _exchange(pairs: list[Pair], a: int, b: int, met: Sequence[set[int]]) -> None:
    """Pair two who have met everyone left by splitting the lowest pair that can take them.

    One exists: each of the two has yet to meet half of the field, all of them already paired, so
    some pair holds three of those chances.
    """
    place, x, y = next(
        (place, x, y)
        for place in reversed(range(len(pairs)))
        for x, y in (pairs[place], pairs[place][::-1])
        if x not in met[a] and y not in met[b]
    )
    pairs[place] = (x, a)
    pairs.append((y, b))


def _closest_round(timetable: list[list[Pair]], points: Sequence[float]) -> list[Pair]:
    """Take the unused round of a round robin whose opponents' scores are most alike."""
    scores = [*points, min(points)]
    closest = min(timetable, key=lambda pairs: sum((scores[a] - scores[b]) ** 2 for a, b in pairs))
    timetable.remove(closest)
    return closest
