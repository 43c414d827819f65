"""Races batches of heats in this process, refilling each lane as its heat ends."""

from collections.abc import Callable, Iterator, Sequence

from tournament_worker.race.batch import Batch, venue_of
from tournament_worker.race.drivers import LocalDrivers, Stable
from tournament_worker.race.heat import FinishedHeat, Heat
from tournament_worker.race.loop import RaceLoop
from tournament_worker.race.order import HeatOrder
from tournament_worker.sim.factory import SimulatorKeeper


class Paddock:
    """Keeps what is costly to set up, policies and the simulator, from one batch to the next."""

    def __init__(self) -> None:
        self._stable = Stable()
        self._simulators = SimulatorKeeper()

    def race(
        self,
        first: Sequence[HeatOrder],
        more: Callable[[int], Sequence[HeatOrder]],
        on_step: Callable[[], None] = lambda: None,
    ) -> Iterator[FinishedHeat]:
        """Race heats of one `setting`, a lane for each of `first`. `more(n)` gives up to n more."""
        batch = new_batch(first, self._simulators)
        drivers = LocalDrivers(self._stable, batch.cars, batch.race.decision_timeout_s)
        loop = RaceLoop(batch, drivers)
        heats: dict[int, Heat] = {}

        def advance(lane: int) -> bool:
            trial = heats[lane].next_trial()
            if trial is not None:
                loop.begin(lane, trial)
            return trial is not None

        def start(orders: Sequence[HeatOrder]) -> None:
            free = [lane for lane in range(batch.size) if lane not in heats]
            for lane, order in zip(free, orders, strict=False):
                heats[lane] = Heat(order)
                advance(lane)

        try:
            start(first)
            while heats:
                ended = loop.step()
                on_step()
                for lane, result in ended:
                    heats[lane].add(result)
                    if not advance(lane):
                        drivers.end(lane)
                        yield heats.pop(lane).finish()
                if ended and len(heats) < batch.size:
                    start(more(batch.size - len(heats)))
        finally:
            loop.close()
            for lane in heats:
                drivers.end(lane)

    def close(self) -> None:
        self._stable.close()
        self._simulators.close()


def new_batch(orders: Sequence[HeatOrder], simulators: SimulatorKeeper) -> Batch:
    """A lane for each of some orders of one `setting`."""
    order, venue = orders[0], venue_of(orders[0])
    sensors = frozenset(sensor for entrant in order.entrants for sensor in entrant.sensors)
    simulator = simulators.get(order.simulator, venue, len(orders), sensors, order.gui)
    return Batch(venue, order.race, simulator, len(orders))
