"""For the estimate of a run's time: what share of its decisions will have to be computed."""

from collections.abc import Callable, Sequence

from tournament_worker.race.heat import FinishedHeat
from tournament_worker.race.order import HeatOrder

_ENTRANTS = 4
_MOST_HEATS = 12


def computed(heats: Sequence[FinishedHeat]) -> int:
    return sum(heat.record.decisions - heat.repeated for heat in heats)


def share_of(heats: Sequence[FinishedHeat]) -> float:
    return computed(heats) / max(sum(heat.record.decisions for heat in heats), 1)


def computed_share(
    orders: Sequence[HeatOrder],
    race: Callable[[list[HeatOrder]], list[FinishedHeat]],
    workers: int = 1,
) -> float:
    """Race a few entrants' heats with one seed. `orders` must be in no special order.

    A car's run is that of its entrant, slot and seed. The first heats, whose runs are all new,
    compute more than the later ones, which meet those runs again. Workers that race one seed at
    the same moment each meet its runs as new.
    """
    names: set[str] = set()
    sample = [order for order in orders if order.seed == orders[0].seed]
    for order in sample:
        if len(names) < _ENTRANTS:
            names.update(entrant.name for entrant in order.entrants)
    first, later, begun = [], [], set[tuple[str, int, int]]()
    for order in sample:
        if all(entrant.name in names for entrant in order.entrants):
            if begun.isdisjoint(_runs(order)):
                first.append(order)
                begun |= _runs(order)
            else:
                later.append(order)
    first_share = share_of(race(first))
    later = [order for order in later if _runs(order) <= begun][:_MOST_HEATS]
    later_share = share_of(race(later)) if later else first_share
    new = len(set().union(*map(_runs, orders))) / sum(len(order.entrants) for order in orders)
    new = min(new * max(workers / len({order.seed for order in orders}), 1), 1)
    return new * first_share + (1 - new) * later_share


def _runs(order: HeatOrder) -> set[tuple[str, int, int]]:
    return {(entrant.name, slot, order.seed) for slot, entrant in enumerate(order.entrants)}
