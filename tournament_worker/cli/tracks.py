"""`tournament tracks`: list the built-in tracks, and those of a folder."""

import argparse
import logging
from pathlib import Path, PurePosixPath

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError
from tournament_worker.outputs.text_table import text_table
from tournament_worker.storage.locations import join
from tournament_worker.track.builtin import LAYOUTS, builtin_waypoints
from tournament_worker.track.geometry import Track
from tournament_worker.track.library import read_waypoints
from tournament_worker.track.maps.description import MAP_SUFFIXES
from tournament_worker.track.names import default_track_dir, only_tracks, track_files
from tournament_worker.track.waypoints import checked, encloses_anticlockwise

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        metavar="DIR_OR_S3",
        help="also list the tracks below this folder (default: $TOURNAMENT_TRACK_DIR)",
    )


def main(arguments: argparse.Namespace) -> int:
    rows: list[tuple[str, ...]] = [
        (name, *_measures(builtin_waypoints(name)), f"built in: {layout.about}")
        for name, layout in LAYOUTS.items()
    ]
    if folder := arguments.folder or default_track_dir():
        rows += _folder_rows(join(str(Path.cwd()), folder))
    titles = ("Name", "Length m", "Width m", "Direction", "Source")
    columns = dict(zip(titles, zip(*rows, strict=True), strict=True))
    for line in text_table(columns, left=("Name", "Direction", "Source")):
        print(line.rstrip())
    return 0


def _folder_rows(folder: str) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for key in sorted(only_tracks(track_files(folder), folder), key=str.casefold):
        location = join(folder, key)
        try:
            if key.lower().endswith(".world"):  # Its .npy file gets a row with the measures.
                measures = ("", "", "")
            elif key.lower().endswith(MAP_SUFFIXES):
                from tournament_worker.track.maps.reading import read_map  # It needs SciPy.

                measures = _measures(read_map(location).waypoints)
            else:
                measures = _measures(checked(read_waypoints(location), location))
        except InputError as error:
            log.warning("%s", error)
        else:
            rows.append((PurePosixPath(key).stem, *measures, key))
    if not rows:
        raise InputError(f"{folder} is missing, or holds no track.")
    return rows


def _measures(waypoints: Floats) -> tuple[str, str, str]:
    track = Track(waypoints)
    loop = "anticlockwise" if encloses_anticlockwise(track.centre) else "clockwise"
    direction = loop if track.closed else "open"
    return f"{track.length_m:.1f}", f"{np.median(track.widths_m):.2f}", direction
