"""Damaged traces, poses and frames give figures or a refusal that names the file."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.damage import damaged

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.npy import npy_bytes
from tournament_worker.cli import act, view
from tournament_worker.fidelity.trace import parse_trace
from tournament_worker.outputs.simtrace import HEADER
from tournament_worker.spec.deepracer.training import read_track_settings

pytestmark = pytest.mark.slow

ROWS = [
    f"0,{n}.0,{n / 9:.3f},0.5,1.5,0,1,[0.1 1],1,False,True,{n},2,17.7,{n / 15:.3f},in_progress\n"
    for n in range(1, 5)
]
TRACES = {
    "simtrace": HEADER + "".join(ROWS),
    "units": HEADER + ",,cm,[m],rad,deg,m/s\n" + "".join(ROWS),
    "log": "".join(f"[INFO] SIM_TRACE_LOG:{row}" for row in ROWS).replace("0.1 1", "0.1, 1"),
}
SETTINGS = b"""WORLD_NAME: oval
RACE_TYPE: OBJECT_AVOIDANCE
NUMBER_OF_OBSTACLES: '2'
OBJECT_POSITIONS: ['0.2,1']
NUMBER_OF_BOT_CARS: 1
ROUND_ROBIN_ADVANCE_DIST: 0.1
"""


@contextlib.contextmanager
def or_refused(name):
    try:
        yield
    except InputError as error:
        assert name in str(error)  # noqa: PT017


@pytest.mark.parametrize("kind", TRACES)
@given(data=st.data())
def test_traces(kind, data):
    with or_refused("lap.csv"):
        trace = parse_trace(data.draw(damaged(TRACES[kind].encode())), "lap.csv")
        assert np.isfinite([trace.x, trace.y, trace.yaw_rad, trace.stamps_s]).all()


@given(content=damaged(npy_bytes(np.ones((2, 3)))))
def test_poses(tmp_path, content):
    (tmp_path / "poses.npy").write_bytes(content)
    with or_refused("poses.npy"):
        assert np.isfinite(view._read_poses(str(tmp_path / "poses.npy"), 9)).all()


@given(header=damaged(npy_bytes(np.zeros((1, 120, 160), np.uint8))[:128]))
def test_frames(tmp_path, header):
    (tmp_path / "frames.npy").write_bytes(header + bytes(120 * 160))
    with or_refused("frames.npy"):
        assert act._read_frames(str(tmp_path / "frames.npy")).shape[1:3] == (120, 160)


@given(content=damaged(SETTINGS))
def test_a_trainings_track_settings(tmp_path, content):
    (tmp_path / "params.yaml").write_bytes(content)
    with or_refused("params.yaml"):
        assert 0 <= read_track_settings(str(tmp_path / "params.yaml")).advance <= 1
