import math

import numpy as np
import pytest
import shapely
from support.f1tenth import CAR, outlines

from tournament_worker.sim.protocol import BODY
from tournament_worker.track import barriers, walls
from tournament_worker.track.builtin import builtin_waypoints
from tournament_worker.track.geometry import Track
from tournament_worker.track.walled import WalledTrack, walled_at_borders
from tournament_worker.track.waypoints import from_centre_line


def walled_line(points, half_m, closed):
    half = np.full(len(points), half_m)
    return walled_at_borders(Track(from_centre_line(np.array(points), half, half, closed=closed)))


@pytest.fixture(scope="module")
def cluttered():
    """A circuit with posts on it, and poses all over its floor."""
    track, random = walled_at_borders(Track(builtin_waypoints("circuit"))), np.random.default_rng(0)
    posts = shapely.buffer(shapely.points(track.centre[5::23]), 0.06, quad_segs=1)
    track = WalledTrack(track.waypoints, "posts", track.floor - shapely.union_all(posts))
    places = track.centre[random.integers(len(track.centre), size=400)]
    poses = np.column_stack([places, np.zeros(400)]) + random.uniform(-1, 1, (400, 3)) * (
        0.5,
        0.5,
        4,
    )
    return track, poses[shapely.contains_xy(track.floor, *poses.T[:2])]


@pytest.mark.parametrize(
    ("facing", "sweep", "rays"), [(0, 4.7, 1080), (math.pi, 5.2, 64), (1, math.tau, 361), (0, 5, 2)]
)
def test_the_quick_rays_are_those_that_try_every_wall(cluttered, facing, sweep, rays):
    track, poses = cluttered
    bearings = facing + np.linspace(-sweep / 2, sweep / 2, rays)
    directions = np.array([np.cos(bearings), np.sin(bearings)])
    slow = walls.cast_rays(track.walls(0.1), poses, directions, 30.0)
    assert np.isfinite(slow).all()
    np.testing.assert_allclose(track.cast_rays(poses, directions, 0.1, 30.0), slow, atol=1e-9)


def test_the_whole_body_touches_a_wall_and_nothing_beyond_it(cluttered):
    track, poses = cluttered
    rows = np.array([(*pose, 0, 0, True) for pose in poses], BODY)
    halves = CAR.body.length_m / 2, CAR.body.width_m / 2
    touches = [barriers.overlap(track.barriers, *pose, *halves) for pose in poses.tolist()]
    assert touches == list(~shapely.contains(track.floor, outlines(rows)))
    assert 50 < sum(touches) < len(touches) - 50


def test_walls_stand_at_the_borders_both_ways_round():
    track = walled_at_borders(Track(builtin_waypoints("oval")))
    sideways = np.array([[0.0, 0.0], [-1.0, 1.0]])
    for one in (track, track.reversed()):
        ranges = one.cast_rays(np.array([[0.0, 0.2, 0.0]]), sideways, 0.1, 30.0)
        assert ranges[0] == pytest.approx([0.75, 0.35], abs=0.002)
    assert [track.contains(0, y) for y in (-0.6, 0, 1.4)] == [False, True, False]


def test_a_border_that_folds_over_in_a_tight_turn_leaves_no_wall_on_the_road():
    side = np.arange(0, 10, 0.2)
    square = np.concatenate([side, 10 + 1j * side, 10 + 10j - side, 10j - 1j * side])
    track = walled_line(np.column_stack([square.real, square.imag]), 1.1, closed=True)
    assert len(track.outlines) == 2
    assert shapely.distance(track.floor.boundary, shapely.linestrings(track.centre)) > 0.95


def test_an_open_road_has_room_beyond_both_ends():
    track = walled_line([(0.0, 0.0), (5, 0), (10, 0)], 1.0, closed=False)
    assert [track.contains(x, 0) for x in (-6, -4, 14, 16)] == [False, True, True, False]
