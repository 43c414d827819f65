"""The race loop's view of the policies, wherever they run."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tournament_worker.base.arrays import Bools, Floats, Ints
from tournament_worker.base.seeds import derive_seed
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.protocol import Actions, Fault, Observations, Policy
from tournament_worker.race.batch import Batch
from tournament_worker.race.order import TrialOrder
from tournament_worker.race.policy_cache import PolicyCache

_LARGEST_COMMAND = 1e6
_DECIMALS = 6
_MOST_ROWS = 128
"""Of one call of a policy. More pictures at once would take more memory, and be no faster."""
_Call: TypeAlias = tuple[Policy, Ints]


@dataclass
class Decisions:
    """One step's answers for a whole batch."""

    commands: Floats
    """(arenas, cars, 2): steering in degrees and speed in m/s."""
    choices: Ints
    """(arenas, cars): the index of a discrete action, or -1."""
    faults: dict[tuple[int, int], Fault] = field(default_factory=dict)
    """By arena and slot."""

    @classmethod
    def blank(cls, batch: Batch) -> "Decisions":
        shape = (batch.size, batch.cars)
        return cls(np.zeros((*shape, 2)), np.full(shape, -1))

    def fill(self, arenas: Ints, slots: Ints, actions: Actions) -> None:
        actions = checked(actions)
        self.commands[arenas, slots] = actions.commands
        if actions.choices is not None:
            self.choices[arenas, slots] = actions.choices
        for row, fault in actions.faults.items():
            self.faults[int(arenas[row]), int(slots[row])] = fault

    def answers(self, seats: list[int]) -> Floats:
        """(n, 3): steering, speed and choice. Seats count through the arenas' slots in order."""
        return np.column_stack([self.commands.reshape(-1, 2)[seats], self.choices.ravel()[seats]])

    def set_answers(self, seats: Ints | list[int], answers: ArrayLike) -> None:
        rows = np.reshape(answers, (len(seats), 3))
        self.commands.reshape(-1, 2)[seats], self.choices.ravel()[seats] = rows[:, :2], rows[:, 2]


class Drivers(Protocol):
    def begin(self, arena: int, trial: TrialOrder) -> None:
        """A trial is about to start. One with index 0 also starts a heat."""

    def decide(self, batch: Batch) -> Decisions:
        """Wait for an answer or a fault from every car that is asking."""


def checked(actions: Actions) -> Actions:
    """Make faults of commands that are no numbers, and round the rest.

    ROS carries steering in radians. Rounding on both sides of that trip makes it exact.
    """
    commands, faults = actions.commands, actions.faults
    if not np.isfinite(commands).all():
        bad = np.flatnonzero(~np.isfinite(commands).all(axis=1)).tolist()
        faults = dict.fromkeys(bad, Fault("its command is not a finite number")) | faults
        commands = np.nan_to_num(commands)
    commands = np.clip(commands, -_LARGEST_COMMAND, _LARGEST_COMMAND).astype(np.float64)
    return Actions(commands.round(_DECIMALS) + 0.0, actions.choices, faults)  # -0.0 becomes 0.0.


def policy_seed(trial: TrialOrder, slot: int) -> int:
    return derive_seed(trial.heat.seed, trial.index, slot, "policy")


class LocalDrivers:
    """Policies in this process. Each answers for all its cars in one call."""

    def __init__(self, cache: PolicyCache, cars: int, timeout_s: float) -> None:
        self._cache, self._cars, self._timeout_s = cache, cars, timeout_s
        self._seated: dict[int, tuple[Entrant, Policy]] = {}
        self._groups: list[tuple[Entrant, Policy, Ints]] | None = None

    def begin(self, arena: int, trial: TrialOrder, without: frozenset[int] = frozenset()) -> None:
        """Slots in `without` are left for the caller to drive, as are those of learners."""
        for slot, entrant in enumerate(trial.heat.entrants):
            seat = arena * self._cars + slot
            if slot in trial.forfeits or slot in without or slot in trial.heat.learners:
                continue
            if seat not in self._seated:
                policy = self._cache.take(entrant, trial.heat.vehicle)
                self._seated[seat], self._groups = (entrant, policy), None
            self._seated[seat][1].begin(seat, policy_seed(trial, slot))

    def decide(self, batch: Batch) -> Decisions:
        decisions = Decisions.blank(batch)
        self._ask(batch, batch.asking.ravel(), decisions)
        return decisions

    def repeated(self, arena: int) -> int:
        """How many answers in the arena's heat were known without asking a policy."""
        return 0

    def end(self, arena: int) -> None:
        """The arena's heat is over."""
        for seat in range(arena * self._cars, (arena + 1) * self._cars):
            if seat in self._seated:
                policy, self._groups = self._seated.pop(seat)[1], None
                policy.end(seat)
                self._cache.give_back(policy)

    def _ask(self, batch: Batch, wanted: Bools, decisions: Decisions) -> None:
        asked, answers = [], []
        for policy, seats, seen in self._observed(batch, wanted):
            asked.append(seats)
            answers.append(policy.act(seats, seen, self._timeout_s))
        if asked:
            decisions.fill(*np.divmod(np.concatenate(asked), self._cars), Actions.joined(answers))

    def _observed(self, batch: Batch, wanted: Bools) -> Iterator[tuple[Policy, Ints, Observations]]:
        """What the `wanted` seats see, for one call of a policy at a time.

        A network's weights push the track's textures out of the processor's cache. So the sensors
        are read for several calls at once.
        """
        for sensors, calls in self._readings(wanted):
            arenas, slots = np.divmod(np.concatenate([seats for _, seats in calls]), self._cars)
            seen, first = {name: batch.observe(name, arenas, slots) for name in sensors}, 0
            for policy, seats in calls:
                rows = slice(first, first := first + len(seats))
                yield policy, seats, {name: reading[rows] for name, reading in seen.items()}

    def _readings(self, wanted: Bools) -> Iterator[tuple[tuple[str, ...], list[_Call]]]:
        """Calls that need the same sensors, with at most `_MOST_ROWS` seats between them."""
        gathered: dict[tuple[str, ...], list[_Call]] = defaultdict(list)
        rows: Counter[tuple[str, ...]] = Counter()
        for entrant, policy, all_seats in self._by_policy() if wanted.any() else ():
            own, sensors = all_seats[wanted[all_seats]], entrant.sensors
            calls = math.ceil(len(own) / _MOST_ROWS)
            for seats in (own[call::calls] for call in range(calls)):
                if rows[sensors] + len(seats) > _MOST_ROWS:
                    del rows[sensors]
                    yield sensors, gathered.pop(sensors)
                gathered[sensors].append((policy, seats))
                rows[sensors] += len(seats)
        yield from gathered.items()

    def _by_policy(self) -> list[tuple[Entrant, Policy, Ints]]:
        if self._groups is None:
            seats = defaultdict(list)
            for seat, (_, policy) in self._seated.items():
                seats[policy].append(seat)
            self._groups = [(*self._seated[own[0]], np.array(own)) for own in seats.values()]
        return self._groups
