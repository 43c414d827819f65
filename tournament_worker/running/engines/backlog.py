"""The heats still to race, dealt out in batches, and what becomes of those that fail."""

import itertools
import logging
import math
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence

from tournament_worker.base.errors import TournamentError
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PastHeat, by_pairing
from tournament_worker.race.policy_cache import MOST_MODEL_BYTES, model_bytes
from tournament_worker.race.record import HeatRecord
from tournament_worker.running.engines import dealing
from tournament_worker.running.engines.protocol import MOST_ATTEMPTS

_log = logging.getLogger(__name__)

_PARTS = 4
"""Split so, the largest batch is down to single heats while each has two attempts left."""


class Backlog:
    """The heats of a pairing with a learner are dealt out together, and come back together."""

    def __init__(
        self, orders: Sequence[HeatOrder], workers: int, past: Sequence[PastHeat] = ()
    ) -> None:
        groups = defaultdict(list)
        for order in orders:
            if not order.pairing:
                groups[dealing.batch_key(order)].append(order)
        paired = by_pairing(order for order in orders if order.pairing)
        self._pairings = deque(sorted(paired, key=len, reverse=True))
        self._known: dict[str, dict[int, PastHeat]] = defaultdict(dict)
        """Every heat of each pairing, by its number."""
        for heat in (*map(PastHeat, itertools.chain(*paired)), *past):
            self._remember(heat)
        self.breadth = len(paired) + sum(map(len, groups.values()))
        """The most workers that it can keep busy."""
        dealt = {key: dealing.deal(group, workers) for key, group in groups.items()}
        self._arenas = {key: arenas for key, (arenas, _) in dealt.items()}
        self._waiting: dict[Hashable, deque[HeatOrder]] = {
            key: deque(heats) for key, (_, heats) in dealt.items()
        }
        self._failures: Counter[str] = Counter()
        self._suspects: deque[list[HeatOrder]] = deque()
        self.isolates = False
        """A heat has failed twice, which a network may be to blame for."""
        self.timed_out: deque[HeatOrder] = deque()
        """To be rerun `alone`, once nothing else is running."""

    def __bool__(self) -> bool:
        return bool(self._pairings or self._suspects) or any(self._waiting.values())

    def batch(self) -> tuple[list[HeatOrder], Hashable | None]:
        """The heats to start a batch with, and the key for `more` if it may be refilled."""
        if self._pairings:
            return self._pairings.popleft(), None
        for key, group in self._waiting.items():
            if group:
                return self.more(key, self._arenas[key]), key
        return self._suspects.popleft(), None

    def more(
        self, key: Hashable | None, count: int, racing: Iterable[HeatOrder] = ()
    ) -> list[HeatOrder]:
        """Up to `count` heats for a batch that holds `racing`, if their models fit in with it."""
        group, taken = self._waiting.get(key, deque()), list[HeatOrder]()
        models = dealing.models_of(racing if group else ())
        size = model_bytes(models)
        while group and len(taken) < count:
            new = dealing.models_of([group[0]]) - models
            size += model_bytes(new)
            if models and new and size > MOST_MODEL_BYTES:
                break
            models |= new
            taken.append(group.popleft())
        return taken

    def alone(self) -> list[HeatOrder]:
        """The next of `timed_out`, with the rest of its pairing."""
        orders, *others = by_pairing(self.timed_out)
        self.timed_out = deque(itertools.chain.from_iterable(others))
        return orders

    def past(self, orders: Sequence[HeatOrder]) -> list[PastHeat]:
        """What is known of each heat of a batch's pairing."""
        return list(self._known[pairing.id].values()) if (pairing := orders[0].pairing) else []

    def finished(self, record: HeatRecord) -> None:
        self._remember(PastHeat.of(record))

    def failed(self, orders: Iterable[HeatOrder], cause: str) -> None:
        """Queue heats again after our own failure: together once, then in ever smaller parts."""
        suspects = []
        for order, *later in by_pairing(orders):
            failures = self._failures[order.id] = self._failures[order.id] + 1
            if failures == MOST_ATTEMPTS:
                names = ", ".join(repr(entrant.name) for entrant in order.entrants)
                raise TournamentError(
                    f"heat {order.id} failed {MOST_ATTEMPTS} times: {cause}. It has {names}."
                )
            self.isolates |= failures > 1
            if order.pairing:
                self._pairings.append([order, *later])
            elif failures == 1:
                self._waiting[dealing.batch_key(order)].append(order)
            else:
                suspects.append(order)
        size = math.ceil(len(suspects) / _PARTS) or 1
        self._suspects += (suspects[i : i + size] for i in range(0, len(suspects), size))
        _log.warning("%s; racing its heats again", cause)

    def _remember(self, heat: PastHeat) -> None:
        if pairing := heat.order.pairing:
            self._known[pairing.id][pairing.heat] = heat
