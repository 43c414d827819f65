"""Says in plain words what a comparison shows, and what limits it."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

import numpy as np

from tournament_worker.fidelity.comparison import MOST_ROWS, Comparison
from tournament_worker.fidelity.laps import Lap, typical

LEAST_AGREEMENT = 0.8
_NEAR_AGREEMENT = 0.5
"""From here up, pictures that were older or newer at home than we assume may explain the rest."""
LAP_TOLERANCE = 0.05
_MORE_INCIDENTS = 0.5
"""A lap."""
_MOST_FOREIGN = 0.01

Outcome: TypeAlias = Literal["same", "different", "unclear"]


def verdict(found: Comparison) -> tuple[Outcome, str]:
    actions = found.actions
    if actions.foreign > _MOST_FOREIGN * actions.rows:
        return "unclear", (
            f"This is not that model's trace: {actions.foreign / actions.rows:.0%} of the logged "
            "actions are not in its action space. Check the model and its metadata."
        )
    laps_agree, lap_words = _laps(found)
    facts = f"It chooses the logged action at {actions.share:.0%} of the poses, {lap_words}."
    if actions.share >= LEAST_AGREEMENT and laps_agree:
        return "same", f"It drives here as it did at home. {facts}"
    if actions.share >= LEAST_AGREEMENT and laps_agree is None:
        return "unclear", f"It sees as it did at home, but its pace cannot be compared. {facts}"
    if found.training:
        return "unclear", f"A training trace cannot settle it. {facts} Use an evaluation's trace."
    if actions.share >= LEAST_AGREEMENT:
        return "different", f"It sees as it did at home, but its laps differ. {facts}"
    if actions.share >= _NEAR_AGREEMENT and laps_agree:
        return "unclear", f"It laps as it did at home, but often chooses otherwise. {facts}"
    return "different", (
        f"It does not drive here as it did at home. {facts} Check that the model, the checkpoint "
        "and the world are those of the trace."
    )


def notes(found: Comparison) -> Iterator[str]:
    actions = found.actions
    if found.training:
        yield (
            "The trace looks like a training's. Its actions were drawn at random from the policy "
            "of that time, so even the same model agrees less, and laps differently."
        )
    if found.crashes:
        yield "The car crashed at home. The obstacles and cars that it saw are not shown here."
    if actions.by_chance >= LEAST_AGREEMENT:
        yield f"The actions vary so little that {actions.by_chance:.0%} would agree by chance."
    if found.lacks_scenery:
        yield f"{found.track.name} has no scenery here. If it had at home, give its .world file."
    if found.unshown_rows:
        yield f"Only the first {MOST_ROWS:,} rows were shown to the model."
    for place, laps in (("at home", found.home_laps), ("here", found.laps)):
        if laps and all(lap.incidents for lap in laps):
            yield f"Every lap {place} had an incident. Its time leaves out the penalties."
    if behind_m := max((lap.behind_m for lap in typical(found.home_laps)), default=0.0):
        yield f"At home it began {behind_m:.1f} m behind the line, which the verdict allows for."
    if found.stopped:
        yield f"The race here ended early: {found.stopped}."


def incidents_a_lap(laps: Sequence[Lap]) -> float | None:
    return round(float(np.mean([lap.incidents for lap in laps])), 2) if laps else None


def _laps(found: Comparison) -> tuple[bool | None, str]:
    """Whether the laps are alike, or None if there is no telling, and the end of a sentence."""
    if not found.home_laps:
        return None, "and the trace has no whole lap"
    if not found.laps:
        return False, "and it finishes no lap here"
    lap_m = found.track.length_m
    slower = _pace(found.laps, lap_m) / _pace(found.home_laps, lap_m) - 1
    words = f"and it laps {abs(slower):.1%} {'slower' if slower > 0 else 'faster'} here"
    here, home = incidents_a_lap(found.laps) or 0.0, incidents_a_lap(found.home_laps) or 0.0
    if here or home:
        words += f", with {here:g} incidents a lap against {home:g} at home"
    alike = abs(here - home) <= _MORE_INCIDENTS * max(min(here, home), 1)
    return abs(slower) <= LAP_TOLERANCE and alike and not found.stopped, words


def _pace(laps: Sequence[Lap], lap_m: float) -> float:
    """Seconds a metre."""
    return float(np.median([lap.time_s / (lap_m + lap.behind_m) for lap in typical(laps)]))
