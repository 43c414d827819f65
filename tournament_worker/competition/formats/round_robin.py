"""Round robin: everyone meets everyone."""

import math
from collections.abc import Sequence

from tournament_worker.competition.duel import duel, match_points, most_heats_per_duel
from tournament_worker.competition.fixtures import Match, StageContext
from tournament_worker.competition.ranking import Score, points_scores, summed

SCORE = "points"


def most_heats(context: StageContext) -> int:
    return math.comb(len(context.field), 2) * most_heats_per_duel(context)


def schedule(context: StageContext) -> list[Match]:
    field = context.field
    pairs = [pair for pairs in circle_rounds(len(field)) for pair in pairs if pair[1] < len(field)]
    pairs.reverse()  # The top two seeds meet last.
    return [
        duel(context, number, field[a], field[b], closing=number == len(pairs) - 1)
        for number, (a, b) in enumerate(pairs)
    ]


def score(context: StageContext, matches: Sequence[Match]) -> dict[str, Score]:
    return points_scores(summed(context.field, (match_points(context, m) for m in matches)))


def circle_rounds(entrants: int) -> list[list[tuple[int, int]]]:
    """Rounds in which each index races once, lower index first. Index `entrants` is the bye."""
    size = entrants + entrants % 2
    rounds = []
    for turn in range(size - 1):
        circle = [0, *(1 + (turn + 1 + seat) % (size - 1) for seat in range(size - 1))]
        pairs = zip(circle[: size // 2], reversed(circle), strict=False)
        rounds.append([(min(pair), max(pair)) for pair in pairs])
    return rounds
