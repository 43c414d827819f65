"""The whole laps of a trace, timed without their penalties."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tournament_worker.fidelity.trace import Trace

_INCIDENTS = ("off_track", "crashed", "immobilized", "reversed")
_ON_THE_LINE_M = 0.5
"""A trace whose first row is further past the line than this has lost the start of its lap."""


@dataclass(frozen=True)
class Lap:
    time_s: float
    """Less the time for which the car was held."""
    incidents: int
    behind_m: float
    """How far behind the line it began, as a car in a later slot of the grid does."""
    flying: bool


def whole_laps(trace: Trace, rows: range, lap_m: float) -> Iterator[Lap]:
    """Those of one episode."""
    progress, stamps_s, status = trace.progress[rows], trace.stamps_s[rows], trace.status[rows]
    gaps_s = np.diff(stamps_s, prepend=stamps_s[0])
    clock_s = np.cumsum(gaps_s * (status != "pause"))
    ends = np.flatnonzero((progress[2:] >= 100) & (progress[1:-1] < 100)) + 2
    # Progress stops at 100, so the pace of the step before tells when the line was crossed.
    pace = np.maximum(progress[ends - 1] - progress[ends - 2], 1e-9)
    late_s = (clock_s[ends] - clock_s[ends - 1]) * (1 - (100 - progress[ends - 1]) / pace).clip(0)
    marks = list(zip(ends.tolist(), (clock_s[ends] - late_s).tolist(), strict=True))
    first_m = float(progress[0]) / 100 * lap_m
    if trace.steps[rows.start] <= 2 and first_m < _ON_THE_LINE_M:
        marks.insert(0, (0, 0.0))
    for (start, start_s), (end, end_s) in itertools.pairwise(marks):
        if end_s > start_s:
            incidents = int(np.isin(status[start:end], _INCIDENTS).sum())
            yield Lap(end_s - start_s, incidents, 0.0 if start else max(-first_m, 0.0), start > 0)


def typical(laps: Sequence[Lap]) -> list[Lap]:
    """The laps to time: those without an incident, if there are any."""
    return [lap for lap in laps if not lap.incidents] or list(laps)


def median_s(laps: Sequence[Lap]) -> float | None:
    return round(float(np.median([lap.time_s for lap in typical(laps)])), 3) if laps else None
