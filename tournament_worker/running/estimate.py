"""How long a tournament will take here, from a short trial of its own entrants on its own track."""

import contextlib
import functools
import math
import random
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from tournament_worker.competition.fixtures import pairings_of
from tournament_worker.competition.plan import Plan
from tournament_worker.competition.progress import Progress
from tournament_worker.outputs.heat_files import add_videos
from tournament_worker.outputs.layout import film_key
from tournament_worker.outputs.outbox import Upload
from tournament_worker.race.heat import SLOWEST_MPS, FinishedHeat
from tournament_worker.race.heat_runner import HeatRunner
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PairingRun, as_pairing
from tournament_worker.race.policy_cache import MOST_MODEL_BYTES, model_bytes
from tournament_worker.race.sharing.drivers import Known
from tournament_worker.running.engines.backlog import Backlog
from tournament_worker.running.engines.dealing import batch_key, models_of
from tournament_worker.running.repeats import computed, computed_share, share_of
from tournament_worker.spec.race import Race
from tournament_worker.spec.tournament import CAR_VIEWS
from tournament_worker.track.library import load_track

_START_UP_S = 3.0
_LONGEST_LOAD_S = 5.0
"""A first probe that takes longer was compiling, which the run will not have to do."""
_WARM_UP_S, _COST_PROBE_S, _PACE_PROBE_S = 0.1, 1.5, 12.0
_LARGE_BATCH = 128
"""So many arenas show their cost in a shorter probe."""
_PACE_HEATS = 4
_REPEATS_PROBE_S = 30.0
_SHORT_JOB_S = 10.0
"""Of deciding. Less than this is not worth the probe of how many steps will be repeats."""
_REPEAT_S = 8e-6
"""What a car's step costs when its answer is known."""
_STORE_S = 0.01
"""The time that it takes to write and store a heat's files."""
_ROW_S = 3e-6
"""The time that it takes to write one row of a simtrace."""
_GAZEBO_SPEED = 2.0
"""Times real time. Starting Gazebo to measure it would take longer than a check should."""


def estimate_s(plan: Plan, progress: Progress, workers: int) -> float:
    """Wall-clock seconds on `--engine local`.

    The start of a full batch shows what a decision costs. The first 12 s of a few heats show how
    many decisions a race takes, penalties included. In a long job, 30 s of a few more show how many
    of them will repeat an earlier one.
    """
    plain = [plan.order(fixture) for fixture in progress.pending if not fixture.pairing]
    pairings = pairings_of(progress.pending)
    workers = min(workers, len(plain) + len(pairings))
    load_s = total_s = longest_s = 0.0
    with contextlib.closing(HeatRunner(Known())) as runner:
        if plain:
            load_s, heat_s = _costs_s(runner, Backlog(plain, workers).batch()[0], plain, workers)
            total_s = heat_s * len(plain)
        if pairings:  # Each is raced by one worker, a heat at a time.
            first = plan.order(pairings[0][0])
            load_s, heat_s = _costs_s(runner, [first], [first], workers)
            total_s += sum(heat_s * len(heats) for heats in pairings)
            longest_s = heat_s * max(map(len, pairings))
    # Later rounds are taken to be like this one.
    rounds = progress.expected_heats / len(progress.pending)
    return _START_UP_S + min(load_s, _LONGEST_LOAD_S) + rounds * max(total_s / workers, longest_s)


def _costs_s(
    runner: HeatRunner, sample: Sequence[HeatOrder], orders: Sequence[HeatOrder], workers: int
) -> tuple[float, float]:
    """Of loading, and of one of the `orders`. The `sample` is their first batch."""
    probe = functools.partial(_probe, runner)
    load_s, _ = probe(sample, _WARM_UP_S)
    short_s, short = probe(sample, _WARM_UP_S)
    long_s, heats = probe(sample, _COST_PROBE_S / (1 if len(sample) < _LARGE_BATCH else 2))
    decision_s = max(long_s - short_s, 0) / max(computed(heats) - computed(short), 1)
    key = batch_key(sample[0])
    alike = [order for order in orders if batch_key(order) == key]
    random.Random(0).shuffle(alike)
    _, paced = probe(_varied(alike), _PACE_PROBE_S)
    race_s = sum(_race_s(heat, sample[0].race) for heat in paced) / len(paced)
    steps = race_s * sample[0].vehicle.control_rate_hz

    share = share_of(heats)
    if share_of([*heats, *paced]) < 1 and steps * decision_s * share * len(orders) > _SHORT_JOB_S:
        with contextlib.closing(HeatRunner(Known())) as fresh:  # It knows no step of those probes.
            share = computed_share(
                alike, lambda some: _probe(fresh, some, _REPEATS_PROBE_S)[1], workers
            )
    step_s = max(share * decision_s, min(_REPEAT_S, decision_s)) + _output_s(heats[0])
    heat_s = _STORE_S + short_s / len(sample) + steps * step_s
    if model_bytes(models_of(orders)) > MOST_MODEL_BYTES:  # Every batch loads its own.
        heat_s += min(load_s, _LONGEST_LOAD_S) / len(sample)
    if "broadcast" in sample[0].views:
        heat_s += _broadcast_s(heats[0], race_s / len(sample[0].entrants))
    if sample[0].simulator == "gazebo":
        heat_s += race_s / len(sample[0].entrants) / _GAZEBO_SPEED
    return load_s, heat_s


def _varied(orders: Sequence[HeatOrder]) -> list[HeatOrder]:
    """A few heats with no entrant in common."""
    chosen: list[HeatOrder] = []
    seen: set[str] = set()
    for order in orders:
        if seen.isdisjoint(names := {entrant.name for entrant in order.entrants}):
            chosen.append(order)
            seen |= names
    return chosen[:_PACE_HEATS]


def _probe(
    runner: HeatRunner, orders: Sequence[HeatOrder], seconds: float
) -> tuple[float, list[FinishedHeat]]:
    cut = {"time_limit_s": seconds, "laps": 1}
    probes = [
        order.model_copy(update={"race": order.race.model_copy(update=cut), "simulator": "builtin"})
        for order in orders
    ]
    if orders[0].pairing:  # The second heat is timed, since a learner loads only once.
        run = PairingRun(list(as_pairing("probe", probes * 2)), (), alone=True)
        racing = runner.race_pairing(run)
        first, started = next(racing), time.perf_counter()
        heats = list(racing) or [first]
    else:
        started = time.perf_counter()
        heats = list(runner.race(probes, lambda arenas: []))
    return time.perf_counter() - started, heats


def _race_s(heat: FinishedHeat, race: Race) -> float:
    """The simulated time that a probe's cars would take for the whole `race`, added up."""
    race_m = race.laps * load_track(heat.record.order.track).length_m
    limit_s = (race.time_limit_s or math.inf) * (1 if race.continuous else race.laps)
    grid_m = heat.trials[0].cars["distance_m"][0].tolist()
    return sum(
        min(
            race_m * car.time_s / max(car.distance_m - start_m, 1e-3), race_m / SLOWEST_MPS, limit_s
        )
        for car, start_m in zip(heat.record.trials[0].cars, grid_m, strict=True)
    )


def _output_s(heat: FinishedHeat) -> float:
    """The cost of one car's step in videos, simtrace and record."""
    record, rows = heat.record, len(heat.trials[0].cars)
    views = [view for view in record.order.views if view in CAR_VIEWS]
    with tempfile.TemporaryDirectory() as folder:
        upload = Upload(Path(folder))
        add_videos(upload, record, heat.trials, views, {0: [range(1)]})
        started = time.perf_counter()
        add_videos(upload, record, heat.trials, views, {0: [range(rows - 1)]})
        return (time.perf_counter() - started) / rows + _ROW_S


def _broadcast_s(heat: FinishedHeat, race_s: float) -> float:
    """The cost of a heat's one film, which is longer than the race by its cards."""
    import av

    record = heat.record
    with tempfile.TemporaryDirectory() as folder:
        upload, started = Upload(Path(folder)), time.perf_counter()
        if add_videos(upload, record, heat.trials, ["broadcast"]).warnings:
            return 0.0
        cost_s = time.perf_counter() - started
        with av.open(str(upload.path(film_key(record.order.id))), format="mp4") as film:
            film_s = (film.duration or 0) / av.time_base
    return cost_s * (1 + max(race_s - record.sim_seconds, 0) / max(film_s, 1))
