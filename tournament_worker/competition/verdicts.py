"""How each pairing of a knockout ended, and what `until` found."""

from collections.abc import Sequence

from tournament_worker.competition.fixtures import Match, StageContext
from tournament_worker.competition.rows import Verdict
from tournament_worker.competition.tally import tally


def verdicts(
    context: StageContext, matches: Sequence[Match], order: Sequence[str]
) -> list[Verdict]:
    """A stage's verdicts. `order` is its standings."""
    tested = context.rules.until is not None
    if context.format != "time_trial":
        return [_of_a_duel(context, m) for m in matches if m.fixtures and (tested or m.winner)]
    by_name = {match.names[0]: match for match in matches}
    return [
        Verdict((m.better or order[0], *m.names), None, 2 * len(m.fixtures), None, None, m.better)
        for m in (by_name[name] for name in order[1:] if tested)
    ]


def _of_a_duel(context: StageContext, match: Match) -> Verdict:
    tallies = tally(context.heats(match.fixtures))
    return Verdict(
        names=match.names,
        round=match.label or None,
        heats=len(match.fixtures),
        winner=match.winner,
        decided_by=match.decided_by,
        better=match.better,
        heats_won=tuple(tallies[name].wins for name in match.names),
        games_won=match.games_won,
        learning=context.has_learner(match.names),
    )
