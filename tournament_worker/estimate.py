"""How long a tournament will take here, from a short trial of its own entrants on its own track."""

import contextlib
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from tournament_worker.competition.progress import Progress
from tournament_worker.engines.backlog import Backlog
from tournament_worker.outputs.heat_files import add_videos
from tournament_worker.outputs.outbox import Parcel
from tournament_worker.plan import Plan
from tournament_worker.race.heat import FinishedHeat
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.paddock import Paddock
from tournament_worker.sim.car import STEP_S
from tournament_worker.track.library import load_track

_START_UP_S = 3.0
_WARM_UP_S, _PROBE_S = 0.1, 2.0
_ROW_S = 1e-5
"""Writing one row of a simtrace."""
_GRID_S = 0.5
"""About what a car loses by starting from rest."""
_GAZEBO_SPEED = 2.0
"""Times real time. Starting Gazebo to measure it would take longer than a check should."""


def estimate_s(plan: Plan, progress: Progress, workers: int) -> float:
    """Wall-clock seconds on `--engine local`, if cars keep the pace of their first two seconds."""
    orders = [plan.order(fixture) for fixture in progress.pending]
    workers = min(workers, len(orders))
    sample = Backlog(orders, workers).batch()[0]
    with contextlib.closing(Paddock()) as paddock:
        _probe(paddock, sample, _WARM_UP_S)
        short_s, _ = _probe(paddock, sample, _WARM_UP_S)
        long_s, heats = _probe(paddock, sample, _PROBE_S)
    decisions = sum(heat.record.decisions for heat in heats)
    decision_s = max(long_s - short_s, 0) / max(decisions * (1 - _WARM_UP_S / _PROBE_S), 1)

    race_s = sum(map(_race_s, heats)) / len(heats)
    heat_s = short_s / len(sample) + race_s / STEP_S * (decision_s + _output_s(heats[0]))
    if plan.tournament.simulator == "gazebo":
        heat_s += race_s / len(sample[0].entrants) / _GAZEBO_SPEED
    return _START_UP_S + heat_s * progress.expected_heats / workers


def _probe(
    paddock: Paddock, orders: Sequence[HeatOrder], seconds: float
) -> tuple[float, list[FinishedHeat]]:
    cut = {"time_limit_s": seconds, "laps": 1}
    probes = [
        order.model_copy(update={"race": order.race.model_copy(update=cut), "simulator": "builtin"})
        for order in orders
    ]
    started = time.perf_counter()
    heats = list(paddock.race(probes, lambda lanes: []))
    elapsed_s = time.perf_counter() - started
    by_id = {order.id: order for order in orders}
    return elapsed_s, [
        FinishedHeat(h.record.model_copy(update={"order": by_id[h.record.order.id]}), h.trials)
        for h in heats
    ]


def _race_s(heat: FinishedHeat) -> float:
    """The simulated time that the heat's cars will take, added up."""
    order, rows = heat.record.order, heat.trials[0].cars
    race_m = order.race.laps * load_track(order.track).length_m
    limit_s = order.race.time_limit_s or race_m / 0.25
    late = rows[len(rows) // 2 :]
    return float(
        sum(
            min(_GRID_S + race_m / max(speed, 1e-3), limit_s) for speed in late["speed"].max(axis=0)
        )
    )


def _output_s(heat: FinishedHeat) -> float:
    """The cost of one car's step in videos, simtrace and record."""
    record = heat.record
    with tempfile.TemporaryDirectory() as folder:
        parcel = Parcel(Path(folder))
        add_videos(parcel, record, heat.trials, record.order.views, {0: [range(1)]})
        started = time.perf_counter()
        add_videos(
            parcel,
            record,
            heat.trials,
            record.order.views,
            {0: [range(len(heat.trials[0].cars) - 1)]},
        )
        return (time.perf_counter() - started) / len(heat.trials[0].cars) + _ROW_S
