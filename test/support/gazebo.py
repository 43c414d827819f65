"""For tests that run real Gazebo, or compare it with the built-in simulator."""

import contextlib

import numpy as np
import psutil

from support.car import V5
from support.needs import need
from tournament_worker.sim.factory import SimulatorCache
from tournament_worker.sim.gazebo.installation import find_gazebo
from tournament_worker.sim.protocol import BODY, CONTROL, Kind, WorldSpec
from tournament_worker.spec.conditions import DrawnConditions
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
    world_spec, bodies, frames = world_on(track, Kind.CAR), np.zeros((1, 1), BODY), []
    with contextlib.closing(
        SimulatorCache().get(name, world_spec, 1, frozenset([sensor]), gui=False)
    ) as simulator:
        simulator.begin(0, bodies, DrawnConditions(), 0)
        for pose in poses:
            bodies[0, 0] = (*pose, 0, 0, True)
            simulator.step(bodies, np.zeros((1, 1), CONTROL))
            frames.append(simulator.sense(sensor, bodies, FIRST, FIRST)[0])
    return np.array(frames)


def grey_differences(frames, others):
    """The mean absolute difference of each pair of frames."""
    return np.abs((frames.astype(float) - others) @ [0.2989, 0.587, 0.114]).mean(axis=(1, 2))
