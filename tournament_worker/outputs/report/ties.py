"""A pairing as the pages show it: its score, who won, and the figure that decided."""

from dataclasses import dataclass, replace

from tournament_worker.competition.duel import match_points, pairing_ranking
from tournament_worker.competition.fixtures import Match, StageContext
from tournament_worker.competition.ranking import Ranking
from tournament_worker.competition.tally import Tally, tally
from tournament_worker.outputs.numerals import digits_apart, plural
from tournament_worker.outputs.report.figures import tie_break_figures
from tournament_worker.outputs.standings_words import on_what


@dataclass(frozen=True)
class Tie:
    """`page/bracket.js` draws it. Each tuple has an item for each side, or none at all."""

    names: tuple[str, ...]
    round: int
    place: int
    label: str
    done: bool
    scores: tuple[int, ...] = ()
    """Games won if those decide, or else heats won."""
    figures: tuple[str, ...] = ()
    """The aggregate time, or whatever else broke a tie."""
    winner: int | None = None
    """The side. None until the pairing is over, and for a draw."""
    remark: str = ""


def tie(context: StageContext, match: Match) -> Tie:
    blank = Tie(match.names, match.round, match.place, match.label, match.done)
    if match.decided_by == "bye":
        points = match_points(context, match)[match.names[0]]
        worth = f": {plural(points, 'point')}" * (context.format != "knockout")
        return replace(blank, winner=0, remark=f"Bye{worth}")
    heats = context.heats(match.fixtures)
    if not heats:
        return blank
    tallies = tally(heats)
    sides = [tallies[name] for name in match.names]
    won = tuple(side.wins for side in sides)
    so_far = replace(blank, scores=match.games_won or won, figures=_times(sides))
    unit = f"In games; heats {_scoreline(won)}" * bool(match.games_won)
    if not match.done:
        raced = f"Undecided after {plural(len(heats), 'heat')}"
        return replace(so_far, remark=". ".join(filter(None, (raced, unit))))
    decided = _decided(context, match, so_far)
    return replace(decided, remark=". ".join(filter(None, (decided.remark, unit))))


def _decided(context: StageContext, match: Match, drawn: Tie) -> Tie:
    ranking = pairing_ranking(context, match.fixtures)
    points = [ranking.scores[name].value or 0 for name in match.names]
    after = f"after {plural(len(match.fixtures), 'heat')}"
    if match.better:
        side = match.names.index(match.better)
        on_time = " on time" * (drawn.scores[side] <= drawn.scores[1 - side])
        return replace(drawn, winner=side, remark=f"Decided{on_time} {after}")
    is_tested = bool(context.rules.until) and not context.has_learner(match.names)
    if match.winner is None and points[0] == points[1]:
        return replace(drawn, remark=f"Not separated {after}" if is_tested else "Drawn")
    side = match.names.index(match.winner) if match.winner else int(points[1] > points[0])
    rule, figures = match.decided_by or "points", drawn.figures
    remarks = [f"Not separated {after}"] * is_tested
    if rule not in ("points", "games"):
        remarks.append(f"Won {on_what(rule)}")
        figures = _tie_break(ranking, rule, match.names, figures)
    elif drawn.scores[side] <= drawn.scores[1 - side]:
        won = f", {_scoreline(points)}" if points[side] > points[1 - side] else " as raced"
        remarks.append(f"Won on points{' over all heats' * bool(match.games_won)}{won}")
    return replace(drawn, winner=side, figures=figures, remark=". ".join(remarks))


def _times(sides: list[Tally]) -> tuple[str, ...]:
    totals_s = [sum(side.times_s) for side in sides]
    digits = digits_apart([round(total_s, 6) for total_s in totals_s], 3)

    def text(side: Tally, total_s: float) -> str:
        finished, heats = len(side.times_s), len(side.runs)
        share = f"finished {finished} of {heats}" * (finished < heats)
        return ", ".join(filter(None, (share, f"{total_s:.{digits}f} s" * bool(finished))))

    return tuple(map(text, sides, totals_s))


def _tie_break(
    ranking: Ranking, rule: str, names: tuple[str, ...], times: tuple[str, ...]
) -> tuple[str, ...]:
    """Add the deciding figure to each side's time, unless that shows it already.

    `rule` decided when the pairing was raced. Rescoring may since have changed the stage's rules.
    """
    if rule == "lot" or (rule == "time" and times[0] != times[1]):
        return times
    more = dict(tie_break_figures(ranking.split_by(rule, names), ranking))
    sides = zip(names, times, strict=True)
    return tuple(", ".join(filter(None, (time, more.get(name)))) for name, time in sides)


def _scoreline(scores: tuple[int, ...] | list[float]) -> str:
    return "\u2013".join(f"{score:.4g}" for score in scores)
