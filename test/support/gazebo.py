"""For tests that run real Gazebo, or compare it with the built-in simulator."""

import contextlib

import numpy as np
import psutil

from support.car import V5
from support.needs import need
from tournament_worker.fidelity.views import Viewer
from tournament_worker.sim.gazebo.installation import find_gazebo
from tournament_worker.sim.protocol import WorldSpec
from tournament_worker.spec.looks import Palette
from tournament_worker.track.library import load_track, resolve_track
from tournament_worker.track.projection import pose_at

FIRST = np.zeros(1, np.int64)


def need_gazebo():
    need(find_gazebo(), "Gazebo is not installed")


def in_gazebo(order):
    return order.model_copy(update={"simulator": "gazebo"})


def world_on(track, *kinds):
    return WorldSpec(load_track(resolve_track(str(track), ".", None)), Palette(), V5, kinds)


def gazebos_under(pid=None):
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "tournament_worker.sim.gazebo.host" in child.cmdline():
                found.append(child)
    return found


def tour(name, track, poses):
    """What one simulator's camera sees at seeded poses all over the road."""
    road = world_on(track).track
    return frames_at(name, track, scattered(road, poses)[1])


def scattered(road, count):
    """Distances along a road, and a pose on the road at each."""
    random, along_m = np.random.default_rng(0), np.linspace(0, road.length_m, count, endpoint=False)
    poses = np.array([pose_at(road.ribbon, each, random.uniform(-0.8, 0.8)) for each in along_m])
    return along_m, poses + np.outer(random.uniform(-0.5, 0.5, count), (0, 0, 1))


def frames_at(name, track, poses, sensor="camera"):
    """A lone car's readings."""
    with contextlib.closing(Viewer(name, world_on(track).track, V5, frozenset([sensor]))) as viewer:
        return np.array([viewer.read(sensor, pose) for pose in poses])


def grey_differences(frames, others):
    """The mean absolute difference of each pair of frames."""
    return np.abs((frames.astype(float) - others) @ [0.2989, 0.587, 0.114]).mean(axis=(1, 2))
