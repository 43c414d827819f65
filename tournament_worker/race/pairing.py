"""The heats through which learners keep their state, and how to take them up part of the way in.

A learner's state is arbitrary and untrusted, so it is never saved. It follows from the orders of
the heats before, and comes back when those are raced again.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tournament_worker.race.heat import FinishedHeat
from tournament_worker.race.heat_key import heat_key
from tournament_worker.race.order import HeatOrder, Pairing
from tournament_worker.race.record import HeatRecord

_NOT_REPEATABLE = "it follows a heat of its learner that is not repeatable"
_CAME_OUT_OTHERWISE = "an earlier heat came out otherwise when it was raced to restore its learner"


class PastHeat(NamedTuple):
    """A heat of a pairing whose result is not wanted. The rest is from its record, if any."""

    order: HeatOrder
    digest: str | None = None
    repeatable: bool = True

    @classmethod
    def of(cls, record: HeatRecord) -> "PastHeat":
        return cls(record.order, record.digest, record.repeatable)


def as_pairing(pairing_id: str, orders: Iterable[HeatOrder]) -> Iterator[HeatOrder]:
    """The orders, each with its place in a pairing that is made of them."""
    numbers: dict[str, int] = {}
    after = None
    for heat, order in enumerate(orders, 1):
        learners = tuple(
            numbers.setdefault(one.name, len(numbers))
            if one.learns and not one.unloadable
            else None
            for one in order.entrants
        )
        pairing = Pairing(id=pairing_id, heat=heat, after=after, learners=learners)
        order = order.model_copy(update={"pairing": pairing})
        after = heat_key(order)
        yield order


def by_pairing(orders: Iterable[HeatOrder]) -> list[list[HeatOrder]]:
    """The heats of each pairing together and in order, and every other heat by itself."""
    groups: dict[str | int, list[HeatOrder]] = {}
    for index, order in enumerate(orders):
        groups.setdefault(order.pairing.id if order.pairing else index, []).append(order)
    return [sorted(group, key=_number) for group in groups.values()]


def heats_raced_again(orders: Iterable[HeatOrder]) -> int:
    """How many other heats it takes to bring back the learners of these."""
    return sum(_number(heats[-1]) - len(heats) for heats in by_pairing(orders))


class PairingRun:
    """One attempt at some heats of a pairing. It starts at the first heat, with fresh learners.

    It ends at a missed deadline, which load can cause, and leaves the rest `unraced`. If it is
    `alone` on the machine, it is the second try of its first heat, whose result therefore stands.
    """

    def __init__(self, orders: Sequence[HeatOrder], past: Sequence[PastHeat], alone: bool) -> None:
        self.unraced = deque(sorted(orders, key=_number))
        self._past = {_number(heat.order): heat for heat in past}
        self._alone, self._has_ended, self._heat = alone, False, 1
        self._first = _number(self.unraced[0])
        self._doubts: tuple[str, ...] = ()

    def next_order(self) -> HeatOrder | None:
        if self._has_ended or not self.unraced:
            return None
        if _number(self.unraced[0]) == self._heat:
            return self.unraced[0]
        return self._past[self._heat].order.model_copy(update={"views": ()})

    def add(self, heat: FinishedHeat) -> FinishedHeat | None:
        """Take the result of `next_order`, and return it if it is wanted and stands."""
        # With doubts, more tries would mend nothing, and code that always hangs would need many.
        is_last_try = self._alone and (self._heat <= self._first or self._doubts)
        if heat.timed_out and not is_last_try:
            self._has_ended = True
            return None
        record, doubts = heat.record, self._doubts
        is_wanted = _number(self.unraced[0]) == self._heat
        then = PastHeat(record.order) if is_wanted else self._past[self._heat]
        self._heat += 1
        if not (record.repeatable and then.repeatable):
            self._doubts = doubts or (_NOT_REPEATABLE,)
        elif then.digest not in (None, record.digest):
            self._doubts = doubts or (_CAME_OUT_OTHERWISE,)
        if not is_wanted:
            return None
        self.unraced.popleft()
        reasons = (*record.not_repeatable_because, *doubts)
        keys = {"repeatable": not reasons, "not_repeatable_because": reasons}
        return replace(heat, record=record.model_copy(update=keys))


def _number(order: HeatOrder) -> int:
    return order.pairing.heat if order.pairing else 1
