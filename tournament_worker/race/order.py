"""Orders: everything that decides the result of a heat, and of one of its trials."""

from pydantic import Field

from tournament_worker.base.section import Section
from tournament_worker.policies.entrant import Entrant
from tournament_worker.sim.shapes import SLOT_COLOURS
from tournament_worker.spec.colour import as_rgb
from tournament_worker.spec.conditions import Conditions, DrawnConditions
from tournament_worker.spec.looks import Colour, Palette
from tournament_worker.spec.race import Race
from tournament_worker.spec.tournament import SimulatorName, View
from tournament_worker.track.library import TrackRef
from tournament_worker.vehicles.library import builtin_vehicle
from tournament_worker.vehicles.vehicle import Vehicle


class Billing(Section):
    """How films and pages present a heat. It decides nothing, and no policy sees it."""

    event: str = ""
    """The tournament's name."""
    occasion: str = ""
    """Such as `Final`, or the stage's title."""
    is_group: bool = False
    """Whether the heat holds only some of a race's cars, so that its places are not the race's."""
    colours: tuple[str, ...] = ()
    """Each entrant's `#rrggbb`, in slot order."""


class Pairing(Section):
    """A heat's place among those through which its learners keep their state."""

    id: str
    """The same for all those heats, and for no other of the tournament."""
    heat: int
    """Counted from 1."""
    after: str | None
    """The key of the heat before, which in turn covers all before that."""
    learners: tuple[int | None, ...]
    """By slot, each learner's number in the pairing. Two of one version have different pasts."""


class HeatOrder(Section):
    """Everything that decides a heat's result."""

    id: str
    seed: int
    track: TrackRef
    entrants: tuple[Entrant, ...]
    """In slot order."""
    race: Race = Race()
    own_vehicle: Vehicle | None = None
    """The content of the file, if `race.car` names one."""
    conditions: Conditions = Conditions()
    palette: Palette = Palette()
    simulator: SimulatorName = "builtin"
    gui: bool = False
    reward_asset: str | None = None
    """The cache's key for the user's `reward_function.py`."""
    views: tuple[View, ...] = ()
    """The videos to make."""
    simtrace: bool = Field(True, exclude_if=bool)
    """If false, simtraces and moments are left for later, and the steps are packed small."""
    billing: Billing = Billing()
    pairing: Pairing | None = Field(None, exclude_if=lambda pairing: pairing is None)
    """Only with a learner. Without it, nobody is told anything or keeps anything."""

    @property
    def learners(self) -> dict[int, int]:
        """By slot, each learner's number in the pairing."""
        numbers = self.pairing.learners if self.pairing else ()
        return {slot: number for slot, number in enumerate(numbers) if number is not None}

    @property
    def colours(self) -> tuple[Colour, ...]:
        """For films, in slot order. An order without a billing has the colours that cameras see."""
        return tuple(map(as_rgb, self.billing.colours)) or SLOT_COLOURS[: len(self.entrants)]

    @property
    def vehicle(self) -> Vehicle:
        return self.own_vehicle or builtin_vehicle(self.race.car)

    @property
    def assets(self) -> set[str]:
        """What the cache must hold on the machine that races it."""
        named = (self.track.asset, self.reward_asset, *(entrant.asset for entrant in self.entrants))
        return {asset for asset in named if asset}


class TrialOrder(Section):
    heat: HeatOrder
    index: int
    laps: int
    time_limit_s: float
    conditions: DrawnConditions
    park_poses: tuple[tuple[float, float, float], ...]
    """x, y and yaw in finishing order, fresh for this trial."""
    forfeits: dict[int, str] = Field(default_factory=dict)
    """The reason, by slot, for each car that is already out of the heat."""
