"""What the built-in camera and lidar see in a world."""

import math

import numpy as np
import pytest
from support.car import V5
from support.gazebo import FIRST, frames_at, grey_differences, scattered, world_on
from support.worlds import add_box, edit, world, write_yard

from tournament_worker.sim.builtin import camera
from tournament_worker.sim.builtin.scenery import scenery_of
from tournament_worker.sim.builtin.shortcut import panoramas
from tournament_worker.sim.builtin.simulator import BuiltinSimulator
from tournament_worker.sim.builtin.solids import solids_of
from tournament_worker.sim.protocol import BODY, Kind
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.spec.looks import Palette

pytestmark = pytest.mark.slow

CAMERA, LIDAR = V5.sensors["camera"], V5.sensors["lidar"]
NORTH = math.pi / 2


@pytest.fixture
def bundle(tmp_path):
    return write_yard(tmp_path)


def pictures(location, poses, box=None, exact=False, lens=CAMERA):
    """With a box at some x and y, or with every triangle drawn."""
    world_spec, bodies = world_on(location, Kind.BOX), np.zeros((1, 1), BODY)
    if box:
        bodies[0, 0] = (*box, 0, 0, 0, True)
    scenery = scenery_of(world_spec.track, Palette())
    scenery, arenas = scenery._replace(world=None) if exact else scenery, FIRST.repeat(len(poses))
    photographer = camera.Photographer(scenery, solids_of(world_spec))
    return photographer.take(lens, np.array(poses, float), bodies, arenas, arenas - 1)


def test_units_scales_poses_and_textures_end_up_where_they_belong(bundle):
    down = CAMERA.model_copy(update={"ahead_m": 0.0, "pitch_rad": math.pi / 2})
    places = [(0.9, -0.1), (0.9, 0.1), (1.1, -0.1), (4.9, 2.9)]
    seen = pictures(world(bundle), [(*place, 0) for place in places], lens=down)[:, 60, 80]
    # The floor is turned a quarter to the left about x = 1: its picture's top left is south-west.
    assert (seen > 100).astype(int).tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]]


@pytest.mark.parametrize("y", [-1.1, 1.1], ids=["in a panorama", "as triangles"])
def test_a_fence_stands_as_high_as_it_is_under_the_worlds_own_sky(bundle, y):
    edit(bundle / "worlds/yard.world", "0 0.1 0.3 0 0 0", "0 0.1 0.1 0 0 0")
    (column,) = pictures(world(bundle), [(0, y, NORTH)])[:, :, 80].astype(int)
    rise = math.atan2(0.4 - CAMERA.up_m, 3 - y - CAMERA.ahead_m)
    top = 60 - CAMERA.focal_px * math.tan(CAMERA.pitch_rad + rise)
    assert np.argmax(column[:, 0] > column[:, 2]) == pytest.approx(top, abs=1.5)
    assert column[0] == pytest.approx([51, 77, 230], abs=1)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("y", [-1.1, 1.1])
def test_scenery_hides_what_is_behind_it_and_nothing_before_it(bundle, y, exact):
    empty, before, behind = (
        pictures(world(bundle), [(0, y, NORTH)], box, exact) for box in (None, (0, 2.4), (0, 4))
    )
    assert (before != empty).any(axis=3).sum() > 50
    assert np.array_equal(behind, empty)


def test_the_triangles_of_a_boxs_side_have_one_colour(bundle):
    (picture,) = pictures(world(bundle), [(0, 1, NORTH)], box=(0, 1.55))
    assert np.ptp(picture[5:60, 20:140], axis=(0, 1)).max() <= 1


def test_no_seam_shows_where_a_near_wall_meets_a_far_one(bundle):
    for x in range(-8, 8):
        add_box(bundle, (x + 0.5, 2.5, 1), (1, 0.1, 2))
    poses = [
        (1.1 * math.cos(a), 1.1 * math.sin(a), NORTH + 0.4 * math.sin(7 * a)) for a in range(40)
    ]
    wall = pictures(world(bundle), poses)[:, :24].astype(int)
    assert (wall[..., 2] < 40).all()


def test_the_shortcut_is_not_taken_where_the_ground_lies_far_below_the_road(bundle):
    poses = scattered(world_on(world(bundle)).track, 8)[1]
    assert not np.array_equal(*(pictures(world(bundle), poses, exact=way) for way in (0, 1)))
    edit(bundle / "worlds/yard.world", "<pose>1 0 0 0", "<pose>1 0 -0.5 0")
    for turn in np.arange(12) * math.tau / 12:
        add_box(bundle, (1.1 * math.cos(turn), 1.1 * math.sin(turn), -0.05), (0.6, 0.6, 0.1))
    assert np.array_equal(*(pictures(world(bundle), poses, exact=way) for way in (0, 1)))


def test_a_picture_depends_on_no_earlier_one_even_when_panoramas_make_way(bundle, monkeypatch):
    poses = [*scattered(world_on(world(bundle)).track, 30)[1], (4.5, -3.5, 2)]
    expected = pictures(world(bundle), poses)
    camera._shortcut.cache_clear()
    monkeypatch.setattr(panoramas, "_MOST_BYTES", 1_500_000)
    order = np.random.default_rng(0).integers(len(poses), size=100)
    assert np.array_equal(pictures(world(bundle), np.array(poses)[order]), expected[order])


def test_a_camera_too_fine_for_panoramas_draws_every_triangle(bundle):
    lens = CAMERA.model_copy(
        update={"width": 2048, "height": 2048, "field_rad": 0.06, "pitch_rad": 0.02}
    )
    quick, exact = (pictures(world(bundle), [(0, 1, NORTH)], None, way, lens) for way in (0, 1))
    assert np.array_equal(quick, exact)


def test_a_simulator_prepares_its_world_once_whatever_else_is_drawn(bundle, monkeypatch):
    simulator = BuiltinSimulator(world_on(world(bundle), Kind.CAR), 1)
    bodies = np.zeros((1, 1), BODY)
    simulator.begin(0, bodies, DrawnConditions(), 0)
    first = simulator.sense("camera", bodies, FIRST, FIRST)
    monkeypatch.delattr(camera, "_shortcut")
    assert np.array_equal(simulator.sense("camera", bodies, FIRST, FIRST), first)


def test_the_lidar_meets_what_stands_at_its_height(bundle):
    add_box(bundle, (0, 2, 0.05), (8, 0.1, 0.1))
    add_box(bundle, (0, 2.5, 1), (8, 0.1, 1))
    (ranges,) = frames_at("builtin", world(bundle), [(0, 1, -NORTH)], "lidar")
    assert ranges[31:33] == pytest.approx(2 + LIDAR.ahead_m, abs=0.04)
    assert ranges[[0, -1]] == pytest.approx(LIDAR.max_m)


@pytest.mark.parametrize("name", ["2022_may_open", "Spain_track", "reInvent2019_track"])
def test_a_classic_world_looks_as_gazebo_classic_drew_it(shared, name):
    drawn = np.load(shared / "bundle_classic" / "frames" / f"{name}.npz")
    location = shared / "bundle_classic" / "worlds" / f"{name}.world"
    quick, exact = (pictures(location, drawn["poses"], exact=way) for way in (False, True))
    assert not np.array_equal(quick, exact)
    for ours in (quick, exact):
        assert grey_differences(drawn["frames"], ours).mean() <= 3.5
        assert grey_differences(drawn["frames"][:, :30], ours[:, :30]).mean() <= 8
