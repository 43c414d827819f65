"""What a Ray worker does with a batch of heats: race them, and write them to the shared store."""

import functools
import logging
import os
import socket
from dataclasses import dataclass, field, replace
from typing import Any

from tournament_worker.base.cache import has_asset, put_asset
from tournament_worker.base.errors import (
    DamagedCacheError,
    DiskFullError,
    InputError,
    SimulatorError,
    TournamentError,
)
from tournament_worker.base.processes import ONE_THREAD
from tournament_worker.outputs import layout
from tournament_worker.race.pairing import PastHeat
from tournament_worker.race.record import HeatRecord
from tournament_worker.running.engines.messages import Job, TimedOut
from tournament_worker.storage.locations import open_store
from tournament_worker.storage.protocol import Store


@dataclass
class Outcome:
    records: list[HeatRecord] = field(default_factory=list)
    """Confirmed by the store."""
    repeated: int = 0
    """How many of their decisions were not computed."""
    timed_out: list[str] = field(default_factory=list)
    failure: str = ""
    """Why the other heats are unfinished."""
    error: TournamentError | None = None
    """A failure that racing again would not mend."""


def race_batch(job: Job, assets: dict[str, Any], variables: dict[str, str]) -> Outcome:
    os.environ.update(variables)
    os.environ.update(ONE_THREAD)  # Ray limits OpenMP alone. OpenCV is not loaded yet.
    logging.basicConfig(format="%(message)s")  # Ray passes on what a worker prints.
    outcome = Outcome()
    try:
        _fetch(assets)
        _race(job, _shared_store(job.out), outcome)
    except SimulatorError as error:
        _runner().close()
        outcome.failure = str(error)
    except DamagedCacheError:  # The next task that needs the asset fetches it again.
        outcome.failure = f"the cache of {socket.gethostname()} was damaged"
    except TournamentError as error:
        if isinstance(error, DiskFullError) and not job.alone:
            raced = {record.order.id for record in outcome.records}
            outcome.timed_out = [order.id for order in job.orders if order.id not in raced]
        else:
            outcome.error = error
    return outcome


def _fetch(assets: dict[str, Any]) -> None:
    import ray

    for asset, reference in assets.items():
        if not has_asset(asset):
            put_asset(ray.get(reference))


@functools.cache
def _shared_store(out: str) -> Store:
    store = open_store(out, known_good=True)
    if store.read(layout.PLAN) is None:
        raise InputError(
            f"the Ray worker {socket.gethostname()} cannot see {out}. "
            "On a cluster, --out must be on S3 or in a folder that every machine shares."
        )
    return store


@functools.cache
def _runner() -> Any:
    """One runner for each Ray worker, so that later tasks reuse its networks and its answers."""
    from tournament_worker.race.heat_runner import HeatRunner
    from tournament_worker.race.sharing.drivers import Known

    return HeatRunner(Known())


def _race(job: Job, store: Store, outcome: Outcome) -> None:
    from tournament_worker.outputs.heat_files import pack_heat
    from tournament_worker.outputs.outbox import Outbox
    from tournament_worker.running.engines.job import race_job

    unraced = []
    for order in job.orders:  # A lost task may have stored some, and a record never changes.
        if stored := store.read(layout.record_key(order.id)):
            outcome.records.append(HeatRecord.model_validate_json(stored))
        else:
            unraced.append(order)
    job = replace(job, orders=unraced, past=[*job.past, *map(PastHeat.of, outcome.records)])
    for heat in race_job(_runner(), job) if unraced else ():
        if isinstance(heat, TimedOut):
            outcome.timed_out.append(heat.heat)
            continue
        upload = Outbox(store.location).new_upload()
        record = pack_heat(upload, heat.record, heat.trials)
        upload.deliver(store)
        outcome.records.append(record)
        outcome.repeated += heat.repeated
