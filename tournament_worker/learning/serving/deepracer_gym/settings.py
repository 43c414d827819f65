"""The package's agent settings and track settings, as the arguments of our environment."""

import logging

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import parse_json
from tournament_worker.learning.config import make_config
from tournament_worker.learning.serving.deepracer_gym.episodes import Schedule
from tournament_worker.policies.agent_settings import (
    MONO,
    SENSORS,
    USUAL_AGENT,
    read_agent_settings,
)
from tournament_worker.policies.metadata import Metadata
from tournament_worker.policies.sources.files import TEXT_LIMIT_BYTES
from tournament_worker.spec.deepracer.training import USUAL_WORLD, read_track_settings
from tournament_worker.storage.locations import join, parent, read_file
from tournament_worker.track.library import load_track, resolve_track
from tournament_worker.track.maps.description import is_map
from tournament_worker.track.names import default_track_dir

_STAND_IN = "oval"

_log = logging.getLogger(__name__)


def read_schedule(
    agent_file: str | None = None,
    track: str | None = None,
    track_file: str | None = None,
    track_dir: str | None = None,
) -> Schedule:
    """`track` replaces the world that `track_file` names. It may also be that file itself."""
    if track and track.lower().endswith((".yaml", ".yml", ".json")) and not is_map(track):
        if track_file:
            raise InputError(f"--track {track} is not a map. With --track-settings, name a track.")
        track, track_file = None, track
    metadata, settings = _read_agent(agent_file), read_track_settings(track_file)
    beside = parent(track_file) if track_file else "."
    track_dir = track_dir or (join(beside, settings.track_dir) if settings.track_dir else None)
    base = "." if track or track_dir else beside
    name = track or settings.world or _usual_track(track_dir)
    if settings.world not in ("", name):
        _log.info("--track replaces %s, which %s asks for.", settings.world, track_file)
    try:
        ref = resolve_track(name, base, track_dir, edition=metadata.edition)
    except InputError as error:
        raise InputError(f"{error} See the flags --track and --track-dir.") from error
    road, advance = load_track(ref), settings.advance
    if advance and not road.closed:
        _log.warning("CHANGE_START_POSITION has no effect on the open track %s.", ref.name)
        advance = 0.0
    config = make_config(
        track=ref,
        model_metadata=metadata.model_dump(exclude_unset=True),
        race=settings.race_keys(road.length_m),
    )
    return Schedule(config, advance, settings.alternates)


def _usual_track(track_dir: str | None) -> str:
    if track_dir or default_track_dir():
        return USUAL_WORLD
    _log.warning(
        "the package's track, %s, is not included, so %s is served. Choose one with --track, or "
        "give the folder of DeepRacer's tracks with --track-dir.",
        USUAL_WORLD,
        _STAND_IN,
    )
    return _STAND_IN


def _read_agent(location: str | None) -> Metadata:
    if location is None:
        return USUAL_AGENT
    written = parse_json(read_file(location, TEXT_LIMIT_BYTES), location)
    metadata = read_agent_settings(written, location)
    if unknown := [name for name in metadata.feeds() if name not in SENSORS]:
        raise InputError(
            f"{location}: the deepracer package cannot read the sensor {unknown[0]}. Choose from "
            f"{', '.join(SENSORS)}, with a version from 2 up."
        )
    colour = "rgb" if MONO in metadata.sensor else "grey"
    if metadata.colour not in (None, colour):
        raise InputError(
            f"{location}: colour is {metadata.colour}, but the deepracer package expects this "
            f"camera's frames in {colour}. Change the key, or remove it."
        )
    return metadata
