"""One car's video of one heat."""

import itertools
from collections.abc import Iterator, Sequence

from tournament_worker.base.arrays import Pixels
from tournament_worker.outputs.video.overlay import Overlay
from tournament_worker.outputs.video.renderer import Renderer
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.scoring import last_racing_row
from tournament_worker.race.steps import TrialSteps, first_rows
from tournament_worker.spec.tournament import View

_LINGER_S = 0.8
"""The car's last frame of each trial stays this long, so that its result can be read."""


def film(
    renderer: Renderer,
    record: HeatRecord,
    trials: Sequence[TrialSteps],
    slot: int,
    view: View,
    span: range,
) -> Iterator[Pixels]:
    """The frames of the steps in `span`, which counts rows from the start of the heat."""
    linger = record.order.vehicle.whole_steps(_LINGER_S)
    for index, (steps, first) in enumerate(zip(trials, first_rows(trials), strict=True)):
        last = last_racing_row(steps.cars[:, slot])
        overlay = Overlay(record, index, steps, slot, renderer.track)
        rows = range(max(span.start - first, 0), min(span.stop - first, last + 1))
        frames = renderer.top(steps, rows) if view == "top" else renderer.chase(steps, slot, rows)
        for row, frame in zip(rows, frames, strict=True):
            shown = overlay.draw(frame, row) if view == "pip" else frame
            yield from itertools.repeat(shown, linger if row == last else 1)
