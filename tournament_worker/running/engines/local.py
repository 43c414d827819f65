"""`--engine local`: the heats in a pool of processes, without ROS."""

import contextlib
import os
from collections.abc import Iterator, Sequence

from tournament_worker.outputs.courier import Courier
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import TrialSteps
from tournament_worker.running.engines.pool import Pool
from tournament_worker.storage.protocol import Store


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalEngine:
    def __init__(self, store: Store, workers: int) -> None:
        self._pool = Pool(workers, store.location)
        self._courier: Courier[HeatRecord] = Courier(store)

    def race(self, orders: Sequence[HeatOrder]) -> Iterator[list[HeatRecord]]:
        for finished in self._pool.race(orders):
            for done in finished:
                if done.parcel:
                    self._courier.send(done.parcel, done.record)
            delivered = self._courier.delivered()
            if delivered or not self._courier.waiting:
                yield delivered
        while self._courier.waiting:
            yield self._courier.delivered(wait=True)

    def close(self) -> None:
        self._courier.close()
        self._pool.close()


def race_heats(
    orders: Sequence[HeatOrder], workers: int = 1
) -> Iterator[tuple[HeatRecord, list[TrialSteps]]]:
    """Race heats and yield them as they finish, writing nothing."""
    with contextlib.closing(Pool(workers, out=None)) as pool:
        for finished in pool.race(orders):
            yield from ((done.record, done.trials) for done in finished)
