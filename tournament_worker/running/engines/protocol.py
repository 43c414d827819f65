"""What a tournament asks of an engine."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PastHeat
from tournament_worker.race.record import HeatRecord

MOST_ATTEMPTS = 8
"""Our own failures are retried. A heat that fails this often ends the run, which can be resumed."""


class Engine(Protocol):
    def race(
        self, orders: Sequence[HeatOrder], past: Sequence[PastHeat]
    ) -> Iterator[list[HeatRecord]]:
        """Race heats in any order, and yield each record once the store has confirmed its files.

        The heats of a pairing with a learner go in order, and `past` holds its other heats.
        While nothing finishes and no upload is waiting, it yields an empty list now and then.
        """
