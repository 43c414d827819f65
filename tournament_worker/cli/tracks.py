"""`tournament tracks`: list the built-in tracks, and those of a folder."""

import argparse
import logging
from pathlib import Path, PurePosixPath

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError
from tournament_worker.storage.locations import join
from tournament_worker.track.builtin import LAYOUTS, builtin_waypoints
from tournament_worker.track.geometry import Track
from tournament_worker.track.library import default_track_dir, read_waypoints, track_files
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
    rows = [
        (name, _measures(builtin_waypoints(name)), f"built in: {layout.about}")
        for name, layout in LAYOUTS.items()
    ]
    if folder := arguments.folder or default_track_dir():
        rows += _folder_rows(join(str(Path.cwd()), folder))
    width = max(len(name) for name, _, _ in rows)
    heading = f"{'Length m':>8}  {'Width m':>7}  {'Direction':<13}"
    for name, measures, source in [("Name", heading, "Source"), *rows]:
        print(f"{name:<{width}}  {measures:<{len(heading)}}  {source}")
    return 0


def _folder_rows(folder: str) -> list[tuple[str, str, str]]:
    rows = []
    for key in sorted(track_files(folder), key=str.casefold):
        location = join(folder, key)
        try:
            is_world = key.lower().endswith(".world")  # Its waypoints are listed on their own.
            measures = "" if is_world else _measures(checked(read_waypoints(location), location))
        except InputError as error:
            log.warning("%s", error)
        else:
            rows.append((PurePosixPath(key).stem, measures, key))
    if not rows:
        raise InputError(f"{folder} is missing, or holds no track.")
    return rows


def _measures(waypoints: Floats) -> str:
    track = Track(waypoints)
    loop = "anticlockwise" if encloses_anticlockwise(track.centre) else "clockwise"
    direction = loop if track.closed else "open"
    return f"{track.length_m:8.1f}  {np.median(track.widths_m):7.2f}  {direction}"
