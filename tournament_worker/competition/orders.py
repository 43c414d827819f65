"""Turns a schedule's fixtures into orders, with each learner's heats linked into its pairing."""

from collections.abc import Iterable, Sequence

from tournament_worker.competition.fixtures import Fixture, pairings_of
from tournament_worker.competition.plan import Plan
from tournament_worker.competition.progress import Progress
from tournament_worker.competition.summary import HeatSummaries
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PastHeat, as_pairing


def orders_and_past(
    plan: Plan, fixtures: Sequence[Fixture], progress: Progress, results: HeatSummaries
) -> tuple[list[HeatOrder], list[PastHeat]]:
    """The orders of some of the schedule's heats, and the other heats of their pairings."""
    pairings, ids = {one.pairing for one in fixtures}, {one.id for one in fixtures}
    paired = paired_orders(plan, (one for one in progress.fixtures if one.pairing in pairings))
    past = [
        PastHeat(order, stored.digest, stored.repeatable)
        if (stored := results.get(heat))
        else PastHeat(order)
        for heat, order in paired.items()
        if heat not in ids
    ]
    return [paired.get(fixture.id) or plan.order(fixture) for fixture in fixtures], past


def paired_orders(plan: Plan, fixtures: Iterable[Fixture]) -> dict[str, HeatOrder]:
    """By id, the orders of the heats that have a learner. Each pairing must be given whole."""
    return {
        order.id: order
        for heats in pairings_of(fixtures)
        for order in as_pairing(heats[0].pairing, map(plan.order, heats))
    }
