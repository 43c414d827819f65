"""`--engine local`: the heats in a pool of processes, without ROS."""

import contextlib
from collections.abc import Iterator, Sequence

from tournament_worker.outputs.uploader import Uploader
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PastHeat
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import TrialSteps
from tournament_worker.running.engines.pool import Pool
from tournament_worker.running.engines.savings import Savings
from tournament_worker.storage.protocol import Store


class LocalEngine:
    def __init__(self, store: Store, workers: int) -> None:
        self._pool = Pool(workers, store.location)
        self._uploader: Uploader[HeatRecord] = Uploader(store)
        self._savings = Savings()

    def race(
        self, orders: Sequence[HeatOrder], past: Sequence[PastHeat]
    ) -> Iterator[list[HeatRecord]]:
        for finished in self._pool.race(orders, past):
            for done in finished:
                self._savings.decisions += done.record.decisions
                self._savings.repeated += done.repeated
                if done.upload:
                    self._uploader.send(done.upload, done.record)
            delivered = self._uploader.delivered()
            if delivered or not self._uploader.waiting:
                yield delivered
        while self._uploader.waiting:
            yield self._uploader.delivered(wait=True)

    def close(self) -> None:
        self._uploader.close()
        self._pool.close()
        self._savings.log()


def race_heats(
    orders: Sequence[HeatOrder],
    workers: int = 1,
    past: Sequence[PastHeat] = (),
    short_cuts: bool = True,
) -> Iterator[tuple[HeatRecord, list[TrialSteps]]]:
    """Race heats and yield them as they finish, writing nothing."""
    with contextlib.closing(Pool(workers, None, short_cuts)) as pool:
        for finished in pool.race(orders, past):
            yield from ((done.record, done.trials) for done in finished)
