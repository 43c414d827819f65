"""A Python entrant as a `Policy`: a fresh child process for each seat of each heat."""

import numpy as np

from tournament_worker.base.arrays import Ints
from tournament_worker.policies.code.child import LOAD_TIMEOUT_S, Child, gather
from tournament_worker.policies.code.launch import Launch
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.protocol import Actions, Observations, Policy
from tournament_worker.vehicles.vehicle import Vehicle

_RESET_TIMEOUT_S = 10.0


class CodePolicy(Policy):
    def __init__(self, entrant: Entrant, vehicle: Vehicle) -> None:
        self._asset = asset = str(entrant.asset)
        self._sensors = entrant.sensors
        self._launch = Launch.of(asset)
        self._arguments = self._launch.arguments(entrant.options, vehicle.step_s)
        self._children: dict[int, Child] = {}
        self._loading: list[Child] = []
        self._seeds: dict[int, int] = {}
        """Of the seats whose trial has begun, but whose policy has not heard of it."""

    def begin(self, seat: int, seed: int) -> None:
        """Only starts the process. `act` waits for it, so that a batch's children load at once."""
        if seat not in self._children:
            child = self._children[seat] = Child(self._asset)
            child.ask("load", self._launch.file, seed)
            self._loading.append(child)
        self._seeds[seat] = seed

    def act(self, seats: Ints, observations: Observations, timeout_s: float) -> Actions:
        if self._seeds:
            self._prepare(timeout_s)
        children = [self._children[seat] for seat in seats.tolist()]
        for row, child in enumerate(children):
            child.ask("act", self._observation(child, observations, row), timeout_s=timeout_s)
        gather(children, timeout_s)
        actions = Actions(np.zeros((len(children), 2)))
        for row, child in enumerate(children):
            actions.commands[row] = child.numbers(2) or 0
            if child.fault:
                actions.faults[row] = child.fault
        return actions

    def child(self, seat: int) -> Child:
        return self._children[seat]

    def end(self, seat: int) -> None:
        self._seeds.pop(seat, None)
        if child := self._children.pop(seat, None):
            child.close()
            self._loading = [other for other in self._loading if other is not child]

    def close(self) -> None:
        for seat in list(self._children):
            self.end(seat)

    def _prepare(self, timeout_s: float) -> None:
        """Finish loading and resetting, before the decision's clock starts."""
        gather(self._loading, LOAD_TIMEOUT_S)
        for child in self._loading:
            child.ask("make", *self._arguments)
        gather(self._loading, LOAD_TIMEOUT_S)
        for seat, seed in self._seeds.items():
            self._children[seat].ask("reset", seed)
        gather(self._children.values(), max(timeout_s, _RESET_TIMEOUT_S))
        self._loading, self._seeds = [], {}

    def _observation(self, child: Child, observations: Observations, row: int) -> dict[str, object]:
        # A copy is writable, whatever buffer the engine's array came from.
        return {
            sensor: child.params(observations[sensor], row)
            if sensor == "state"
            else observations[sensor][row].copy()
            for sensor in self._sensors
        }
