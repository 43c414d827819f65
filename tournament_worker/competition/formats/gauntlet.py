"""Gauntlet: one challenger meets each of the others."""

from collections.abc import Sequence

from tournament_worker.base.errors import InputError
from tournament_worker.competition.duel import duel, match_points, most_heats_per_duel
from tournament_worker.competition.fixtures import Match, StageContext, fixtures_of
from tournament_worker.competition.ranking import Score, points_scores
from tournament_worker.competition.tally import tally

SCORE = "margin"


def most_heats(context: StageContext) -> int:
    rules = context.rules
    if rules.challenger is None and context.index == 0 and not rules.seeding:
        raise InputError(
            "a gauntlet needs a challenger; name the entrant who races all the others, "
            f"as in `challenger: {min(context.field)}`"
        )
    return (len(context.field) - 1) * most_heats_per_duel(context)


def _challenger(context: StageContext) -> str:
    return context.rules.challenger or context.field[0]


def schedule(context: StageContext) -> list[Match]:
    challenger = _challenger(context)
    opponents = [name for name in reversed(context.field) if name != challenger]
    return [
        duel(context, number, challenger, name, closing=name == opponents[-1])
        for number, name in enumerate(opponents)
    ]


def score(context: StageContext, matches: Sequence[Match]) -> dict[str, Score]:
    """Points won less points conceded, against the challenger: who beat it ranks above it.

    Tie-breaks are margins too, so that the challenger's heats with others do not decide a pairing.
    """
    challenger, margins = _challenger(context), dict.fromkeys(context.field, 0.0)
    against = {challenger: tally(context.heats(fixtures_of(matches)))[challenger]}
    for match in matches:
        _, opponent = match.names
        against[opponent] = tally(context.heats(match.fixtures))[challenger]
        if points := match_points(context, match):
            margins[opponent] = points[opponent] - points[challenger]
    return {
        name: own._replace(against=against[name]) for name, own in points_scores(margins).items()
    }
