"""`tournament view`."""

import argparse
import io

import numpy as np
import pytest
from support.command import tournament
from support.gazebo import FIRST, grey_differences, need_gazebo, world_on

from tournament_worker.base.errors import InputError, SimulatorError
from tournament_worker.cli import view
from tournament_worker.sim.builtin.simulator import BuiltinSimulator
from tournament_worker.sim.protocol import BODY, Kind
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.track.projection import pose_at


@pytest.fixture
def poses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ribbon = world_on("kidney").track.ribbon
    poses = np.array([pose_at(ribbon, along_m, 0.3) for along_m in (1.0, 1.1, 9.0, 4.0)])
    np.save("poses.npy", poses)
    return poses


def run(*words, out="frames.npy"):
    parser = argparse.ArgumentParser()
    view.add_arguments(parser)
    view.main(parser.parse_args(["kidney", "poses.npy", "--out", out, *words]))
    return np.load(out)


def at_the_start_of_a_trial(pose):
    simulator = BuiltinSimulator(world_on("kidney", Kind.CAR), 1)
    bodies = np.array([[(*pose, 0, 0, True)]], BODY)
    simulator.begin(0, bodies, DrawnConditions(), 0)
    return simulator.sense("camera", bodies, FIRST, FIRST)[0]


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


def test_each_frame_shows_its_own_pose_exactly(poses):
    frames = run(out="new/frames.npy")
    assert (frames.shape, frames.dtype) == ((4, 120, 160, 3), np.uint8)
    np.testing.assert_array_equal(frames, [at_the_start_of_a_trial(pose) for pose in poses])


@pytest.mark.slow
def test_gazebo_shows_the_same_poses(poses):
    need_gazebo()
    tournament("view", "kidney", "poses.npy", "--out", "gazebo.npy", "--simulator", "gazebo")
    ours = run()
    differences = np.array([grey_differences(ours, frame) for frame in np.load("gazebo.npy")])
    assert differences.argmin(axis=1).tolist() == [0, 1, 2, 3]


def test_a_vehicle_file_brings_its_own_camera(poses, tmp_path):
    (tmp_path / "car.yaml").write_text("extends: v5\ncameras: {camera: {width: 32, height: 24}}")
    assert run("--car", "car.yaml").shape == (4, 24, 32, 3)
    (tmp_path / "car.yaml").write_text("extends: v5\ncameras: {camera: null}")
    with pytest.raises(InputError, match="no sensor 'camera'"):
        run("--car", "car.yaml")


def test_it_warns_of_degrees_and_of_another_track(poses, caplog):
    np.save("poses.npy", [[500, 0, 90]])
    assert len(run()) == 1
    assert "yaw of 90, which is read as radians" in caplog.text
    assert "outside the walls of kidney" in caplog.text


BAD_POSES = {
    "is not a whole .npy": b"0,0,0\n",
    "not a whole .npy file": saved(np.zeros((9, 3)))[:-8],
    "is an .npz": saved(np.zeros((9, 3)), np.savez),
    r"shape \(3,\)": saved(np.zeros(3)),
    r"shape \(0, 3\)": saved(np.zeros((0, 3))),
    "holds <U1": saved([["0", "0", "0"]]),
    "pose 1 .* nan": saved([[0, 0, 0], [0, np.nan, 0]]),
    "limit is 18,641": saved(np.zeros((18_642, 3))),
}


@pytest.mark.parametrize("message", BAD_POSES)
def test_bad_poses(poses, tmp_path, message):
    (tmp_path / "poses.npy").write_bytes(BAD_POSES[message])
    with pytest.raises(InputError, match=message):
        run()


@pytest.mark.parametrize(
    ("out", "message"),
    [("./poses.npy", "replace an input"), (".", "is no file"), ("poses.npy/a", "in the way")],
)
def test_bad_places_for_the_frames(poses, out, message):
    with pytest.raises(InputError, match=message):
        run(out=out)
    np.testing.assert_array_equal(np.load("poses.npy"), poses)


def test_a_failure_keeps_the_earlier_frames(poses, tmp_path, monkeypatch):
    def die(*arguments):
        raise SimulatorError("it died")

    earlier = run()
    monkeypatch.setattr(BuiltinSimulator, "step", die)
    with pytest.raises(SimulatorError):
        run()
    np.testing.assert_array_equal(np.load("frames.npy"), earlier)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["frames.npy", "poses.npy"]
