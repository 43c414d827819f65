"""DeepRacer's evaluation metrics JSON."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.race.record import CarTrial, HeatRecord
from tournament_worker.race.scoring import last_racing_row
from tournament_worker.race.steps import Status, TrialSteps, first_rows

_LABELS = {
    Status.LAP_COMPLETE: "Lap complete",
    Status.CRASHED: "Crashed",
    Status.OFF_TRACK: "Off track",
    Status.IMMOBILIZED: "Immobilized",
    Status.REVERSED: "Reversed",
    Status.TIME_UP: "Time Up",
    Status.PAUSE: "Pause",
    Status.PREPARE: "Prepare",
}
_COUNTS = {
    "crash_count": Status.CRASHED,
    "immobilized_count": Status.IMMOBILIZED,
    "off_track_count": Status.OFF_TRACK,
    "reversed_count": Status.REVERSED,
}


def metrics(record: HeatRecord, trials: Sequence[TrialSteps], slot: int) -> bytes:
    """An item for each completed lap of a continuous race, or for each trial of any other."""
    unfinished_too = not record.order.race.continuous or len(trials) > 1
    step_s = record.order.vehicle.step_s
    items = [
        item
        for result, steps, first in zip(record.trials, trials, first_rows(trials), strict=True)
        for item in _items(result.cars[slot], steps.cars[:, slot], first * step_s, unfinished_too)
    ]
    numbered = [item | {"trial": number} for number, item in enumerate(items, start=1)]
    return json.dumps({"metrics": numbered}).encode()


def _items(
    result: CarTrial, rows: Table, start_s: float, unfinished_too: bool
) -> Iterator[dict[str, int | str]]:
    if rows["status"][0] == Status.GONE:
        return
    rows = rows[: last_racing_row(rows) + 1]
    for lap, seconds in enumerate(result.lap_times_s or [result.time_s] * unfinished_too):
        own = rows[rows["lap"] == lap]
        counts = {key: int(np.sum(own["status"] == status)) for key, status in _COUNTS.items()}
        start_ms, end_ms = round(1000 * start_s), round(1000 * (start_s + seconds))
        yield {
            "completion_percentage": max(int(own["progress"][-1]), 0),
            "metric_time": end_ms,
            "start_time": start_ms,
            "elapsed_time_in_milliseconds": end_ms - start_ms,
            "episode_status": _LABELS.get(Status(own["status"][-1]), "In progress"),
            **counts,
            "reset_count": sum(counts.values()),
        }
        start_s += seconds
