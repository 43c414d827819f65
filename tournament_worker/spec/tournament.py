"""The tournament file as a whole."""

import unicodedata
from collections import Counter
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from tournament_worker.base.section import Section, Several
from tournament_worker.spec.conditions import Conditions
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.spec.job import Job
from tournament_worker.spec.looks import Palette
from tournament_worker.spec.race import Race
from tournament_worker.spec.season import SeasonSpec
from tournament_worker.spec.stages import Stage, lift_stage_keys
from tournament_worker.spec.sweep import Sweep

MAX_ENTRANTS = 2000
MAX_TRACKS = 500
MAX_STAGES = 50

SimulatorName: TypeAlias = Literal["builtin", "gazebo"]
SIMULATORS: tuple[SimulatorName, ...] = get_args(SimulatorName)
Device: TypeAlias = Literal["cpu", "cuda"]
_AS_A_SWITCH = dict.fromkeys(("true", "yes", "on"), "all")
_AS_A_SWITCH |= dict.fromkeys(("false", "no", "off"), "none")
WhichHeats: TypeAlias = Annotated[
    Literal["all", "final", "none"],
    BeforeValidator(lambda value: _AS_A_SWITCH.get(str(value).lower(), value)),
]
View: TypeAlias = Literal["pip", "chase", "top", "onboard", "broadcast"]
VIEWS: tuple[View, ...] = get_args(View)
CAR_VIEWS: tuple[View, ...] = tuple(view for view in VIEWS if view != "broadcast")
"""Those with a video for each car. `broadcast` is one film of the whole heat."""


class ScaledTrack(Section):
    """Another way to write `track` and `track_scale`."""

    path: str
    scale: float = 1.0


class Tournament(Section):
    name: str = Field("Tournament", max_length=200)
    seed: int = 0
    track: Several[str] = Field(min_length=1, max_length=MAX_TRACKS)
    track_dir: str | None = None
    track_scale: float = Field(1.0, ge=1e-4, le=1e4)
    """Multiplies every length of every track."""
    track_open: bool = False
    """A track that ends near its start is meant to, and is no loop that has lost some rows."""
    simulator: SimulatorName = "builtin"
    gui: bool = False
    device: Device = "cpu"
    """Where networks run."""
    stages: tuple[Stage, ...] = Field((Stage(),), min_length=1, max_length=MAX_STAGES)
    video: WhichHeats = "all"
    views: Several[View] = Field(("pip",), min_length=1)
    simtrace: WhichHeats = "all"
    """The others are stored small, and `tournament render` makes their simtraces later."""
    race: Race = Race()
    conditions: Conditions = Conditions()
    palette: Palette = Palette()
    entrants: tuple[EntrantSpec, ...] = Field(min_length=1, max_length=MAX_ENTRANTS)
    checkpoint_wait_s: float = Field(100.0, ge=0)
    """How long to wait for a checkpoint that is not ready."""
    unloadable: Literal["refuse", "forfeit", "skip"] = "refuse"
    """What becomes of an entrant whose model cannot be loaded."""
    deepracer: Job | None = None
    sweep: Sweep | None = None
    """Read by `tournament sweep` alone."""
    season: SeasonSpec | None = None
    """Read by `tournament league` alone."""

    @property
    def stage_races(self) -> list[Race]:
        return [Race.model_validate(dict(self.race) | stage.race) for stage in self.stages]

    @property
    def cars(self) -> list[str]:
        """The cars that the stages use, each once, in the order of the stages."""
        return list(dict.fromkeys(race.car for race in self.stage_races))

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, data: object) -> object:
        return lift_stage_keys(_lift_track_scale(data)) if isinstance(data, dict) else data

    @field_validator("entrants", mode="before")
    @classmethod
    def _text_is_a_model(cls, value: object) -> object:
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list | tuple):
            return value
        return [{"model": item} if isinstance(item, str) else item for item in items]

    @field_validator("entrants")
    @classmethod
    def _names_differ(cls, entries: tuple[EntrantSpec, ...]) -> tuple[EntrantSpec, ...]:
        names = Counter(unicodedata.normalize("NFC", entry.name) for entry in entries if entry.name)
        for name, count in names.items():
            if count > 1:
                raise ValueError(f"duplicate name {name!r}; give each entrant a name of its own")
        return entries

    @model_validator(mode="after")
    def _outputs_name_entrants(self) -> Self:
        names = [entry.name for entry in self.entrants]
        for outputs in self.deepracer.outputs if self.deepracer else ():
            if outputs.entrant not in names:
                raise ValueError(
                    f"deepracer.outputs names {outputs.entrant!r}, but no entrant has that name"
                )
        return self


def _lift_track_scale(data: dict[str, Any]) -> dict[str, Any]:
    value = data.get("track")
    items = value if isinstance(value, list | tuple) else [value]
    if not any(isinstance(item, dict) for item in items):
        return data
    tracks = [item if isinstance(item, dict) else {"path": item} for item in items]
    if any("path" not in track or track.keys() - ScaledTrack.model_fields for track in tracks):
        raise ValueError("a track is a name, a path, or {path: ..., scale: ...}")
    scales = [track.get("scale", data.get("track_scale", 1.0)) for track in tracks]
    if any(scale != data.get("track_scale", scales[0]) for scale in scales):
        raise ValueError("all tracks share one scale; give it once, as track_scale")
    return data | {"track": [track["path"] for track in tracks], "track_scale": scales[0]}
