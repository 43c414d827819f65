"""`--engine ray`: each batch of heats is a Ray task, and Ray chooses the machine that runs it."""

import logging
import os
import signal
import socket
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tournament_worker.base.cache import read_asset
from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.base.processes import huge_pages
from tournament_worker.confinement import settings
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PastHeat
from tournament_worker.race.record import HeatRecord
from tournament_worker.running.engines.backlog import Backlog
from tournament_worker.running.engines.messages import Job
from tournament_worker.running.engines.ray_task import Outcome, race_batch
from tournament_worker.running.engines.savings import Savings
from tournament_worker.storage import s3_settings
from tournament_worker.storage.locations import is_s3

_TICK_S = 0.5
_NO_CPUS_S = 600.0
"""How long a cluster may have no CPU at all, which is ample for an autoscaler to add one."""
_STUCK_S = 12 * 3600.0
"""How long it may finish no batch. Tasks give no sign of life, and Gazebo can take hours."""


class RayEngine:
    def __init__(self, out: str, workers: int, address: str | None) -> None:
        self._out = out if is_s3(out) else str(Path(out).absolute())
        self._workers, self._address = workers, address
        self._ray: Any = None
        self._assets: dict[str, Any] = {}
        """Ray's reference to each asset's files. A machine fetches those its cache lacks."""
        self._running: dict[Any, list[HeatOrder]] = {}
        self._savings = Savings()
        self._had_cpus = self._progressed = time.monotonic()

    def race(
        self, orders: Sequence[HeatOrder], past: Sequence[PastHeat]
    ) -> Iterator[list[HeatRecord]]:
        if self._ray is None:
            self._ray = _connect(self._address, self._workers)
        backlog = Backlog(orders, max(self._cpus(), 1), past)
        while backlog or backlog.timed_out or self._running:
            while backlog:
                self._submit(backlog.batch()[0], backlog, alone=False)
            if not self._running:
                self._submit(backlog.alone(), backlog, alone=True)
            ready, _ = self._ray.wait(list(self._running), timeout=_TICK_S)
            if ready:
                self._progressed = time.monotonic()
            else:
                self._check_cluster()
            yield [record for task in ready for record in self._collect(task, backlog)]

    def close(self) -> None:
        if self._ray:
            self._ray.shutdown()
        self._savings.log()

    def _cpus(self) -> int:
        return int(self._ray.cluster_resources().get("CPU", 0))

    def _check_cluster(self) -> None:
        if time.monotonic() - self._progressed > _STUCK_S:
            raise TournamentError(f"the Ray cluster has finished nothing for {_STUCK_S:g} s")
        if self._cpus():
            self._had_cpus = time.monotonic()
        elif time.monotonic() - self._had_cpus > _NO_CPUS_S:
            raise TournamentError(f"the Ray cluster has had no CPU for {_NO_CPUS_S:g} s")

    def _submit(self, orders: list[HeatOrder], backlog: Backlog, alone: bool) -> None:
        job = Job(orders, self._out, alone, backlog.past(orders), backlog.isolates)
        raced = (*orders, *(heat.order for heat in job.past))
        assets = {asset for order in raced for asset in order.assets}
        for asset in assets - self._assets.keys():
            self._assets[asset] = self._ray.put(read_asset(asset))
        references = {asset: self._assets[asset] for asset in assets}
        # A lost task comes back to the backlog, which knows to split a crashing batch.
        task = self._ray.remote(num_cpus=1, max_retries=0)(race_batch)
        variables = settings.inherited() | s3_settings.inherited()
        self._running[task.remote(job, references, variables)] = orders

    def _collect(self, task: Any, backlog: Backlog) -> list[HeatRecord]:
        orders = {order.id: order for order in self._running.pop(task)}
        try:
            outcome: Outcome = self._ray.get(task)
        except self._ray.exceptions.RayError as error:
            backlog.failed(orders.values(), f"a Ray task was lost ({_last_line(error)})")
            return []
        if outcome.error:
            raise outcome.error
        backlog.timed_out.extend(orders.pop(heat) for heat in outcome.timed_out)
        self._savings.repeated += outcome.repeated
        for record in outcome.records:
            self._savings.decisions += record.decisions
            del orders[record.order.id]
            backlog.finished(record)
        if orders:
            backlog.failed(orders.values(), outcome.failure)
        return outcome.records


def _connect(address: str | None, workers: int) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address is None:  # Despite its name, this is Ray's switch for staying on loopback.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        os.environ.setdefault("RAY_worker_niceness", "0")  # At Ray's 15, other work starves them.
        os.environ.update(huge_pages())
    else:
        _check_reachable(address)
    import ray

    own = {"num_cpus": workers, "include_dashboard": False, "object_store_memory": 2**30}
    options: dict[str, Any] = {} if address else own
    on_termination = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address or "local", logging_level=logging.ERROR, **options)
    except Exception as error:  # Ray raises this very class when a part of it does not start.
        raise TournamentError(f"cannot use Ray at {address or 'localhost'}: {error}") from error
    except SystemExit as error:  # Ray installs a handler of its own, which exits with status 15.
        if error.code != signal.SIGTERM:
            raise
        raise KeyboardInterrupt from None
    finally:
        signal.signal(signal.SIGTERM, on_termination)
    return ray


def _check_reachable(address: str) -> None:
    """Refuse an address that does not answer. Ray itself would keep trying for many minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition("://")[2].rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"--ray-address {address} does not answer ({error}). Give the head's HOST:PORT."
        ) from error


def _last_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1][:200]
