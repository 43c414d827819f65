"""The policy that drives for every kind of network."""

import time
from contextlib import suppress

import numpy as np

from tournament_worker.base.arrays import Ints, Table
from tournament_worker.base.cache import opened_asset
from tournament_worker.policies.network.controls import decode
from tournament_worker.policies.network.description import read_description
from tournament_worker.policies.network.feeds import Feeder, Tensor
from tournament_worker.policies.network.session import GraphError, Session, row_of
from tournament_worker.policies.protocol import Actions, Fault, Observations, Policy, too_slow
from tournament_worker.vehicles.vehicle import Vehicle

# The runtime's own message is left out: it names source lines that differ between its builds.
_FAILED = Fault("the network failed on its observation")


class NetworkPolicy(Policy):
    def __init__(self, asset: str, vehicle: Vehicle, device: str) -> None:
        self._description = read_description(asset)
        with opened_asset(asset) as folder:
            graph = folder / self._description.graph_file
            self._session = Session(graph, self._description, device)
        self._feeder = Feeder(self._description.feeds, vehicle)
        self.memory = self._feeder.memory

    def begin(self, seat: int, seed: int) -> None:
        self._feeder.begin(seat, seed)

    def act(self, seats: Ints, observations: Observations, timeout_s: float) -> Actions:
        inputs = self._feeder.inputs(seats, observations)
        if len(seats) == 1:
            return self._alone(seats, inputs, timeout_s)
        if self._session.batches:
            with suppress(GraphError):  # Running the rows singly finds the one at fault.
                started = time.monotonic()
                outputs = self._session.run(inputs, len(seats))
                if time.monotonic() - started <= timeout_s:
                    return self._answer(seats, outputs)
        rows = range(len(seats))
        return Actions.joined(
            [self._alone(seats[r : r + 1], row_of(inputs, r), timeout_s) for r in rows]
        )

    def watch(self, seats: Ints, observations: Observations) -> None:
        self._feeder.inputs(seats, observations)

    def end(self, seat: int) -> None:
        self._feeder.end(seat)

    def _alone(self, seats: Ints, inputs: dict[str, Tensor], timeout_s: float) -> Actions:
        started = time.monotonic()
        try:
            outputs = self._session.run(inputs, 1)
        except GraphError:
            return Actions(np.zeros((1, 2)), faults={0: _FAILED})
        if time.monotonic() - started > timeout_s:
            return Actions(np.zeros((1, 2)), faults={0: too_slow(timeout_s)})
        return self._answer(seats, outputs)

    def _answer(self, seats: Ints, outputs: dict[str, Table]) -> Actions:
        self._feeder.remember(seats, outputs)
        return decode(self._description, outputs, len(seats))
