"""Gauntlet: one challenger meets each of the others."""

from collections.abc import Sequence

from tournament_worker.base.errors import InputError
from tournament_worker.competition.duel import duel, match_points, most_heats_per_duel
from tournament_worker.competition.fixtures import Match, Setting, fixtures_of
from tournament_worker.competition.ranking import Score, points_scores
from tournament_worker.competition.tally import tally

SCORE = "margin"


def most_heats(setting: Setting) -> int:
    rules = setting.rules
    if rules.challenger is None and setting.index == 0 and not rules.seeding:
        raise InputError(
            "a gauntlet needs a challenger; name the entrant who races all the others, "
            f"as in `challenger: {min(setting.field)}`"
        )
    return (len(setting.field) - 1) * most_heats_per_duel(setting)


def _challenger(setting: Setting) -> str:
    return setting.rules.challenger or setting.field[0]


def schedule(setting: Setting) -> list[Match]:
    challenger = _challenger(setting)
    opponents = [name for name in reversed(setting.field) if name != challenger]
    return [
        duel(setting, number, challenger, name, closing=name == opponents[-1])
        for number, name in enumerate(opponents)
    ]


def score(setting: Setting, matches: Sequence[Match]) -> dict[str, Score]:
    """Points won less points conceded, against the challenger: who beat it ranks above it.

    Tie-breaks are margins too, so that the challenger's heats with others do not decide a pairing.
    """
    challenger, margins = _challenger(setting), dict.fromkeys(setting.field, 0.0)
    against = {challenger: tally(setting.heats(fixtures_of(matches)))[challenger]}
    for match in matches:
        _, opponent = match.names
        against[opponent] = tally(setting.heats(match.fixtures))[challenger]
        if points := match_points(setting, match):
            margins[opponent] = points[opponent] - points[challenger]
    return {
        name: own._replace(against=against[name]) for name, own in points_scores(margins).items()
    }
