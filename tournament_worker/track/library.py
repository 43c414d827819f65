"""Finding a track by its name or path, and loading it from the cache."""

import functools
import io
import os
from pathlib import Path, PurePosixPath

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.cache import asset_folder, put_asset
from tournament_worker.base.errors import InputError
from tournament_worker.base.section import Section
from tournament_worker.base.suggestions import closest
from tournament_worker.storage.locations import is_s3, join, open_store, read_file
from tournament_worker.track.builtin import LAYOUTS, builtin_waypoints
from tournament_worker.track.centre_line import read_centre_line
from tournament_worker.track.geometry import Track
from tournament_worker.track.waypoints import check_numbers, checked, read_npy, read_track_npy
from tournament_worker.track.world.asset import SCENE_FILE, WorldTrack

WAYPOINTS_FILE = "waypoints.npy"
MAX_TRACK_BYTES = 16 * 2**20
SUFFIXES = (".npy", ".csv", ".world")
"""In the order of preference, where a name has several files."""
TEXT_SUFFIXES = (".tsv", ".txt")
"""Read like `.csv` when given as a path, but never searched for."""


class TrackRef(Section):
    name: str
    asset: str
    """The cache's key for `waypoints.npy`, and for the scenery if the track brings its own."""


def resolve_track(
    name: str, base: str, track_dir: str | None, scale: float = 1.0, meant_open: bool = False
) -> TrackRef:
    """Find and check a track, and keep it in the cache. Relative paths start at `base`."""
    location = _locate(name, base, track_dir)
    if location is None:
        files, waypoints = {}, builtin_waypoints(name.lower())
    elif location.lower().endswith(".world") and scale != 1:
        raise InputError(f"{location}: a world cannot be scaled. Drop track_scale, or use a .npy.")
    elif location.lower().endswith(".world"):
        from tournament_worker.track.world.bake import world_files  # It is slow to load.

        files = world_files(location)
        waypoints = read_npy(files[WAYPOINTS_FILE], location)
    else:
        files, waypoints = {}, read_waypoints(location, meant_open)
    check_numbers(waypoints, location or name)
    saved = io.BytesIO()
    np.save(saved, checked(waypoints * scale, location or name))
    return TrackRef(
        name=PurePosixPath(location).stem if location else name.lower(),
        asset=put_asset({**files, WAYPOINTS_FILE: saved.getvalue()}),
    )


@functools.lru_cache(maxsize=256)
def load_track(ref: TrackRef, reverse: bool = False) -> Track:
    folder = asset_folder(ref.asset)
    track = Track(np.load(folder / WAYPOINTS_FILE), ref.name)
    waypoints = track.waypoints[::-1] if reverse else track.waypoints
    if (folder / SCENE_FILE).is_file():
        return WorldTrack(waypoints, ref.name, folder)
    return Track(waypoints, ref.name) if reverse else track


def read_waypoints(location: str, meant_open: bool = False) -> Floats:
    """Read a `.npy` or a centre-line file, without scaling it or checking its size in metres."""
    read = read_track_npy if location.lower().endswith(".npy") else read_centre_line
    return read(read_file(location, MAX_TRACK_BYTES), location, meant_open)


def _locate(name: str, base: str, track_dir: str | None) -> str | None:
    """The file that a `track` value means, or None for a built-in track."""
    track_dir = track_dir or default_track_dir()
    has_suffix = name.lower().endswith(SUFFIXES + TEXT_SUFFIXES)
    if has_suffix and (track_dir is None or "/" in name):
        return join(base, name)
    # `Path.is_file` would raise on a name that is too long.
    if has_suffix and not is_s3(base) and os.path.isfile(join(base, name)):  # noqa: PTH113
        return join(base, name)
    if "/" in name:
        raise InputError(f"track {name}: a track's file ends in {', '.join(SUFFIXES)}.")
    if name.lower() in LAYOUTS:
        return None
    if track_dir is None:
        return _find_beside(name, base)
    folder = join(base, track_dir)
    keys = track_files(folder)
    key = _match(name, keys, folder)
    if key is not None:
        return join(folder, key)
    if has_suffix:
        return join(base, name)
    if not keys:
        raise InputError(
            f"track_dir {folder} is missing, or holds no {' or '.join(SUFFIXES)} file."
        )
    raise _unknown_track_error(name, [PurePosixPath(key).stem for key in keys], f"nor in {folder}.")


def default_track_dir() -> str | None:
    """`$TOURNAMENT_TRACK_DIR`, for settings files that have no `track_dir`, such as DeepRacer's."""
    folder = os.environ.get("TOURNAMENT_TRACK_DIR")
    return join(str(Path.cwd()), folder) if folder else None


def track_files(folder: str) -> list[str]:
    """The tracks at any depth below a folder, the preferred first."""
    keys = [
        key
        for key in open_store(folder).sizes()
        if key.lower().endswith(SUFFIXES) and not PurePosixPath(key).name.startswith(".")
    ]
    return sorted(keys, key=lambda key: (_preference(key), key))


def _preference(key: str) -> tuple[int, int]:
    return SUFFIXES.index(PurePosixPath(key).suffix.lower()), key.count("/")


def _match(name: str, keys: list[str], folder: str) -> str | None:
    """Find a track's file: by exact name, then in any case, then as F1TENTH's NAME_centerline."""
    paths = {key: PurePosixPath(key) for key in keys}
    for wanted, fold in ((name, str), (name, str.casefold), (f"{name}_centerline", str.casefold)):
        found = [
            key for key, path in paths.items() if fold(wanted) in (fold(path.stem), fold(path.name))
        ]
        if len(found) > 1 and _preference(found[0]) == _preference(found[1]):
            raise InputError(
                f"track {name} could be {found[0]} or {found[1]} in {folder}. Give its path."
            )
        if found:
            return found[0]
    return None


def _find_beside(name: str, base: str) -> str:
    """Without `track_dir`, look in the file's own folder and where DeepRacer keeps its tracks."""
    if not is_s3(base):
        for folder in (".", "routes", "tracks"):
            for suffix in SUFFIXES:
                location = join(base, f"{folder}/{name}{suffix}")
                if os.path.isfile(location):  # noqa: PTH113
                    return location
    raise _unknown_track_error(
        name,
        [],
        "and no track_dir is given. DeepRacer's tracks are not included: set track_dir, or the "
        "variable TOURNAMENT_TRACK_DIR, to the folder of their .npy files.",
    )


def _unknown_track_error(name: str, others: list[str], remedy: str) -> InputError:
    meant = closest(name, [*others, *LAYOUTS])
    hint = f" Did you mean {meant}?" if meant else ""
    return InputError(f"track {name} is not built in ({', '.join(LAYOUTS)}), {remedy}{hint}")
