"""Which file a track's name means."""

import itertools
import os
from pathlib import Path, PurePosixPath

from tournament_worker.base.errors import InputError
from tournament_worker.base.suggestions import closest
from tournament_worker.storage.locations import find_file, is_s3, join, open_store, parent
from tournament_worker.storage.typed_paths import typed_path
from tournament_worker.track.builtin import LAYOUTS
from tournament_worker.track.maps.description import MAP_SUFFIXES, is_map
from tournament_worker.track.world.bundle import MAX_FILE_BYTES

_ROAD_SUFFIXES = (".npy", ".csv", ".world")
SUFFIXES = (*_ROAD_SUFFIXES, *MAP_SUFFIXES)
"""In the order of preference, where a name has several files."""
TEXT_SUFFIXES = (".tsv", ".txt")
"""Read like `.csv` when given as a path, but never searched for."""


def locate(name: str, base: str, track_dir: str | None, maps_first: bool) -> str | None:
    """The file that a `track` value means, or None for a built-in track.

    A name that has both a map and a `NAME_centerline.csv` means the map only with `maps_first`.
    """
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
    key = _match(name, keys, folder, maps_first)
    if key is not None:
        return join(folder, key)
    if has_suffix:
        return join(base, name)
    keys = only_tracks(keys, folder)
    if not keys:
        raise InputError(
            f"track_dir {folder} is missing, or holds no .npy, .csv or .world file and no map."
        )
    raise _unknown_track_error(name, [PurePosixPath(key).stem for key in keys], f"nor in {folder}.")


def worlds_named(name: str, base: str, track_dir: str | None) -> list[str]:
    """The worlds that a bare name may mean, the preferred first.

    There are some only if the name's best file is a world, or a world's waypoints in its bundle.
    """
    if "/" in name or name.lower().endswith(SUFFIXES + TEXT_SUFFIXES) or name.lower() in LAYOUTS:
        return []
    if track_dir := track_dir or default_track_dir():
        folder = join(base, track_dir)
        files = [join(folder, key) for key in _matches(name, track_files(folder), folder)]
    else:
        files = [_find_beside(name, base)]
    worlds = [_world_of(file) for file in files]
    return list(dict.fromkeys(filter(None, worlds))) if worlds and worlds[0] else []


def _world_of(file: str) -> str | None:
    path = PurePosixPath(file)
    if path.suffix.lower() == ".world":
        return file
    if path.parent.name != "routes":
        return None
    world = join(parent(parent(file)), f"worlds/{path.stem}.world")
    return world if find_file(world, MAX_FILE_BYTES) else None


def default_track_dir() -> str | None:
    """`$TOURNAMENT_TRACK_DIR`, for settings files that have no `track_dir`, such as DeepRacer's."""
    folder = os.environ.get("TOURNAMENT_TRACK_DIR")
    return join(str(Path.cwd()), typed_path(folder)) if folder else None


def track_files(folder: str) -> list[str]:
    """The files at any depth below a folder that end as tracks do, the preferred first."""
    keys = [
        key
        for key in open_store(folder).sizes()
        if key.lower().endswith(SUFFIXES) and not PurePosixPath(key).name.startswith(".")
    ]
    return sorted(keys, key=lambda key: (_preference(key), key))


def only_tracks(keys: list[str], folder: str) -> list[str]:
    """Leave out the YAML files that are not maps. Each has to be read."""
    return [key for key in keys if _is_track(join(folder, key))]


def _is_track(location: str) -> bool:
    return not location.lower().endswith(MAP_SUFFIXES) or is_map(location)


def _preference(key: str) -> tuple[int, int]:
    return SUFFIXES.index(PurePosixPath(key).suffix.lower()), key.count("/")


def _matches(name: str, keys: list[str], folder: str, maps_first: bool = False) -> list[str]:
    """A track's files: by exact name, else in any case, else by F1TENTH's names."""
    paths = {key: PurePosixPath(key) for key in keys}
    for wanted, fold, suffixes in (
        (name, str, _ROAD_SUFFIXES),
        (name, str.casefold, _ROAD_SUFFIXES),
        (f"{name}_centerline", str.casefold, (".npy", ".world") if maps_first else _ROAD_SUFFIXES),
        (name, str, MAP_SUFFIXES),
        (name, str.casefold, MAP_SUFFIXES),
        (f"{name}_map", str.casefold, MAP_SUFFIXES),
        (f"{name}_centerline", str.casefold, (".csv",)),
    ):
        named = [
            key
            for key, path in paths.items()
            if key.lower().endswith(suffixes) and fold(wanted) in (fold(path.stem), fold(path.name))
        ]
        if found := only_tracks(named, folder):
            return found
    return []


def _match(name: str, keys: list[str], folder: str, maps_first: bool) -> str | None:
    found = _matches(name, keys, folder, maps_first)
    if len(found) > 1 and _preference(found[0]) == _preference(found[1]):
        raise InputError(
            f"track {name} could be {found[0]} or {found[1]} in {folder}. Give its path."
        )
    return found[0] if found else None


def _find_beside(name: str, base: str) -> str:
    """Without `track_dir`, look in the file's own folder and where DeepRacer keeps its tracks."""
    if not is_s3(base):
        maps = [f"{end}{suffix}" for end in ("", "_map") for suffix in MAP_SUFFIXES]
        for endings in (_ROAD_SUFFIXES, maps):
            for folder, ending in itertools.product((".", "routes", "tracks", "maps"), endings):
                location = join(base, f"{folder}/{name}{ending}")
                if os.path.isfile(location) and _is_track(location):  # noqa: PTH113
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
