"""From the command's flags, and what a training folder records, to the races to train on."""

import logging
import os
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from tournament_worker.base.errors import InputError, about
from tournament_worker.competition.field_tracks import fields_edition
from tournament_worker.competition.progress import stage_tracks
from tournament_worker.learning.config import (
    EnvConfig,
    load_metadata,
    make_config,
    read_rules,
    resolve_tracks,
    vehicle_of,
)
from tournament_worker.learning.training import start
from tournament_worker.learning.training.checkpoints import as_it_will_race
from tournament_worker.learning.training.courses import courses_of
from tournament_worker.learning.training.settings import (
    REWARD_KEY,
    SETTINGS_KEY,
    Settings,
    recorded_reward,
    trust,
)
from tournament_worker.policies.lifting.network import open_network
from tournament_worker.policies.network.description import feeds_misfit
from tournament_worker.policies.sources.checkpoints import find_checkpoint
from tournament_worker.policies.sources.files import TEXT_LIMIT_BYTES, ModelFiles
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.storage.locations import find_file, is_s3, join, parent, read_file
from tournament_worker.track.library import TrackRef, resolve_track
from tournament_worker.track.world.edition import Edition
from tournament_worker.vehicles.library import BUILT_IN, builtin_vehicle

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    courses: list[EnvConfig]
    start: start.Start
    settings: Settings
    reward: bytes | None
    """The reward function's code."""
    source: str | None = None
    """The model that it continues from."""
    in_place: bool = False


def fresh_job(flags: Mapping[str, Any]) -> Job:
    settings = Settings().overridden(flags)
    begin = start.fresh(flags["model_metadata"], flags["sensor"], flags["algorithm"], settings)
    return _job(begin, settings, settings.reward_function, flags["allow_code"])


def continuing_job(entry: EntrantSpec, flags: Mapping[str, Any]) -> Job:
    of_folder = _as_its_folders(entry)
    submission = open_network(of_folder or entry)
    folder = start.TrainingFolder.among(submission.open())
    if not (flags["checkpoint"] or of_folder) and (folder or not _has_a_best(submission.open())):
        entry = submission.spec.model_copy(update={"checkpoint": "last"})
        submission = submission._replace(spec=entry)
    in_place = _is_in_place(submission.spec, folder, flags["out"])
    recorded = folder.settings() if folder else None
    dropped = [name.replace("-", "_") for name in flags["drop"]]
    if not start.trainer_checkpoint(submission.spec.checkpoint):
        dropped.append("learning_rate")  # It suited an optimiser that these weights come without.
    settings = (recorded or Settings()).overridden(flags, dropped)
    reward = settings.reward_function
    if folder and recorded:
        settings.report_changes(recorded)
        if reward and not flags["reward_function"]:
            reward = _folders_reward(folder, reward, flags["allow_code"])
    elif not (flags["track"] or flags["tournament"]):
        logger.warning(
            "%s does not record where it was trained, so it now trains on %s. "
            "For other tracks, give --track.",
            entry.model,
            " and ".join(settings.track),
        )
    if not recorded and not reward:
        logger.info("the reward is ground gained, since there is no --reward-function")
    with _as_recorded(entry.model, settings, recorded):
        read_rules(settings.tournament)
    begin = start.continued(submission, folder, settings)
    with _as_recorded(entry.model, settings, recorded):
        job = _job(begin, settings, reward, flags["allow_code"])
    return replace(job, source=entry.model, in_place=in_place)


def _job(begin: start.Start, settings: Settings, reward: str | None, allow_code: bool) -> Job:
    network, car = begin.network, load_metadata(begin.metadata).named_car
    is_named = "car" in read_rules(settings.tournament).race.model_fields_set or car not in BUILT_IN
    vehicle = vehicle_of(settings.tournament) if is_named else builtin_vehicle(car)
    config = make_config(
        track=_tracks(settings, None, vehicle.races_between_walls)[0],
        opponent=settings.opponent,
        sensors=network.description.sensors if network else None,
        model_metadata=begin.metadata,
        reward_function=reward,
        tournament=settings.tournament,
        allow_code=allow_code,
    )
    order = config.order
    if network and (why := feeds_misfit(network.description.feeds.values(), order.vehicle)):
        raise InputError(f"the network does not suit the car {order.race.car}: {why}")
    edition = fields_edition(order.entrants, order.race.car)
    tracks = _tracks(settings, edition, order.vehicle.races_between_walls)
    courses = courses_of(as_it_will_race(config, tracks, network), tracks)
    if code := read_file(reward, TEXT_LIMIT_BYTES) if reward else None:
        trust(code)
    names = " and ".join(track.name for track in tracks)
    logger.info("training on %s, in the car %s", names, order.race.car)
    return Job(courses, begin, settings, code)


def _tracks(settings: Settings, edition: Edition | None, maps_first: bool) -> list[TrackRef]:
    """Those that the tournament lists get its folder and its scale."""
    if not settings.track:
        return resolve_tracks((), settings.tournament, edition, maps_first)
    rules, place = read_rules(settings.tournament), (settings.track_base, settings.track_dir)
    return [
        resolve_tracks([name], settings.tournament, edition, maps_first)[0]
        if name in {*rules.track, *stage_tracks(rules)}
        else resolve_track(name, *place, edition=edition, maps_first=maps_first)
        for name in settings.track
    ]


def _as_its_folders(entry: EntrantSpec) -> EntrantSpec | None:
    """A training folder's weights mean that checkpoint of the folder, with its settings."""
    location = join(".", entry.model)
    if match := re.search(r"(?:^|/)(best|last|step_\d+)\.(?:pt|onnx)$", location):
        folder = parent(location)
        if find_file(join(folder, SETTINGS_KEY), TEXT_LIMIT_BYTES) is not None:
            return entry.model_copy(update={"model": folder, "checkpoint": match[1]})
    return None


def _has_a_best(files: ModelFiles) -> bool:
    try:
        return bool(find_checkpoint(files, "best"))
    except InputError:
        return False


def _is_in_place(entry: EntrantSpec, folder: start.TrainingFolder | None, out: str) -> bool:
    """Only a training folder is ever written to."""
    source, target = join(".", entry.model), os.path.realpath(out)
    if is_s3(source):
        return False
    is_same = target == (source := os.path.realpath(source))
    if folder and not folder.prefix:
        if is_same and not start.trainer_checkpoint(entry.checkpoint):
            raise InputError(
                f"continuing from {entry.checkpoint} would lose later steps. Choose another --out."
            )
        return is_same
    if is_same or target.startswith(source + os.sep):
        raise InputError(f"--out would change the model {entry.model} itself. Choose a new folder.")
    return False


def _folders_reward(folder: start.TrainingFolder, origin: str, allow_code: bool) -> str:
    code = folder.reward()
    path = recorded_reward(code, folder.label(REWARD_KEY), allow_code)
    if not is_s3(origin) and find_file(origin, TEXT_LIMIT_BYTES) not in (None, code):
        logger.warning(
            "%s has changed, but training keeps the folder's copy. "
            "To use the new code, give --reward-function again.",
            origin,
        )
    return path


def _as_recorded(
    model: str, settings: Settings, recorded: Settings | None
) -> AbstractContextManager[None]:
    """Tells where a file's name came from, since the user may not have typed it."""
    names = ("track", "opponent", "tournament")
    if recorded and any(
        getattr(settings, n) and getattr(settings, n) == getattr(recorded, n) for n in names
    ):
        return about(f"with the settings that {model} records, which a flag or --drop replaces")
    return nullcontext()
