"""Which of the user's files lie behind a hash that has changed. A plan stores only the hash."""

import contextlib
import posixpath

from tournament_worker.base.cache import has_asset, read_asset
from tournament_worker.base.errors import InputError
from tournament_worker.policies.agent_settings import AGENT_SETTINGS_FILE
from tournament_worker.policies.code.launch import LAUNCH_FILE
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.sources import tensorflow_files
from tournament_worker.policies.sources.checkpoints import find_checkpoint
from tournament_worker.policies.sources.files import ModelFiles, listing
from tournament_worker.policies.sources.formats import Format, format_of
from tournament_worker.policies.sources.league import League
from tournament_worker.policies.submissions import opened, submissions
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.spec.tournament import Tournament
from tournament_worker.storage.locations import join, parent
from tournament_worker.track.library import FLOOR_FILE, TrackRef
from tournament_worker.track.maps.companions import find_centre_line
from tournament_worker.track.maps.description import MAP_SUFFIXES, read_description
from tournament_worker.track.names import locate, worlds_named
from tournament_worker.track.world.asset import BUNDLE_FOLDER

_WITH_OTHER_FILES = (".pkl", ".zip", "policy.pth", tensorflow_files.SUFFIX)
"""The weights of RLlib, Stable-Baselines3 and TensorFlow, which are read with further files."""


def of_entrant(then: Entrant, now: Entrant, base: str) -> str | None:
    """The paths, in words. None if its new options explain the hash."""
    if then.sha256 == now.sha256 and then.options != now.options:
        return None
    if then.model != now.model:
        return f"{then.model} has become {now.model}"
    with contextlib.suppress(InputError):  # The model's own path is still worth saying.
        if now.kind == "ros":
            return listing(_differing(then.asset, now.asset) or ["its command's files"])
        if now.sha256 and then.sha256:
            (submission,) = submissions([EntrantSpec(model=now.model)], base, League(), True)
            files = opened(submission)[1].open()
            return (_of_code if now.kind == "python" else _of_network)(then, now, files)
    return now.model


def of_track(name: str, then: TrackRef, now: TrackRef, tournament: Tournament, base: str) -> str:
    """The paths, in words, from `base` where they lie below it."""

    def short(location: str) -> str:
        return location.removeprefix(f"{base}/")

    with contextlib.suppress(InputError):
        worlds = worlds_named(name, base, tournament.track_dir) if now.edition else []
        is_map = FLOOR_FILE in read_asset(now.asset)
        location = worlds[0] if worlds else locate(name, base, tournament.track_dir, is_map)
        if location and now.edition:
            top, keys = parent(parent(location)), _differing(then.asset, now.asset)
            inner = [key.split("/", 1)[1] for key in keys if key.startswith(f"{BUNDLE_FOLDER}/")]
            paths = [short(join(top, key)) for key in inner]
            return listing(paths) if paths else f"{short(location)}, or a file that it uses"
        if location and location.lower().endswith(MAP_SUFFIXES):
            image = join(parent(location), read_description(location).image)
            parts = filter(None, (location, image, find_centre_line(location)))
            return " or ".join(map(short, parts))
        return short(location or name)
    return name


def _of_code(then: Entrant, now: Entrant, files: ModelFiles) -> str:
    if names := _differing(then.asset, now.asset):
        return listing(map(files.label, names))
    names = [name for name in read_asset(str(now.asset)) if name != LAUNCH_FILE]
    return "one of " * (len(names) > 1) + listing(map(files.label, names))


def _of_network(then: Entrant, now: Entrant, files: ModelFiles) -> str:
    files, weights, _ = find_checkpoint(files, now.checkpoint or "best")
    if then.sha256 != now.sha256:
        return files.label(weights)
    found = (files.beside(weights, name) for name in (METADATA_FILE, AGENT_SETTINGS_FILE))
    metadata = [*filter(None, found)][:1]
    suspects = [files.label(name) for name in (*metadata, *_companions(files, weights))]
    if not suspects or weights.lower().endswith(_WITH_OTHER_FILES):
        suspects.append(f"a{'nother' * bool(suspects)} file that goes with {files.label(weights)}")
    return " or ".join(suspects)


def _companions(files: ModelFiles, weights: str) -> list[str]:
    """RLlib's settings, or the files in which an ONNX model keeps its weights."""
    if weights.lower().endswith(".pkl"):
        return [*filter(None, [files.beside(weights, "params.json")])]
    if format_of(content := files.read(weights), weights) is not Format.ONNX:
        return []
    from tournament_worker.policies.translators.onnx_file import external_files, parse  # Slow.

    names = external_files(parse(content, files.label(weights)))
    return [posixpath.join(posixpath.dirname(weights), name) for name in names]


def _differing(then: str | None, now: str | None) -> list[str]:
    """The files in which two assets differ, if this machine's cache still has both."""
    if not (then and now and has_asset(then)):
        return []
    old, new = read_asset(then), read_asset(now)
    return sorted(name for name in {*old, *new} - {LAUNCH_FILE} if old.get(name) != new.get(name))
