"""What the local engine and its workers tell each other. Only a worker starts an exchange."""

from dataclasses import dataclass, field

from tournament_worker.base.errors import TournamentError
from tournament_worker.outputs.outbox import Upload
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PastHeat
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import TrialSteps


@dataclass(frozen=True)
class Idle:
    """The worker has no heats. It is answered, sooner or later, by a `Job`."""


@dataclass(frozen=True)
class Alive:
    """The race loop is still stepping."""


@dataclass(frozen=True)
class Job:
    orders: list[HeatOrder]
    out: str | None
    """The output whose outbox gets the heats' files. Without one, the steps come back instead."""
    alone: bool
    """Nothing else is running, so a missed deadline is the entrant's own fault."""
    past: list[PastHeat]
    """If the orders are of a pairing with a learner, what is known of each of its heats."""
    isolates: bool = False
    """Processes keep dying, so every network is to run in a child process."""


@dataclass(frozen=True)
class Room:
    """The worker has free arenas. It is answered at once, by up to this many orders."""

    arenas: int


@dataclass(frozen=True)
class Done:
    record: HeatRecord
    upload: Upload | None = None
    trials: list[TrialSteps] = field(default_factory=list)
    repeated: int = 0
    """As in `FinishedHeat`."""


@dataclass(frozen=True)
class TimedOut:
    heat: str


@dataclass(frozen=True)
class Failed:
    error: TournamentError
