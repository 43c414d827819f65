"""The track settings of the `deepracer` package: the parameters of a DeepRacer training job."""

from dataclasses import dataclass
from typing import Any

from tournament_worker.base.errors import about
from tournament_worker.base.parsing.normaliser import Normaliser, fields_of
from tournament_worker.base.parsing.yaml_file import parse_mapping, validate_tree
from tournament_worker.base.section import Section
from tournament_worker.spec.deepracer.parameters import Parameters
from tournament_worker.spec.deepracer.rules import Rules
from tournament_worker.spec.deepracer.translate import race_type, world_name
from tournament_worker.spec.race import Race
from tournament_worker.spec.reader import MAX_FILE_BYTES
from tournament_worker.storage.locations import parent, read_file
from tournament_worker.storage.typed_paths import typed_path

USUAL_WORLD = "reInvent2019_wide"

_SWITCHED_ON = (
    "CHANGE_START_POSITION",
    "ALTERNATE_DRIVING_DIRECTION",
    "RANDOMIZE_OBSTACLE_LOCATIONS",
    "RANDOMIZE_BOT_CAR_LOCATIONS",
    "ENABLE_MERCY_RESET",
)
_ASSUMED = dict.fromkeys(_SWITCHED_ON, "true") | {"RESET_BEHIND_DIST": "1.5"}
"""Where the package's defaults differ from the simulator's."""
_OBSTACLE_GAP = "MIN_DISTANCE_BETWEEN_OBSTACLES"
_LAP_LIMIT_S, _LONGEST_S = 180.0, 20_000.0
"""The package promises to end an episode after the first of these."""


class _Imported(Section):
    race: Race


@dataclass(frozen=True)
class TrackSettings:
    world: str
    """Empty if none is named, as is `track_dir`."""
    track_dir: str
    race: Race
    obstacle_gap: float
    """The least between obstacles, as a fraction of the lap."""
    advance: float
    """How far the start moves for each episode, as a fraction of the lap."""
    alternates: bool

    def race_keys(self, lap_m: float) -> dict[str, Any]:
        """The first episode's `race` section, on a track of this length."""
        keys = self.race.model_dump(exclude_unset=True)
        if self.race.obstacles.count:
            keys["obstacles"]["min_distance_m"] = self.obstacle_gap * lap_m
        laps = self.race.laps if self.race.continuous else 1
        return keys | {"laps": laps, "time_limit_s": min(laps * _LAP_LIMIT_S, _LONGEST_S)}


def read_track_settings(location: str | None) -> TrackSettings:
    """A key that the file lacks has the value that the package would give it."""
    source = location or "the default track settings"
    tree: Any = parse_mapping(read_file(location, MAX_FILE_BYTES), source) if location else {}
    given = Parameters.from_yaml(tree, source)
    if given.get("action_space"):
        raise given.refusal("action_space", "belongs in the agent settings: use --model-metadata.")
    given.refuse_empty("WORLD_NAME", *_ASSUMED)
    given.assume(_ASSUMED)
    _check_what_is_not_simulated(given)
    rules = Rules(given)
    normaliser = Normaliser(source, fields_of(_Imported), rules.origins)
    imported, _ = validate_tree(_Imported, {"race": rules.race()}, normaliser)
    gap_percent = given.number(_OBSTACLE_GAP, 16.0)
    if not 0 < gap_percent < 100:
        raise given.refusal(_OBSTACLE_GAP, "is a percentage of the lap. Keep it between 0 and 100.")
    advance = given.number("ROUND_ROBIN_ADVANCE_DIST", 0.05)
    if not 0 <= advance <= 1:
        raise given.refusal(
            "ROUND_ROBIN_ADVANCE_DIST", "is a fraction of the lap. Keep it from 0 to 1."
        )
    is_named = given.get("WORLD_NAME") or given.get("TRACK_DIRECTION_CLOCKWISE")
    given.assume({"WORLD_NAME": USUAL_WORLD})
    world, beside = world_name(given), parent(location) if location else "."
    track_dir = given.text("TRACK_DIR")
    with about(source):
        world, track_dir = typed_path(world, beside), typed_path(track_dir, beside)
    settings = TrackSettings(
        world=world if is_named else "",
        track_dir=track_dir,
        race=imported.race,
        obstacle_gap=gap_percent / 100,
        advance=advance if given.flag("CHANGE_START_POSITION") else 0.0,
        alternates=given.flag("ALTERNATE_DRIVING_DIRECTION"),
    )
    given.check_unknown_keys()
    return settings


def _check_what_is_not_simulated(given: Parameters) -> None:
    if race_type(given) in ("HEAD_TO_MODEL", "F1"):
        raise given.refusal(
            "RACE_TYPE",
            "cannot be honoured: the client's car is the only racer. For other cars, use "
            "HEAD_TO_BOT and set NUMBER_OF_BOT_CARS.",
        )
    if given.flag("ENABLE_DOMAIN_RANDOMIZATION"):
        raise given.refusal(
            "ENABLE_DOMAIN_RANDOMIZATION",
            "cannot be honoured: DeepRacer's random lights are not simulated. Set it to false.",
        )
