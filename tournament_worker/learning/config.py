"""The environments' arguments, checked and resolved as a tournament file's keys are."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.competition.field_tracks import fields_edition, track_for
from tournament_worker.competition.progress import stage_tracks
from tournament_worker.learning.senses import Sources, sensors_of
from tournament_worker.policies.car_choice import missing_sensor, with_the_fields_car
from tournament_worker.policies.default_actions import DEFAULT_ACTIONS
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.metadata import Metadata, read_metadata
from tournament_worker.policies.network.description import LIDAR_RAYS, RoadFeed, feeds_misfit
from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.policies.reward import resolve_reward
from tournament_worker.policies.sources.files import TEXT_LIMIT_BYTES
from tournament_worker.policies.stamp import STANDARD_SENSORS
from tournament_worker.race.checks import check_race
from tournament_worker.race.order import HeatOrder
from tournament_worker.sim.gazebo.installation import require_gazebo
from tournament_worker.spec.conditions import Conditions
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.spec.race import MAX_CARS, Race
from tournament_worker.spec.reader import read_tournament
from tournament_worker.spec.tournament import Tournament
from tournament_worker.spec.vehicle_file import conditions_for, race_defaults, read_own_vehicle
from tournament_worker.storage.locations import parent, read_file
from tournament_worker.storage.typed_paths import typed_path
from tournament_worker.track.library import TrackRef, load_track, resolve_track
from tournament_worker.track.world.edition import Edition
from tournament_worker.vehicles.library import builtin_vehicle
from tournament_worker.vehicles.sensors import STATE
from tournament_worker.vehicles.vehicle import Vehicle

Location: TypeAlias = str | os.PathLike[str]
Keys: TypeAlias = Mapping[str, Any]
Opponent: TypeAlias = Location | Keys

_DEFAULT_RULES = Tournament.model_validate({"track": "oval", "entrants": "builtin:centerline"})


@dataclass(frozen=True)
class EnvConfig:
    order: HeatOrder
    """Every episode races this, with its own seed."""
    slots: tuple[int, ...]
    """The learners', side by side."""
    metadata: Metadata
    sources: Sources
    reward_asset: str | None


def make_config(
    learners: int = 1,
    /,
    *,
    track: Location | TrackRef | None = None,
    opponent: Opponent | Sequence[Opponent] | None = None,
    slot: int = 0,
    simulator: str | None = None,
    sensors: str | Sequence[str] | None = None,
    model_metadata: Location | Keys | None = None,
    reward_function: Location | None = None,
    race: Keys | None = None,
    conditions: Keys | None = None,
    tournament: Location | None = None,
    allow_code: bool = False,
) -> EnvConfig:
    """docs/learning.md explains each argument."""
    rules = read_rules(tournament)
    # A reward function that the tournament file names is the organiser's code, and stays unread.
    # A learner starts out unable to steer, so its resets have no limit unless one is stated.
    stated = {"max_resets": None} | rules.race.model_dump(exclude_unset=True)
    heat_rules = validate(Race, {**stated, "reward_function": None, **(race or {})}, "race")
    metadata = load_metadata(model_metadata)
    sources = metadata.feeds() if sensors is None else _plain(sensors)
    learner = Entrant(
        name="learner",
        kind="learner",
        model="",
        sensors=sensors_of(sources),
        speed_scale=metadata.speed_scale,
        trained_on=metadata.named_car,
        edition=metadata.edition,
    )
    base = parent(_path(tournament)) if tournament and "car" not in (race or {}) else "."
    own_vehicle = read_own_vehicle(typed_path(heat_rules.car, base), base)
    vehicle = own_vehicle or builtin_vehicle(heat_rules.car)
    feeds = [source for source in sources.values() if not isinstance(source, str)]
    if problem := missing_sensor(learner.sensors, vehicle) or feeds_misfit(feeds, vehicle):
        raise InputError(f"sensors: {problem}")
    grid = _grid(learner, learners, slot, _opponents(opponent, allow_code, vehicle))
    heat_rules = with_the_fields_car(heat_rules, grid)
    vehicle = own_vehicle or builtin_vehicle(heat_rules.car)
    heat_rules = heat_rules.model_copy(update=race_defaults(vehicle, heat_rules.model_fields_set))
    if not isinstance(track, TrackRef):
        edition = fields_edition(grid, heat_rules.car)
        names = [] if track is None else [track]
        track = resolve_tracks(names, tournament, edition, vehicle.races_between_walls)[0]
    keys = {
        "id": "practice",
        "seed": 0,
        "track": track,
        "entrants": grid,
        "race": heat_rules,
        "own_vehicle": own_vehicle,
        "conditions": changed(
            conditions_for([vehicle], rules.conditions), conditions, "conditions"
        ),
        "palette": rules.palette,
        "simulator": simulator or rules.simulator,
    }
    order = validate(HeatOrder, keys, "the environment")
    check_race(
        heat_rules, load_track(track, heat_rules.reverse), vehicle, len(grid), order.simulator
    )
    if order.simulator == "gazebo":
        require_gazebo()
    reward = reward_function or heat_rules.reward_function
    asset = resolve_reward(_path(reward), allow_code=True) if reward else None
    return EnvConfig(order, tuple(range(slot, slot + learners)), metadata, sources, asset)


def read_rules(tournament: Location | None) -> Tournament:
    return _DEFAULT_RULES if tournament is None else read_tournament(_path(tournament))


def vehicle_of(tournament: Location | None) -> Vehicle:
    """The one that a tournament file names, or the default."""
    car, base = read_rules(tournament).race.car, parent(_path(tournament or "."))
    return read_own_vehicle(car, base) or builtin_vehicle(car)


def metadata_sensors(words: Iterable[str], tournament: Location | None) -> list[str]:
    """Metadata's names for the values of `--sensor`. A lidar unlike DeepRacer's is a `SCAN`."""
    lidar = vehicle_of(tournament).lidars.get("lidar")
    names = STANDARD_SENSORS | ({"lidar": "SCAN"} if lidar and lidar.rays != LIDAR_RAYS else {})
    return [names[word] for word in words]


def resolve_tracks(
    names: Sequence[Location],
    tournament: Location | None,
    edition: Edition | None = None,
    maps_first: bool = False,
) -> list[TrackRef]:
    """Resolve `names`, or else the tournament's tracks. Those it lists get its folder and scale.

    With an `edition`, a name means its world.
    """
    rules, base = read_rules(tournament), parent(_path(tournament)) if tournament else "."
    listed = {*rules.track, *stage_tracks(rules)}
    return [
        track_for(rules, base, name, edition, maps_first)
        if name in listed
        else resolve_track(name, ".", None, edition=edition, maps_first=maps_first)
        for name in [_path(name) for name in names] or rules.track
    ]


def load_metadata(given: Location | Keys | None) -> Metadata:
    if given is None:
        given = {"action_space": DEFAULT_ACTIONS, "sensor": "STATE"}
    if isinstance(given, Mapping):
        return validate(Metadata, dict(given), "model_metadata")
    return read_metadata(read_file(_path(given), TEXT_LIMIT_BYTES), _path(given))


def changed(conditions: Conditions, keys: Keys | None, source: str) -> Conditions:
    return validate(Conditions, {**dict(conditions), **keys}, source) if keys else conditions


def _path(location: Location) -> str:
    return typed_path(os.fspath(location))


def _plain(sensors: str | Sequence[str]) -> Sources:
    names = [sensors] if isinstance(sensors, str) else list(map(str, sensors))
    return {name: RoadFeed() if name == STATE else name for name in names or [""]}


def _opponents(
    given: Opponent | Sequence[Opponent] | None, allow_code: bool, vehicle: Vehicle
) -> list[Entrant]:
    entrants = []
    for one in [given] if isinstance(given, str | os.PathLike | Mapping) else given or ():
        keys = dict(one) if isinstance(one, Mapping) else {"model": os.fspath(one)}
        entry = validate(EntrantSpec, keys, "opponent")
        entry = entry.model_copy(update={"model": typed_path(entry.model)})
        if entry.learns:
            raise InputError("opponent: an entrant learns only in a tournament. Remove `learns`.")
        # One at a time, since opponents may share a name.
        entrants += resolve_entrants([entry], ".", allow_code=allow_code, vehicles={"": vehicle})
    if any(entrant.kind == "ros" for entrant in entrants):
        raise InputError("opponent: a ROS node races only in `tournament run`. Choose a model.")
    return entrants


def _grid(learner: Entrant, learners: int, slot: int, opponents: list[Entrant]) -> list[Entrant]:
    if learners < 1 or learners + len(opponents) > MAX_CARS:
        raise InputError(
            f"there are {learners} learners and {len(opponents)} opponents. "
            f"Have at least one learner, and at most {MAX_CARS} cars."
        )
    if slot not in range(len(opponents) + 1):
        raise InputError(f"slot is {slot!r}; keep it from 0 to {len(opponents)}, the opponents.")
    return [*opponents[:slot], *[learner] * learners, *opponents[slot:]]
