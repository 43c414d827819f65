"""The tournament file as a whole."""

from typing import Literal, TypeAlias

from pydantic import Field, field_validator

from tournament_worker.spec.base import Section
from tournament_worker.spec.conditions import Conditions
from tournament_worker.spec.entrant import Entry
from tournament_worker.spec.looks import Palette
from tournament_worker.spec.race import Race
from tournament_worker.spec.stages import Stage

SimulatorName: TypeAlias = Literal["builtin", "gazebo"]
View: TypeAlias = Literal["pip", "chase", "top"]


class Tournament(Section):
    name: str = "Tournament"
    seed: int = 0
    track: tuple[str, ...] = Field(min_length=1)
    track_dir: str | None = None
    simulator: SimulatorName = "builtin"
    gui: bool = False
    stages: tuple[Stage, ...] = Field((Stage(),), min_length=1)
    video: Literal["all", "final", "none"] = "all"
    views: tuple[View, ...] = Field(("pip",), min_length=1)
    race: Race = Race()
    conditions: Conditions = Conditions()
    palette: Palette = Palette()
    entrants: tuple[Entry, ...] = Field(min_length=1)
    checkpoint_wait_s: float = Field(100.0, ge=0)
    """How long to wait for a checkpoint that is not ready."""
    unloadable: Literal["refuse", "forfeit"] = "refuse"
    """What becomes of an entrant whose model cannot be loaded."""

    @field_validator("track", mode="before")
    @classmethod
    def _one_track_is_a_list(cls, value: object) -> object:
        return value if isinstance(value, list | tuple) else [value]
