"""`tournament view`: what the camera sees from some poses."""

import argparse
import contextlib
import io
import logging
import math
import posixpath
import tempfile
from pathlib import Path

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.counting import counted
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.npy import parse_npy
from tournament_worker.cli import car_and_track
from tournament_worker.fidelity.views import Viewer
from tournament_worker.policies.car_choice import missing_sensor
from tournament_worker.storage.folder import explained
from tournament_worker.storage.locations import is_s3, open_store, parent, read_file, split_s3
from tournament_worker.track.geometry import Track
from tournament_worker.track.library import load_track
from tournament_worker.track.waypoints import MAX_COORDINATE_M
from tournament_worker.track.world.edition import edition_of_car
from tournament_worker.vehicles.library import DEFAULT

log = logging.getLogger(__name__)

SENSOR = "camera"
MAX_FRAMES_BYTES = 2**30
_MAX_POSES_BYTES = 64 * 2**20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("track", metavar="TRACK", help="a track's name, or its file")
    parser.add_argument(
        "poses", metavar="POSES.npy", help="N x 3: x and y of the car's origin, and yaw in radians"
    )
    parser.add_argument(
        "--out", required=True, metavar="FRAMES.npy", help="gets N x 120 x 160 x 3, uint8 RGB"
    )
    car_and_track.add_arguments(parser, default_car=f"by default {DEFAULT}")


def main(arguments: argparse.Namespace) -> int:
    car, vehicle = car_and_track.find_car(DEFAULT if arguments.car is None else arguments.car)
    if why := missing_sensor([SENSOR], vehicle):
        raise InputError(f"{car}: {why}")
    shape = vehicle.sensors[SENSOR].shape
    poses = _read_poses(arguments.poses, MAX_FRAMES_BYTES // math.prod(shape))
    _check_out(arguments.out, inputs=(arguments.poses, arguments.track, car))
    track = load_track(car_and_track.find_track(arguments, edition_of_car(car)))
    _warn_of_strays(poses, track, arguments.poses)
    saved = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": (len(poses), *shape)}
    np.lib.format.write_array_header_1_0(saved, header)
    viewer = Viewer(arguments.simulator, track, vehicle, frozenset([SENSOR]))
    with contextlib.closing(viewer):
        for x, y, yaw in counted(poses.tolist(), "Frames", len(poses)):
            saved.write(viewer.read(SENSOR, (x, y, yaw)).tobytes())
    open_store(parent(arguments.out)).write(posixpath.basename(arguments.out), saved.getvalue())
    print(arguments.out)
    return 0


def _read_poses(location: str, most: int) -> Floats:
    array = parse_npy(read_file(location, _MAX_POSES_BYTES), location)
    if array.dtype.kind not in "fiu" or array.ndim != 2 or array.shape[1] != 3 or not len(array):
        raise InputError(
            f"{location} holds {array.dtype} of the shape {array.shape}. "
            "Save N x 3 numbers: x, y and yaw for each of one or more poses."
        )
    if len(array) > most:
        raise InputError(
            f"{location} has {len(array):,} poses, and the limit is {most:,}: "
            f"{MAX_FRAMES_BYTES // 2**30} GiB of frames. Split it."
        )
    poses = array.astype(np.float64)
    bad = ~(np.abs(poses) <= MAX_COORDINATE_M).all(axis=1)
    if bad.any():
        raise InputError(
            f"{location}: pose {bad.argmax()} (counting from 0) is {poses[bad.argmax()].tolist()}. "
            "Give finite metres and radians."
        )
    yaw = poses[:, 2]
    if np.abs(yaw).max() > math.tau:
        log.warning("%s has a yaw of %g, which is read as radians", location, max(yaw, key=abs))
    poses[:, 2] = [math.remainder(one, math.tau) for one in yaw.tolist()]
    return poses


def _check_out(out: str, inputs: tuple[str, ...]) -> None:
    """Before anything is drawn, refuse a place that cannot take the frames, or must not."""
    open_store(out)
    path = Path(out)
    no_file = not split_s3(out)[1] if is_s3(out) else path.exists() and not path.is_file()
    if no_file or out.endswith("/"):
        raise InputError(f"--out {out} is no file. Name one, such as frames.npy.")
    if out in inputs or (path.exists() and path.resolve() in (Path(i).resolve() for i in inputs)):
        raise InputError(f"--out {out} would replace an input. Name another file.")
    if not is_s3(out):
        nearest = next(folder for folder in path.absolute().parents if folder.exists())
        with explained(path):
            tempfile.TemporaryFile(dir=nearest).close()


def _warn_of_strays(poses: Floats, track: Track, source: str) -> None:
    if strays := sum(not track.contains(x, y) for x, y, _ in poses.tolist()):
        log.warning("%d of the poses in %s lie outside the walls of %s", strays, source, track.name)
