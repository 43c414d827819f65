"""What is served: the races, and the metadata that describes a policy which learns in them."""

import dataclasses
import posixpath
from collections.abc import Sequence
from typing import Any

from tournament_worker.base.errors import InputError
from tournament_worker.competition.field_tracks import fields_edition
from tournament_worker.learning.config import (
    EnvConfig,
    load_metadata,
    make_config,
    metadata_sensors,
    resolve_tracks,
)
from tournament_worker.learning.training.courses import courses_of
from tournament_worker.learning.training.settings import DEFAULT_TRACKS
from tournament_worker.policies.metadata import LIDAR_KEYS, Metadata
from tournament_worker.policies.stamp import STANDARD_ACTIONS
from tournament_worker.race.checks import check_race
from tournament_worker.race.race_track import race_track
from tournament_worker.vehicles.sensors import RAYS, STATE

MOST_RACES = 1024
_USUAL_RACES = 16
_USUAL_SENSORS = (RAYS, STATE)
_UNTIL_AN_INCIDENT = {"max_resets": 0, "done_condition": "all"}
_DESCRIBING = {"action_space", "sensor", *LIDAR_KEYS, "colour", "version", "car", "world_edition"}


@dataclasses.dataclass(frozen=True)
class Choices:
    """The command's flags. docs/mlagents.md explains each."""

    behavior: str
    track: Sequence[str] | None
    opponent: Sequence[str] | None
    tournament: str | None
    reward_function: str | None
    allow_code: bool
    sensor: Sequence[str] | None
    actions: str | None
    model_metadata: str | None
    envs: int | None
    learners: int | None
    teams: int
    seed: int | None


@dataclasses.dataclass(frozen=True)
class Offer:
    behaviour: str
    courses: list[EnvConfig]
    metadata: Metadata
    teams: int
    envs: int | None
    seed: int | None

    def races(self, areas: int = 1) -> int:
        """How many run at once. A trainer that asks for no number of `areas` says 1."""
        tracks = len({course.order.track for course in self.courses})
        is_gazebo = self.courses[0].order.simulator == "gazebo"
        usual = tracks if is_gazebo else max(_USUAL_RACES, len(self.courses))
        races = self.envs or (areas if areas > 1 else usual)
        if not tracks <= races <= MOST_RACES:
            raise InputError(
                f"{'--envs' if self.envs else 'the number of training areas'} is {races}. Have "
                f"one for each track, so at least {tracks}, and at most {MOST_RACES}."
            )
        return races


def make_offer(choices: Choices) -> Offer:
    learners = choices.learners or choices.teams
    if learners % choices.teams:
        raise InputError(
            f"--learners is {learners}. Make it a multiple of --teams, {choices.teams}."
        )
    names = choices.track or (() if choices.tournament else DEFAULT_TRACKS[: choices.envs])
    config = make_config(
        learners,
        track=names[0] if names else None,
        opponent=choices.opponent,
        model_metadata=_metadata(choices),
        reward_function=choices.reward_function,
        race=_UNTIL_AN_INCIDENT,
        tournament=choices.tournament,
        allow_code=choices.allow_code,
    )
    order = config.order
    _refuse_forbidden_sensors(config)
    edition = fields_edition(order.entrants, order.race.car)
    tracks = resolve_tracks(names, choices.tournament, edition, order.vehicle.races_between_walls)
    alone = order.model_copy(update={"entrants": order.entrants[learners - 1 :]})
    courses = courses_of(dataclasses.replace(config, order=alone), tracks)
    known: dict[str, Any] = {"car": posixpath.basename(order.race.car)}
    if set(order.entrants[0].sensors) - {RAYS, STATE} and tracks[0].edition:
        known["world_edition"] = tracks[0].edition
    offer = Offer(
        choices.behavior,
        [_with_learners(course, learners) for course in courses],
        config.metadata.model_copy(update=known),
        choices.teams,
        choices.envs,
        choices.seed,
    )
    offer.races()
    return offer


def _metadata(choices: Choices) -> dict[str, Any]:
    names = dict.fromkeys(choices.sensor or _USUAL_SENSORS)
    if {"camera", "stereo"} <= names.keys():
        raise InputError("--sensor names both camera and stereo. Choose one of them.")
    sensors = metadata_sensors(names, choices.tournament)
    if choices.model_metadata is None:
        return {
            "action_space": STANDARD_ACTIONS[choices.actions or "continuous"],
            "sensor": sensors,
        }
    metadata = load_metadata(choices.model_metadata)
    keys = metadata.model_dump(mode="json", include=_DESCRIBING, exclude_unset=True)
    if choices.sensor and int(metadata.version or 0) == 1:
        raise InputError(
            f"{choices.model_metadata} is of version 1, which has only a camera. "
            "Leave out --sensor."
        )
    return keys | {"sensor": sensors} if choices.sensor else keys


def _refuse_forbidden_sensors(config: EnvConfig) -> None:
    """Before the training, and not at the tournament that it was for."""
    allowed, read = config.order.race.sensors, config.order.entrants[0].sensors
    if allowed is not None and (others := [name for name in read if name not in allowed]):
        raise InputError(
            f"the agents read {' and '.join(others)}, but the tournament's race.sensors allows "
            f"only {', '.join(allowed)}. Choose among those with --sensor."
        )


def _with_learners(course: EnvConfig, learners: int) -> EnvConfig:
    """Put them all side by side, where the course has its one learner."""
    (slot,), grid = course.slots, course.order.entrants
    entrants = (*grid[:slot], *[grid[slot]] * learners, *grid[slot + 1 :])
    order = course.order.model_copy(update={"entrants": entrants})
    check_race(order.race, race_track(order), order.vehicle, len(entrants), order.simulator)
    return dataclasses.replace(course, order=order, slots=tuple(range(slot, slot + learners)))
