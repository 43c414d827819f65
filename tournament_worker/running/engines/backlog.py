"""The heats still to race, dealt out in batches, and what becomes of those that fail."""

import itertools
import logging
import math
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence

from tournament_worker.base.errors import TournamentError
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PastHeat, by_pairing
from tournament_worker.race.record import HeatRecord
from tournament_worker.running.engines.protocol import MOST_ATTEMPTS

_log = logging.getLogger(__name__)

_MOST_ARENAS = 64
_MOST_ARENAS_WITH_CODE = 2
"""Every car of such a heat has a process of its own."""
_MOST_ARENAS_WITH_VIDEO = 4
"""Filming takes far longer than racing, and the other arenas wait for it."""
_MOST_ENTRANTS = 16
"""The most in one batch. Each holds a network in memory, and inference is batched by entrant."""


def batch_key(order: HeatOrder) -> Hashable:
    """Heats with the same key can share a batch."""
    scene = (order.simulator, order.gui, order.track, order.palette)
    return (*scene, _fitted_sensors(order), order.race, len(order.entrants), _most_arenas(order))


def _fitted_sensors(order: HeatOrder) -> frozenset[str]:
    """The sensors that a batch must share. Gazebo fits only those of the batch's first heat."""
    entrants = () if order.simulator == "builtin" else order.entrants
    return frozenset(sensor for entrant in entrants for sensor in entrant.sensors)


def _most_arenas(order: HeatOrder) -> int:
    if order.simulator != "builtin":
        return 1
    if order.reward_asset or any(entrant.kind == "python" for entrant in order.entrants):
        return _MOST_ARENAS_WITH_CODE
    return _MOST_ARENAS_WITH_VIDEO if order.views else _MOST_ARENAS


class Backlog:
    """The heats of a pairing with a learner are dealt out together, and come back together."""

    def __init__(
        self, orders: Sequence[HeatOrder], workers: int, past: Sequence[PastHeat] = ()
    ) -> None:
        groups = defaultdict(list)
        for order in orders:
            if not order.pairing:
                groups[batch_key(order)].append(order)
        paired = by_pairing(order for order in orders if order.pairing)
        self._pairings = deque(sorted(paired, key=len, reverse=True))
        self._known: dict[str, dict[int, PastHeat]] = defaultdict(dict)
        """Every heat of each pairing, by its number."""
        for heat in (*map(PastHeat, itertools.chain(*paired)), *past):
            self._remember(heat)
        self.breadth = len(paired) + sum(map(len, groups.values()))
        """The most workers that it can keep busy."""
        self._arenas = {
            key: _even_share(len(group), workers, _most_arenas(group[0]))
            for key, group in groups.items()
        }
        self._waiting: dict[Hashable, deque[HeatOrder]] = {
            key: deque(_in_dealing_order(group, workers, self._arenas[key]))
            for key, group in groups.items()
        }
        self._failures: Counter[str] = Counter()
        self._suspects: deque[HeatOrder] = deque()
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
        return [self._suspects.popleft()], None

    def more(self, key: Hashable | None, count: int) -> list[HeatOrder]:
        group = self._waiting.get(key, deque())
        return [group.popleft() for _ in range(min(count, len(group)))]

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
        """Queue heats again after our own failure: together once, then singly to find the cause."""
        for order, *later in by_pairing(orders):
            self._failures[order.id] += 1
            if self._failures[order.id] == MOST_ATTEMPTS:
                names = ", ".join(repr(entrant.name) for entrant in order.entrants)
                raise TournamentError(
                    f"heat {order.id} failed {MOST_ATTEMPTS} times: {cause}. It has {names}."
                )
            if order.pairing:
                self._pairings.append([order, *later])
            else:
                is_first = self._failures[order.id] == 1
                (self._waiting[batch_key(order)] if is_first else self._suspects).append(order)
        _log.warning("%s; racing its heats again", cause)

    def _remember(self, heat: PastHeat) -> None:
        if pairing := heat.order.pairing:
            self._known[pairing.id][pairing.heat] = heat


def _even_share(heats: int, workers: int, most: int) -> int:
    """A batch size that gives every worker the same number of full batches."""
    return math.ceil(heats / (workers * math.ceil(heats / (workers * most))))


def _in_dealing_order(orders: list[HeatOrder], workers: int, arenas: int) -> Iterator[HeatOrder]:
    """With heats left over for refilling, the workers end together by themselves.

    Without, a worker that was given the slowest entrants would end long after the others. So each
    neighbourhood is then dealt round like cards, and every batch gets the same mix.
    """
    for neighbours in _neighbourhoods(orders):
        hands = math.ceil(len(neighbours) / arenas) if len(orders) <= workers * arenas else 1
        for hand in range(hands):
            yield from neighbours[hand::hands]


def _neighbourhoods(orders: Sequence[HeatOrder]) -> Iterator[list[HeatOrder]]:
    """Put heats of the same few entrants together, so that each network's batch is full."""
    names = sorted({entrant.name for order in orders for entrant in order.entrants})
    number = {name: index for index, name in enumerate(names)}

    def place(order: HeatOrder) -> list[list[int]]:
        numbers = sorted(number[entrant.name] for entrant in order.entrants)
        return [[n // size for n in numbers] for size in (_MOST_ENTRANTS // 2, 4, 2, 1)]

    for _, neighbours in itertools.groupby(sorted(orders, key=place), lambda o: place(o)[0]):
        yield list(neighbours)
