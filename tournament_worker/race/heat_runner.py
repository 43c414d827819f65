"""Races batches of heats in this process, refilling each arena as its heat ends."""

import contextlib
from collections.abc import Callable, Generator, Iterator, Sequence

from tournament_worker.race.batch import Batch, world_spec_of
from tournament_worker.race.drivers import LocalDrivers
from tournament_worker.race.heat import FinishedHeat, Heat
from tournament_worker.race.learners import Learners
from tournament_worker.race.loop import RaceLoop
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PairingRun
from tournament_worker.race.policy_cache import PolicyCache
from tournament_worker.race.sharing.drivers import Known, SharingDrivers
from tournament_worker.sim.factory import SimulatorCache


class HeatRunner:
    """Keeps what is costly to set up, policies and the simulator, from one batch to the next."""

    def __init__(self, known: Known | None = None) -> None:
        """Without `known` it takes no short cuts: every step is drawn and decided."""
        self._known = known
        self._cache = PolicyCache()
        self._simulators = SimulatorCache()

    def race(
        self,
        first: Sequence[HeatOrder],
        more: Callable[[int], Sequence[HeatOrder]],
        on_step: Callable[[], None] = lambda: None,
    ) -> Iterator[FinishedHeat]:
        """Race heats that can share a batch. `more(n)` gives up to n more, for free arenas."""
        assert not any(order.pairing for order in first), "such heats need `race_pairing`"
        return self._race(first, more, on_step, None)

    def race_pairing(
        self, run: PairingRun, on_step: Callable[[], None] = lambda: None
    ) -> Generator[FinishedHeat, None, None]:
        """Race the heats of one pairing with a learner, in order, and yield those that are new."""
        with contextlib.closing(Learners()) as learners:
            while order := run.next_order():
                (heat,) = self._race([order], lambda arenas: [], on_step, learners)
                if new := run.add(heat):
                    yield new

    def isolate_networks(self) -> None:
        """From the next heat on, a network that crashes forfeits, whatever its graph looks like."""
        self._cache.isolates = True

    def close(self) -> None:
        self._cache.close()
        self._simulators.close()

    def _race(
        self,
        first: Sequence[HeatOrder],
        more: Callable[[int], Sequence[HeatOrder]],
        on_step: Callable[[], None],
        learners: Learners | None,
    ) -> Iterator[FinishedHeat]:
        batch = new_batch(first, self._simulators)
        drivers = LocalDrivers(self._cache, batch.cars, batch.race.decision_timeout_s)
        if self._known and first[0].simulator == "builtin" and not learners:
            drivers = SharingDrivers(self._cache, batch, self._known)
        loop = RaceLoop(batch, drivers, learners)
        heats: dict[int, Heat] = {}

        def advance(arena: int) -> bool:
            trial = heats[arena].next_trial()
            if trial is not None:
                loop.begin(arena, trial)
            return trial is not None

        def start(orders: Sequence[HeatOrder]) -> None:
            free = [arena for arena in range(batch.size) if arena not in heats]
            for arena, order in zip(free, orders, strict=False):
                heats[arena] = Heat(order)
                advance(arena)

        try:
            start(first)
            while heats:
                ended = loop.step()
                on_step()
                for arena, result in ended:
                    heats[arena].add(result)
                    if not advance(arena):
                        drivers.end(arena)
                        yield heats.pop(arena).finish(drivers.repeated(arena))
                if ended and len(heats) < batch.size:
                    start(more(batch.size - len(heats)))
        finally:
            loop.close()
            for arena in heats:
                drivers.end(arena)


def new_batch(orders: Sequence[HeatOrder], simulators: SimulatorCache) -> Batch:
    """Make a batch with one arena for each order. The orders must have the same `batch_key`."""
    order, world_spec = orders[0], world_spec_of(orders[0])
    sensors = frozenset(sensor for entrant in order.entrants for sensor in entrant.sensors)
    simulator = simulators.get(order.simulator, world_spec, len(orders), sensors, order.gui)
    return Batch(world_spec, order.race, simulator, len(orders))
