"""The built-in simulator's cameras and lidar, against geometry and against DeepRacer's frames."""

import math

import cv2
import numpy as np
import pytest
from support.car import CAMERA, V5
from support.racing import EXACT, batch_of, order_of, pace_car

from tournament_worker.sim.builtin.road_paint import paint_ground
from tournament_worker.sim.shapes import SLOT_COLOURS
from tournament_worker.spec.looks import Palette
from tournament_worker.track.geometry import Track
from tournament_worker.track.projection import pose_at

FIRST = np.array([0])


def look(batch, sensor="camera", slot=0):
    return batch.observe(sensor, FIRST, FIRST + slot)[0]


def share_of(picture, colour, tolerance=25):
    return np.mean(np.abs(picture.astype(int) - colour).max(axis=-1) <= tolerance)


def pixel_of(ahead_m, left_m):
    """Where DeepRacer's lens shows a point of the ground, by OpenCV's own projection."""
    lens, sin, cos = CAMERA, math.sin(CAMERA.pitch_rad), math.cos(CAMERA.pitch_rad)
    turn = np.array([[0, -1, 0], [-sin, 0, -cos], [cos, 0, -sin]], float)
    matrix = np.array([[lens.focal_px, 0, 80], [0, lens.focal_px, 60], [0, 0, 1]])
    point = np.array([[ahead_m - lens.ahead_m, left_m, -lens.up_m]])
    ((column, row),) = cv2.projectPoints(point, cv2.Rodrigues(turn)[0], np.zeros(3), matrix, None)[
        0
    ][0]
    return int(row), int(column)


def test_the_camera_shows_each_part_of_the_road_where_the_lens_puts_it():
    batch, palette = batch_of(order_of(pace_car(), conditions=EXACT)), Palette()
    picture, half_m = look(batch), batch.track.widths_m[0] / 2
    for left_m, colour in (
        (0.2, palette.road),
        (half_m - 0.038, palette.border),
        (half_m + 0.1, palette.grass),
    ):
        for side in (1, -1):
            assert picture[pixel_of(1.2, side * left_m)].tolist() == pytest.approx(colour, abs=25)
    centre = np.array([picture[pixel_of(ahead_m, 0)] for ahead_m in np.arange(0.31, 0.72, 0.002)])
    assert 0.35 < share_of(centre, palette.dashes, 60) < 0.6


def test_frames_look_like_deepracers(shared):
    real = np.array(
        [cv2.imread(str(path))[..., ::-1] for path in (shared / "frames").glob("*.png")]
    )
    batch, ours = (
        batch_of(order_of(pace_car(), track=shared / "bundle/routes/reinvent_base.npy")),
        [],
    )
    for along_m in np.linspace(0, batch.track.length_m, 24):
        batch.bodies[["x", "y", "yaw"]][0, 0] = pose_at(batch.track.ribbon, along_m, 0.0)
        ours.append(look(batch))
    ours, palette = np.array(ours), Palette()
    for colour in (palette.road, palette.grass, palette.border, palette.dashes):
        assert 0.4 < share_of(ours[:, 30:], colour) / share_of(real[:, 30:], colour) < 2.5
    horizons = [
        np.flatnonzero((f[..., 1].astype(int) - f[..., 2] > 20).any(axis=(0, 2)))[0]
        for f in (real, ours)
    ]
    assert horizons[0] == pytest.approx(horizons[1], abs=2)


def test_the_palette_is_a_setting():
    order = order_of(pace_car()).model_copy(update={"palette": Palette(road=(120, 20, 20))})
    assert share_of(look(batch_of(order)), (120, 20, 20)) > 0.4


@pytest.mark.parametrize("sensor", ["camera", "stereo", "topdown"])
def test_cameras_see_the_car_ahead_until_it_leaves(sensor):
    batch = batch_of(order_of(pace_car(), pace_car(), grid_gap_m=1.5))

    def purple():
        picture = look(batch, sensor, slot=1).astype(int)
        return np.sum(
            (picture[..., 2] > picture[..., 1] + 60) & (picture[..., 0] > picture[..., 1])
        )

    assert SLOT_COLOURS[0] == (140, 70, 210)
    assert purple() > 10
    batch.bodies["shown"][0, 0] = False
    assert purple() == 0


@pytest.mark.parametrize("kind", ["obstacles", "bots"])
def test_camera_and_lidar_see_traffic(kind):
    empty = batch_of(order_of(pace_car()))
    busy = batch_of(
        order_of(pace_car(), **{kind: {"positions": [[0.06, "inner"], [0.96, "inner"]]}})
    )
    assert np.mean(look(empty) != look(busy)) > 0.02
    assert look(busy, "lidar").min() < 0.6 < look(empty, "lidar").min()


def test_stereo_disparity_follows_the_baseline():
    batch = batch_of(order_of(pace_car(), conditions=EXACT))
    row = pixel_of(0.333, 0)[0]
    eyes = look(batch, "stereo")[:, row, :, 0] > 150
    left, right = (np.flatnonzero(eye).mean() for eye in eyes)
    assert left - right == pytest.approx(
        pixel_of(0.333, -0.03)[1] - pixel_of(0.333, 0.03)[1], abs=2
    )


def test_the_lidar_sweeps_from_the_left_round_the_rear():
    batch = batch_of(order_of(pace_car(), pace_car()))
    batch.bodies[["x", "y", "yaw"]][0] = [(0, 2, 0), (0.029, 2.6, 0)]
    ranges = look(batch, "lidar")
    assert np.argmin(ranges) == pytest.approx(63 * 60 / 300, abs=3)
    assert ranges.min() == pytest.approx(0.6 - V5.body.width_m / 2, abs=0.04)
    rear_wall_m = 0.029 - (batch.track.bounds[0] - 1)
    assert ranges[31:33] == pytest.approx(rear_wall_m, abs=0.04)


@pytest.mark.parametrize("condition", [{"lighting": 0.5}, {"colours": 0.5}, {"sensor_noise": 0.05}])
def test_conditions_change_pictures_repeatably(condition):
    clean = look(batch_of(order_of(pace_car(), conditions=EXACT)))
    order = order_of(pace_car(), conditions=EXACT.model_copy(update=condition))
    first, second = look(batch_of(order)), look(batch_of(order))
    assert np.array_equal(first, second)
    assert np.abs(first.astype(int) - clean).mean() > 3


@pytest.mark.slow
def test_the_ground_takes_memory_by_length_and_not_by_area():
    def ring_bytes(radius_m):
        turn = np.r_[np.linspace(0, math.tau, 400, endpoint=False), 0]
        unit = np.column_stack([np.cos(turn), np.sin(turn)])
        ground = paint_ground(
            Track(np.hstack([unit * (radius_m + d) for d in (0, -1, 1)])), Palette()
        )
        return ground.texels.nbytes + ground.tile_of.nbytes

    assert ring_bytes(8) < 2.3 * ring_bytes(4)
    assert ring_bytes(100) < 200e6
