"""Gazebo: whether it starts, and whether a car's camera sees the track."""

import contextlib

import numpy as np

from tournament_worker.base.arrays import Pixels
from tournament_worker.base.errors import InputError, SimulatorError
from tournament_worker.cli.diagnosis.finding import Finding
from tournament_worker.sim.gazebo.installation import require_gazebo
from tournament_worker.sim.gazebo.simulator import GazeboSimulator
from tournament_worker.sim.protocol import BODY, Kind, WorldSpec
from tournament_worker.spec.conditions import Conditions
from tournament_worker.spec.looks import Palette
from tournament_worker.track.library import load_track, resolve_track
from tournament_worker.vehicles.library import builtin_vehicle

_LEAST_CONTRAST = 5.0
"""Grey levels of standard deviation. A broken renderer gives a frame of one colour."""
_REMEDY = (
    "Run through scripts/tournament, which sets Gazebo's variables. Without a GPU it needs Mesa's "
    "EGL (mesalib on conda-forge, libegl-mesa0 on Debian)."
)


def check_gazebo() -> Finding:
    try:
        release = require_gazebo()
    except InputError as error:
        return Finding("absent", "Gazebo is not installed", str(error))
    try:
        frame = _render()
    except SimulatorError as error:
        return Finding("FAILED", str(error), _REMEDY)
    if frame.mean(axis=2).std() < _LEAST_CONTRAST:
        return Finding("FAILED", f"Gazebo {release.name} rendered a blank frame", _REMEDY)
    return Finding("ok", f"{release.name} rendered a {frame.shape[1]} x {frame.shape[0]} frame")


def _render() -> Pixels:
    track = load_track(resolve_track("oval", ".", None))
    world_spec, only = WorldSpec(track, Palette(), builtin_vehicle(), (Kind.CAR,)), np.array([0])
    bodies = np.zeros((1, 1), BODY)
    bodies["x"], bodies["y"] = track.centre[0]
    with contextlib.closing(GazeboSimulator(world_spec, frozenset({"camera"}))) as gazebo:
        gazebo.begin(0, bodies, Conditions().draw(seed=0, trial=0, cars=1), seed=0)
        return np.asarray(gazebo.sense("camera", bodies, only, only)[0])
