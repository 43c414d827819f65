"""The sentences under the standings, in the terminal and in the report: who won, and on what."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import TYPE_CHECKING

from tournament_worker.competition.rows import Standing, Verdict

if TYPE_CHECKING:
    from tournament_worker.outputs.result_types import Stage

DECIDERS = {
    "time": "aggregate time",
    "head_to_head": "head-to-head results",
    "wins": "heats won",
    "best_lap": "best lap",
    "laps": "most laps",
    "opponents": "opponents' scores",
    "incidents": "fewest incidents",
    "lot": "lot",
    "test": "the sequential test",
    "games": "games won",
}
"""What can decide a place or a pairing besides its score, in words."""

_MOST_LINES = 20
_MOST_NAMES = 6


def outcome(table: Sequence[Standing], stages: Sequence["Stage"], whole: bool = False) -> list[str]:
    """For a complete tournament. A lone entrant has won nothing. `whole` cuts no list short."""
    if len(table) < 2 or not stages:
        return []
    tests = [line for stage in stages if stage.confidence for line in _tests(stage)]
    parts = {
        "The report has every tie-break.": list(_tie_breaks(table, stages)),
        "The report has the verdict on each pairing.": tests,
        "Many are clearly better than the entrant above them.": list(_upsets(table)),
    }
    kept = (lines if whole else _at_most(lines, pointer) for pointer, lines in parts.items())
    return [_champion(table, stages[-1]), *chain.from_iterable(kept), *_walkovers(table)]


def lead(table: Sequence[Standing]) -> str | None:
    """Whether first is really ahead of second. None if they were not compared."""
    if len(table) < 2 or table[0].told_apart_from_next is None:
        return None
    first, second, chance = table[0].name, table[1].name, table[0].chance_better_than_next or 0
    if table[0].told_apart_from_next:
        if chance > 0.5:
            return f"{first} is clearly better than {second}: other seeds would agree."
        return f"{first} is placed ahead of {second}, but {second} is clearly the better overall."
    if table[0].rank == table[1].rank:
        return f"{first} and {second} are level: these heats cannot tell them apart."
    return f"{first} is ahead of {second}, but not for sure: other seeds could swap them."


def rounds_reached(stage: "Stage") -> dict[str, str]:
    """How far each entrant got in a knockout. Its score would count a bye as a round won."""
    reached = dict.fromkeys((row.name for row in stage.standings), "Still in")
    for verdict in stage.verdicts:
        if verdict.winner and verdict.round == "Third place":
            reached[verdict.winner] = verdict.round
        elif verdict.winner and verdict.round:
            reached[_other(verdict, verdict.winner)] = verdict.round
            reached[verdict.winner] = "Winner" if verdict.round == "Final" else "Still in"
    return reached


def stage_names(stages: Sequence["Stage"]) -> list[str]:
    """Stages that share a name also get their number."""
    names = [stage.name for stage in stages]
    return [f"{name} {n}" if names.count(name) > 1 else name for n, name in enumerate(names, 1)]


def _champion(table: Sequence[Standing], last: "Stage") -> str:
    first = [row for row in table if row.rank == 1]
    if all(row.forfeits == row.heats for row in table):
        return "There is no champion: every entrant forfeited."
    if len(first) > 1:
        return f"First place is shared by {_listed([row.name for row in first])}."
    (best,) = first
    if finals := [verdict for verdict in last.verdicts if verdict.round == "Final"]:
        rival = _other(finals[0], best.name)
        return f"Champion: {best.name}, who beat {rival}{_games(finals[0])} in the final."
    return f"Champion: {best.name}."


def _tie_breaks(table: Sequence[Standing], stages: Sequence["Stage"]) -> Iterator[str]:
    for stage, name in zip(stages[::-1], stage_names(stages)[::-1], strict=True):
        for verdict in reversed(stage.verdicts):
            if verdict.winner and verdict.decided_by not in ("points", "test"):
                yield from _close_pairing(verdict, verdict.winner)
        cut = len(stage.advanced)
        if 0 < cut < len(stage.standings) and (rule := stage.standings[cut - 1].tie_break):
            through, out = (row.name for row in stage.standings[cut - 1 : cut + 1])
            if through in stage.advanced and out not in stage.advanced:  # Unless it was rescored.
                yield f"{name}: {through} advanced ahead of {out} {on_what(rule)}."
    for (number, rule), pairs in groupby(pairwise(table), _tie_between):
        if rule:
            ties = list(pairs)
            rows = [ties[0][0], *(below for _, below in ties)]
            names = _listed([row.name for row in rows])
            if rule == "lot":
                yield f"{names} are level on every tie-break, and are listed by lot."
            else:
                level = _LEVEL.get(stages[number - 1].score, "are level on points")
                if all(row.score is None for row in rows):
                    level = "have no time"
                none_finished = not any(row.finished or row.forfeits for row in rows)
                how = "on distance" if rule == "time" and none_finished else on_what(rule)
                yield f"{names} {level}, and are placed {how}."


_LEVEL = {"rounds_won": "went out in the same round", "time_s": "are level on time"}


def _tie_between(pair: tuple[Standing, Standing]) -> tuple[int, str | None]:
    above, below = pair
    return above.stage, above.tie_break if above.stage == below.stage else None


def _close_pairing(verdict: Verdict, winner: str) -> Iterator[str]:
    """A knockout pairing that the heats won do not explain."""
    won, lost = _record(verdict, winner)
    if won <= lost or verdict.decided_by != "games":
        heats = f", with the heats at {won}-{lost}" if verdict.heats_won else ""
        how = _games(verdict) or f" {on_what(verdict.decided_by or '')}"
        yield f"{verdict.round}: {winner} beat {_other(verdict, winner)}{how}{heats}."


def _games(verdict: Verdict) -> str:
    """The winner's score, if games decided."""
    won = sorted(verdict.games_won)
    return f" {won[1]}-{won[0]} in games" if won and verdict.decided_by == "games" else ""


def _tests(stage: "Stage") -> Iterator[str]:
    level = f"{(stage.confidence or 0) * 100:g}% confidence"
    if stage.format == "time_trial" and len(stage.verdicts) > 1:
        yield from _elimination(stage, level)
        return
    ranks = {row.name: row.rank for row in stage.standings}
    for verdict in stage.verdicts:
        heats = f"after {verdict.heats} heats"
        first = verdict.better or max(verdict.names, key=lambda name: _record(verdict, name))
        second, (won, lost) = _other(verdict, first), _record(verdict, first)
        if verdict.learning:
            yield f"{first} and {second} stand at {won}-{lost} {heats}. A learner is not tested."
            continue
        if verdict.better is None:
            luck = f", so {first}'s lead of {won}-{lost} may be luck" * (won > lost)
            yield f"The test could not separate {first} and {second} {heats}{luck}."
            continue
        line = f"{first} is better than {second} ({level}, {heats})."
        if verdict.heats_won and won <= lost:
            line += f" The times decided, with the heats at {won}-{lost}."
        if ranks[first] > ranks[second]:
            line += " The standings count more than this test, and put it lower."
        yield line


def _elimination(stage: "Stage", level: str) -> Iterator[str]:
    leader = stage.standings[0].name
    dropped = defaultdict(list)
    for verdict in stage.verdicts:
        if verdict.better:
            dropped[verdict.heats // 2].append(verdict.names[1])
    runs = max(verdict.heats for verdict in stage.verdicts) // 2
    if left := [verdict.names[1] for verdict in stage.verdicts if not verdict.better]:
        yield f"The test could not separate {_listed([leader, *left])} after {runs} runs each."
    else:
        yield f"{leader} is the best ({level}, after {runs} runs)."
    for runs in sorted(dropped, reverse=True):
        yield f"Dropped as slower after {runs} runs: {_listed(dropped[runs])}."


def _upsets(table: Sequence[Standing]) -> Iterator[str]:
    for above, below in pairwise(table):
        if above.told_apart_from_next and (above.chance_better_than_next or 0) < 0.5:
            yield f"{below.name} is placed below {above.name}, but is clearly the better overall."


def _walkovers(table: Sequence[Standing]) -> Iterator[str]:
    absent = [row.name for row in table if row.losses and row.forfeits == row.heats]
    if absent and any(row.wins for row in table):
        yield f"{_listed(absent)} forfeited every heat. The others' wins include any walkovers."


def doubts(table: Sequence[Standing]) -> list[str]:
    close = [(a, b) for a, b in pairwise(table) if a.told_apart_from_next is False]
    if not close:
        return []
    pairs = "; ".join(f"{a.name} and {b.name}" for a, b in close)
    first = f"{close[0][0].name} and {close[0][1].name}"
    listed = pairs if len(close) <= 3 else f"{first}, and {len(close) - 1} more pairs below them"
    twins = all((a.rank, a.mean_time_s) == (b.rank, b.mean_time_s) for a, b in close)
    advice = "" if twins else " More repeats may help."
    return [f"Cannot be told apart with 95% confidence: {listed}.{advice}"]


def _record(verdict: Verdict, name: str) -> tuple[int, int]:
    """The heats that it won and lost."""
    won, lost = verdict.heats_won or (0, 0)
    return (won, lost) if name == verdict.names[0] else (lost, won)


def _other(verdict: Verdict, name: str) -> str:
    return verdict.names[name == verdict.names[0]]


def on_what(rule: str) -> str:
    return "by lot" if rule == "lot" else f"on {DECIDERS.get(rule, rule)}"


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _at_most(lines: list[str], pointer: str) -> list[str]:
    return lines if len(lines) <= _MOST_LINES else [*lines[:3], pointer]
