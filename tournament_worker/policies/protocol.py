"""What the race loop asks of a policy.

One policy object drives every car that its entrant has in a batch of heats. Each such car has a
*seat*, a small number that is its own from its first `begin` to its `end`. What a seat answers
may depend only on its own seed and observations, never on the other seats.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tournament_worker.base.arrays import Floats, Ints

Observations: TypeAlias = Mapping[str, Any]
"""By sensor, one row a seat: arrays as `Simulator.sense` gives them, and `States` for `state`."""


class Fault(NamedTuple):
    """Why a seat gave no answer. Its car forfeits the heat."""

    reason: str
    timed_out: bool = False
    """Load can cause a timeout, so the heat is first rerun alone."""


def too_slow(timeout_s: float) -> Fault:
    return Fault(f"gave no answer within {timeout_s:g} s", timed_out=True)


@dataclass
class Actions:
    """One row a seat, as the simtrace logs them: before clamping and version scaling."""

    commands: Floats
    """(n, 2): steering in degrees, left positive, and speed in m/s."""
    choices: Ints | None = None
    """(n,): the index of the action, if the action space is discrete."""
    faults: dict[int, Fault] = field(default_factory=dict)
    """By row. The commands of these rows are ignored."""

    @staticmethod
    def joined(parts: Sequence["Actions"]) -> "Actions":
        """Their rows, one after another. Where only some have choices, the others' are -1."""
        whole, first = Actions(np.concatenate([part.commands for part in parts])), 0
        choices = np.full(len(whole.commands), -1)
        for part in parts:
            if part.choices is not None:
                choices[first : first + len(part.choices)], whole.choices = part.choices, choices
            whole.faults |= {first + row: fault for row, fault in part.faults.items()}
            first += len(part.commands)
        return whole


class Memory(Enum):
    """What a seat's answer depends on, beside its latest observation."""

    NONE = auto()
    OBSERVATIONS = auto()
    """Its seed and the trial's earlier observations, which `watch` can take in."""
    HIDDEN = auto()
    """Something that only `act` keeps up to date."""


class Policy(ABC):
    """An entrant's mistakes come back as `Actions.faults`. An exception means that we failed."""

    memory = Memory.HIDDEN

    def isolate(self) -> None:  # noqa: B027
        """Processes keep dying. From now on, run the entrant's native code in a child process."""

    def begin(self, seat: int, seed: int) -> None:  # noqa: B027
        """A trial starts for this seat. Loading belongs here, outside the decision timeout."""

    @abstractmethod
    def act(self, seats: Ints, observations: Observations, timeout_s: float) -> Actions:
        """Answer one observation for each seat, allowing each `timeout_s` of wall clock."""

    def watch(self, seats: Ints, observations: Observations) -> None:  # noqa: B027
        """In place of `act`: take in one observation for each seat, whose answer is known."""

    def end(self, seat: int) -> None:  # noqa: B027
        """The seat's heat is over. Keep nothing of it."""

    def close(self) -> None:  # noqa: B027
        """Release whatever it holds."""
