"""Notes on standings that could mislead: on resets, on learners, and on points left out."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from tournament_worker.competition.tally import Tally, exact, tally
from tournament_worker.spec.tournament import Tournament

if TYPE_CHECKING:
    from tournament_worker.competition.progress import StageProgress

_MOST_NAMED = 3


def remarks(stages: Sequence["StageProgress"]) -> tuple[str, ...]:
    """For a tournament that is complete."""
    return (*_on_resets(stages), *_on_points(stages[-1]))


def learner_notes(learners: Collection[str], tournament: Tournament) -> list[str]:
    if not learners:
        return []
    note = (
        f"Learning from heat to heat: {_listed(sorted(learners))}. A learner's heats are not "
        "independent trials, so it has no rating, and nothing is said of how sure its place is."
    )
    until = " With a learner, `until` races all of `max_repeats` and gives no verdict."
    return [note + until * any(stage.until for stage in tournament.stages)]


def _on_resets(stages: Sequence["StageProgress"]) -> Iterator[str]:
    """Each entrant is named once, for the last stage that gives cause."""
    reset = [s for s in stages if any(car.resets for heat in s.heats for car in heat.cars)]
    if not reset:
        return
    helped: dict[str, str] = {}
    for stage in reversed(reset):
        where = f" in stage {stage.context.index + 1}" * (len(stages) > 1)
        for name, words in _above_a_cleaner_car(stage):
            helped.setdefault(name, words + where)
    if helped:
        yield f"These standings rest on resets: {_listed(list(helped.values()))}."
    tallies = sorted(tally(heat for stage in stages for heat in stage.heats).items())
    if spent := [f"{n} in {own.spent} of {len(own.runs)} heats" for n, own in tallies if own.spent]:
        yield (
            f"Retired with no resets left: {_listed(spent)}. "
            "`race.max_resets: unlimited` lifts the limit."
        )


def _above_a_cleaner_car(stage: "StageProgress") -> list[tuple[str, str]]:
    """Those ranked above an entrant with far fewer resets, the most often reset first."""
    tallies = stage.tallies
    names = [row.name for row in stage.placings()]
    names = [name for name in names if tallies[name].forfeits < len(tallies[name].runs)]
    rates = {name: _resets_a_lap(tallies[name]) for name in names}
    found, cleanest = [], names[-1] if names else ""
    for name in reversed(names):
        own, least = rates[name], rates[cleanest]
        if own >= max(least + 1, 2 * least):
            found.append((name, f"{name} ({own:.1f} a lap) is above {cleanest} ({least:.1f})"))
        elif own <= least:
            cleanest = name
    return sorted(found, key=lambda each: -rates[each[0]])


def _resets_a_lap(own: Tally) -> float:
    """A lap that was begun counts as one."""
    runs = [run for run in own.runs if run.status != "forfeit"]
    laps = sum(max(len(run.lap_times_s) + (run.status == "dnf"), 1) for run in runs)
    return sum(run.resets for run in runs) / laps


def _on_points(last: "StageProgress") -> Iterator[str]:
    alike = [stage for stage in last.point_stages if stage.context.format == last.context.format]
    if not alike or last.context.rules.sum_points or last.context.format == "time_trial":
        return
    totals = last.totals(alike)
    if any(exact(totals[b.name] - totals[a.name]) > 0 for a, b in pairwise(last.placings())):
        yield (
            f"The last stage alone sets this order. The points of the {len(alike) + 1} "
            f"{last.context.format.replace('_', ' ')} stages add up to another; "
            "`sum_points: true` ranks by those."
        )


def _listed(items: Sequence[str]) -> str:
    more = len(items) - _MOST_NAMED
    return "; ".join([*items[:_MOST_NAMED], *[f"and {more} more"] * (more > 0)])
