"""Finding a track by its name or path, and loading it from the cache."""

import functools
from pathlib import Path, PurePosixPath
from typing import cast

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.cache import opened_asset, put_asset
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.npy import npy_bytes
from tournament_worker.base.section import Section
from tournament_worker.storage.locations import read_file
from tournament_worker.track.builtin import LAYOUTS, builtin_waypoints
from tournament_worker.track.centre_line import read_centre_line
from tournament_worker.track.geometry import Track
from tournament_worker.track.maps.description import MAP_SUFFIXES
from tournament_worker.track.names import locate, worlds_named
from tournament_worker.track.waypoints import (
    MAX_TRACK_BYTES,
    check_numbers,
    checked,
    read_npy,
    read_track_npy,
)
from tournament_worker.track.world.asset import BUNDLE_FOLDER, WorldTrack
from tournament_worker.track.world.description import edition_of
from tournament_worker.track.world.edition import Edition
from tournament_worker.track.world.files import gather, open_world

WAYPOINTS_FILE = "waypoints.npy"
FLOOR_FILE = "floor.wkb"
CELL_FILE = "cell_m.txt"
WALLED_FILE = "walled.txt"


class TrackRef(Section):
    name: str
    asset: str
    """The cache's key for `waypoints.npy`, and for a map's floor or a world's files."""
    edition: Edition | None = None
    """How a world is lit."""


def resolve_track(
    name: str,
    base: str,
    track_dir: str | None,
    scale: float = 1.0,
    meant_open: bool = False,
    edition: Edition | None = None,
    maps_first: bool = False,
) -> TrackRef:
    """Find and check a track, and keep it in the cache. Relative paths start at `base`.

    With an `edition`, a name means its world, if it has one, lit as in that edition. With
    `maps_first`, it means its map rather than the centre line beside that.
    """
    if edition and scale == 1 and (worlds := worlds_named(name, base, track_dir)):
        try:
            return _resolve_world(_choose(name, worlds, edition), edition)
        except InputError as error:
            raise InputError(f"{error} For the road alone, name the track {name}.npy.") from error
    location = locate(name, base, track_dir, maps_first)
    if location is None:
        files = _builtin_files(name.lower(), scale)
    elif location.lower().endswith(MAP_SUFFIXES):
        files = _map_files(location, scale, meant_open)
    elif not location.lower().endswith(".world"):
        files = {WAYPOINTS_FILE: _saved(read_waypoints(location, meant_open), scale, location)}
    elif scale != 1:
        raise InputError(f"{location}: a world cannot be scaled. Drop track_scale, or use a .npy.")
    else:
        return _resolve_world(location, None)
    asset = put_asset(files)
    return TrackRef(name=PurePosixPath(location).stem if location else name.lower(), asset=asset)


def load_track(ref: TrackRef, reverse: bool = False) -> Track:
    return _both_ways(ref)[reverse]


@functools.lru_cache(maxsize=128)
def _both_ways(ref: TrackRef) -> tuple[Track, Track]:
    with opened_asset(ref.asset) as folder:
        return _read_both_ways(ref, folder)


def _read_both_ways(ref: TrackRef, folder: Path) -> tuple[Track, Track]:
    waypoints = np.load(folder / WAYPOINTS_FILE)
    if (folder / BUNDLE_FOLDER).is_dir():
        world = WorldTrack(waypoints, ref.name, ref.asset, ref.edition)
        return world, world.reversed()
    track = Track(waypoints, ref.name)
    if (folder / FLOOR_FILE).is_file() or (folder / WALLED_FILE).is_file():
        return _both_ways_walled(track, folder)
    return track, Track(track.waypoints[::-1], ref.name)


def _both_ways_walled(road: Track, folder: Path) -> tuple[Track, Track]:
    import shapely  # Other tracks do without it.

    from tournament_worker.track.maps.map_track import MapTrack
    from tournament_worker.track.walled import walled_at_borders

    if (folder / FLOOR_FILE).is_file():
        floor = shapely.from_wkb((folder / FLOOR_FILE).read_bytes())
        road = MapTrack(road.waypoints, road.name, floor, float((folder / CELL_FILE).read_text()))
    walled = walled_at_borders(road)
    return walled, walled.reversed()


def _builtin_files(name: str, scale: float) -> dict[str, bytes]:
    """Walls are only noted, since a floor's last digits would tie the hash to Shapely's version."""
    walls = {WALLED_FILE: b"at the borders\n"} if LAYOUTS[name].walled else {}
    return {WAYPOINTS_FILE: _saved(builtin_waypoints(name), scale, name), **walls}


def _map_files(location: str, scale: float, meant_open: bool) -> dict[str, bytes]:
    from tournament_worker.track.maps.reading import read_map  # It needs SciPy.

    track = read_map(location, scale, meant_open)
    return {
        WAYPOINTS_FILE: npy_bytes(track.waypoints),
        FLOOR_FILE: track.floor.wkb,
        CELL_FILE: repr(track.cell_m).encode(),
    }


def _choose(name: str, worlds: list[str], edition: Edition) -> str:
    """Prefer a world that was made for the edition."""
    suited = [world for world in worlds if edition_of(*open_world(world)) == edition] or worlds
    if len(suited) > 1 and suited[0].count("/") == suited[1].count("/"):
        raise InputError(f"track {name} could be {suited[0]} or {suited[1]}. Give its path.")
    return suited[0]


def _resolve_world(location: str, edition: Edition | None) -> TrackRef:
    bundle, key = open_world(location)
    route = gather(bundle, key)
    source = bundle.location(route)
    files = {f"{BUNDLE_FOLDER}/{name}": content for name, content in bundle.files.items()}
    files[WAYPOINTS_FILE] = _saved(read_npy(bundle.read(route), source), 1, source)
    edition = edition or edition_of(bundle, key)
    ref = TrackRef(name=PurePosixPath(location).stem, asset=put_asset(files), edition=edition)
    cast(WorldTrack, load_track(ref)).baked(bundle)
    return ref


def _saved(waypoints: Floats, scale: float, source: str) -> bytes:
    check_numbers(waypoints, source)
    return npy_bytes(checked(waypoints * scale, source))


def read_waypoints(location: str, meant_open: bool = False) -> Floats:
    """Read a `.npy` or a centre-line file, without scaling it or checking its size in metres."""
    read = read_track_npy if location.lower().endswith(".npy") else read_centre_line
    return read(read_file(location, MAX_TRACK_BYTES), location, meant_open)
