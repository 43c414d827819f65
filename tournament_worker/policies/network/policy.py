"""The policy that drives for every kind of network."""

import functools
from contextlib import suppress

import numpy as np

from tournament_worker.base.arrays import Ints, Table
from tournament_worker.base.cache import asset_file, opened_asset
from tournament_worker.policies.network.controls import decode
from tournament_worker.policies.network.description import read_description
from tournament_worker.policies.network.feeds import Feeder, Tensor
from tournament_worker.policies.network.isolation.runtime import CrashError, GreedError
from tournament_worker.policies.network.isolation.steadiness import is_steady
from tournament_worker.policies.network.runtimes import GraphError, TooSlowError
from tournament_worker.policies.network.session import Session, row_of
from tournament_worker.policies.protocol import Actions, Fault, Observations, Policy, too_slow
from tournament_worker.vehicles.vehicle import Vehicle

# The runtime's own message is left out: it names source lines that differ between its builds.
_FAILED = Fault("the network failed on its observation")
_FAULTS = {
    CrashError: Fault("the network crashed on its observation"),
    GreedError: Fault("the network ran out of memory on its observation", timed_out=True),
}


class NetworkPolicy(Policy):
    def __init__(self, asset: str, vehicle: Vehicle, device: str) -> None:
        self._asset, self._device = asset, device
        self._description = read_description(asset)
        self._is_isolated = not is_steady(asset, self._description)
        self._loaded: Session | None = None
        self._feeder = Feeder(self._description.feeds, vehicle)
        self.memory = self._feeder.memory

    def isolate(self) -> None:
        if not self._is_isolated:
            self.close()
            self._is_isolated = True

    def begin(self, seat: int, seed: int) -> None:
        self._session()
        self._feeder.begin(seat, seed)

    def act(self, seats: Ints, observations: Observations, timeout_s: float) -> Actions:
        session, inputs = self._session(), self._feeder.inputs(seats, observations)
        session.timeout_s = timeout_s
        if len(seats) == 1:
            return self._alone(session, seats, inputs)
        if session.batches:
            with suppress(GraphError):  # Running the rows singly finds the one at fault.
                return self._answer(seats, session.run(inputs, len(seats)))
        rows = range(len(seats))
        return Actions.joined(
            [self._alone(session, seats[r : r + 1], row_of(inputs, r)) for r in rows]
        )

    def watch(self, seats: Ints, observations: Observations) -> None:
        self._feeder.inputs(seats, observations)

    def end(self, seat: int) -> None:
        self._feeder.end(seat)

    def close(self) -> None:
        if self._loaded:
            self._loaded.close()
        self._loaded = None

    def _session(self) -> Session:
        if self._loaded is None:
            file, rest = self._description.graph_file, (self._description, self._device)
            if self._is_isolated:
                self._loaded = Session(functools.partial(asset_file, self._asset, file), *rest)
            else:
                with opened_asset(self._asset) as folder:
                    session = Session(folder / file, *rest)
                self._loaded = session  # Only now is it known to be whole.
        return self._loaded

    def _alone(self, session: Session, seats: Ints, inputs: dict[str, Tensor]) -> Actions:
        try:
            outputs = session.run(inputs, 1)
        except TooSlowError:
            return Actions(np.zeros((1, 2)), faults={0: too_slow(session.timeout_s)})
        except GraphError as error:
            return Actions(np.zeros((1, 2)), faults={0: _FAULTS.get(type(error), _FAILED)})
        return self._answer(seats, outputs)

    def _answer(self, seats: Ints, outputs: dict[str, Table]) -> Actions:
        self._feeder.remember(seats, outputs)
        return decode(self._description, outputs, len(seats))
