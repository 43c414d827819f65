"""Gauntlet: one challenger meets each of the others."""

from collections.abc import Sequence

from tournament_worker.competition.duel import duel, match_points, most_heats_per_duel
from tournament_worker.competition.fixtures import Match, Setting
from tournament_worker.competition.ranking import Score, points_scores
from tournament_worker.errors import InputError

SCORE = "margin"


def most_heats(setting: Setting) -> int:
    rules = setting.rules
    if rules.challenger is None and setting.index == 0 and not rules.seeding:
        raise InputError(
            "a gauntlet needs a challenger; name the entrant who races all the others, "
            f"as in `challenger: {min(setting.field)}`"
        )
    return (len(setting.field) - 1) * most_heats_per_duel(setting)


def schedule(setting: Setting) -> list[Match]:
    challenger = setting.rules.challenger or setting.field[0]
    opponents = [name for name in reversed(setting.field) if name != challenger]
    return [
        duel(setting, number, challenger, name, closing=name == opponents[-1])
        for number, name in enumerate(opponents)
    ]


def score(setting: Setting, matches: Sequence[Match]) -> dict[str, Score]:
    """Points won less points conceded, against the challenger: who beat it ranks above it."""
    margins = dict.fromkeys(setting.field, 0.0)
    for match in matches:
        challenger, opponent = match.names
        if points := match_points(setting, match):
            margins[opponent] = points[opponent] - points[challenger]
    return points_scores(margins)
