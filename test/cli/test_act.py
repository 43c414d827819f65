"""`tournament act`."""

import json

import cv2
import numpy as np
import pytest
from support.command import tournament
from support.entrants import RECORDED
from support.needs import ROOT


def test_it_prints_the_actions_that_tensorflow_chose_without_version_scaling(tmp_path):
    recorded = np.load(RECORDED / "tensorflow.npz")
    np.save(tmp_path / "frames.npy", recorded["eyes"][:, 0, :, :, None])
    model = RECORDED / "first_version"
    space = json.loads((model / "model_metadata.json").read_text())["action_space"]
    expected = [list(space[index].values()) for index in recorded["first_version"].argmax(1)]
    assert json.loads(tournament("act", model, tmp_path / "frames.npy").stdout) == expected


def test_it_takes_rgb_frames_as_view_saves_them(tmp_path):
    rgb = np.random.default_rng(0).integers(0, 256, (3, 120, 160, 3), np.uint8)
    np.save(tmp_path / "rgb.npy", rgb)
    np.save(tmp_path / "grey.npy", [cv2.cvtColor(one, cv2.COLOR_RGB2GRAY) for one in rgb])
    from_rgb, from_grey = (
        tournament("act", ROOT / "config/models/falcon", tmp_path / name).stdout
        for name in ("rgb.npy", "grey.npy")
    )
    assert from_rgb == from_grey


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "dtype", "message"),
    [("stereo_lidar", np.uint8, "reads lidar and stereo"), ("first_version", float, "as uint8")],
)
def test_bad_input(tmp_path, model, dtype, message):
    np.save(tmp_path / "frames.npy", np.zeros((1, 120, 160, 1), dtype))
    assert message in tournament("act", RECORDED / model, tmp_path / "frames.npy", status=2).stderr
