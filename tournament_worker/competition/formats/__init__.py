"""The formats, one a file. Each is a pure function of a stage's context and the results so far."""

from collections.abc import Sequence
from typing import Protocol

from tournament_worker.competition import duel
from tournament_worker.competition.fixtures import Match, StageContext
from tournament_worker.competition.formats import (
    gauntlet,
    grand_prix,
    knockout,
    round_robin,
    swiss,
    time_trial,
)
from tournament_worker.competition.ranking import Score
from tournament_worker.spec.stages import FormatName


class Format(Protocol):
    SCORE: str
    """What a score counts."""

    def most_heats(self, context: StageContext) -> int:
        """An upper bound that looks only at the field's size. Refuses an impossible stage."""

    def schedule(self, context: StageContext) -> list[Match]:
        """Every match known so far. The stage is over when all of them are done."""

    def score(self, context: StageContext, matches: Sequence[Match]) -> dict[str, Score]:
        """A score for each entrant of the field, from the heats that have finished."""


FORMATS: dict[FormatName, Format] = {
    "time_trial": time_trial,
    "round_robin": round_robin,
    "knockout": knockout,
    "swiss": swiss,
    "gauntlet": gauntlet,
    "grand_prix": grand_prix,
}


def score_name(context: StageContext) -> str:
    """What a stage's scores count."""
    return "points" if context.rules.rank_by == "roboracer" else FORMATS[context.format].SCORE


def match_points(context: StageContext, match: Match) -> dict[str, float]:
    """What each entrant has won in a match. A format that is not made of duels has its own."""
    return getattr(FORMATS[context.format], "match_points", duel.match_points)(context, match)
