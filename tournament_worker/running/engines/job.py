"""Races what a worker or a Ray task is given: a batch of heats, or the rest of a pairing."""

from collections.abc import Callable, Iterator, Sequence

from tournament_worker.race.heat import FinishedHeat
from tournament_worker.race.heat_runner import HeatRunner
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PairingRun
from tournament_worker.running.engines.messages import Job, TimedOut


def race_job(
    runner: HeatRunner,
    job: Job,
    more: Callable[[int], Sequence[HeatOrder]] = lambda arenas: [],
    on_step: Callable[[], None] = lambda: None,
) -> Iterator[FinishedHeat | TimedOut]:
    """Each heat's result, or else that it must be raced again with nothing else running."""
    if job.isolates:
        runner.isolate_networks()
    if job.orders[0].pairing:
        run = PairingRun(job.orders, job.past, job.alone)
        yield from runner.race_pairing(run, on_step)
        yield from (TimedOut(order.id) for order in run.unraced)
        return
    for heat in runner.race(job.orders, more, on_step):
        yield TimedOut(heat.record.order.id) if heat.timed_out and not job.alone else heat
