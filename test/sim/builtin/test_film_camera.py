"""The quick camera for films of painted tracks gives the pictures of the general one."""

import math

import numpy as np
import pytest
from support.films import BLUE, RED, driver
from support.racing import order_of

from tournament_worker.race.batch import world_spec_of
from tournament_worker.sim.builtin.backdrop import draw_backdrop
from tournament_worker.sim.builtin.eye import Eye
from tournament_worker.sim.builtin.film_camera import MeshCamera, PaintedTrackCamera
from tournament_worker.sim.builtin.plains import with_clearances
from tournament_worker.sim.builtin.road_paint import paint_ground
from tournament_worker.sim.builtin.scenery import walls_of
from tournament_worker.sim.filming.film_set import FilmSet
from tournament_worker.sim.filming.shot import Lens, Shot
from tournament_worker.sim.protocol import BODY
from tournament_worker.track.projection import pose_at

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def world_spec():
    return world_spec_of(order_of(driver("Ada"), driver("Bo")))


def places(track, count):
    random = np.random.default_rng(0)
    for along_m in random.uniform(0, track.length_m, count):
        yield random, *pose_at(track.ribbon, along_m, random.uniform(-1, 1))


@pytest.mark.parametrize("width", [7, 100, 640])
def test_filling_the_plain_ground_changes_no_pixel(world_spec, width):
    track, palette = world_spec.track, world_spec.palette
    sampled, walls = paint_ground(track, palette, plain=True), walls_of(track, palette)
    filled = with_clearances(sampled)
    assert np.mean(filled.clearances >> 24 > 8) > 0.3
    one, other = np.empty((2, 90, width), np.uint32)
    for turn, (random, x, y, yaw) in enumerate(places(track, 60)):
        heading = (math.cos(yaw), math.sin(yaw)) if turn % 4 else (0.0, -1.0)
        pitch, up_m = random.uniform(0, math.pi / 2), random.uniform(0.1, 4)
        eye = Eye(x, y, up_m, *heading, math.cos(pitch), math.sin(pitch), 0.8 * width)
        draw_backdrop(one, eye, sampled, walls)
        draw_backdrop(other, eye, filled, walls)
        assert not ((one ^ other) & 0xFFFFFF).any()


@pytest.mark.parametrize("size", [(320, 240), (150, 101)])
def test_cars_kerbs_and_trees_look_the_same(world_spec, size):
    film_set = FilmSet(world_spec, (RED, BLUE), 0.0)
    lens = Lens(*size, 1.1, 0.3, room_m=2.0, landscaped=True)
    quick, general = PaintedTrackCamera(film_set, lens), MeshCamera(film_set, lens)
    bodies = np.zeros((1, 2), BODY)
    bodies["shown"] = True
    for random, x, y, yaw in places(world_spec.track, 12):
        ahead_m = np.array([random.uniform(0, 0.6), 1.0])  # The first may be beneath the camera.
        bodies["x"], bodies["y"] = x + ahead_m * math.cos(yaw), y + ahead_m * math.sin(yaw)
        bodies["yaw"] = random.uniform(-math.pi, math.pi, 2)
        (poses,), shot = film_set.poses(bodies, np.zeros((1, 2))), Shot(lens, x, y, 0.3, yaw)
        one, other = (camera.take(shot, poses)[..., :3].astype(int) for camera in (quick, general))
        assert np.mean(abs(one - other) > 2) < 0.001
        assert abs(one - quick.take(shot, poses[:0])[..., :3]).mean() > 0.5
