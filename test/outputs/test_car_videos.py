"""The videos of one car, and the cars in them."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.films import (
    BLUE,
    RED,
    billed,
    decoded,
    driver,
    filmed,
    find,
    form,
    middle,
    painted,
    straight,
)
from support.gazebo import gazebos_under, need_gazebo

from tournament_worker.outputs.video.action import Action
from tournament_worker.outputs.video.broadcast.coverage import Coverage
from tournament_worker.outputs.video.builtin_renderer import BuiltinRenderer
from tournament_worker.outputs.video.gazebo_renderer import GazeboRenderer
from tournament_worker.race.steps import TrialSteps
from tournament_worker.sim.filming.shot import Lens, Shot

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def heat(tmp_path_factory):
    track = straight(tmp_path_factory.mktemp("track"), 4)
    return billed(driver("Ada", 1.5), driver("Bo", 1.5), track=track, laps=2)


def test_pip_names_the_event_the_rival_and_the_gap(heat, tmp_path):
    cars = heat.trials[0].cars
    gap_s = np.diff(cars["distance_m"][30, ::-1])[0] / cars["speed"][30, 0]
    for slot, words, rival, colour in ((0, "ahead of", "Bo", BLUE), (1, "behind", "Ada", RED)):
        (frame,) = decoded(filmed(heat, "pip", tmp_path / "pip.mp4", slot, range(30, 31)), 0)
        assert find(frame[:58], "Spring Cup", 13)
        assert find(frame[:58], f"{slot + 1}/2", 22)
        corner = frame[436:468, :300]
        assert find(corner, f"{gap_s:.1f} s {words}", 17)
        assert find(corner, rival, 17)
        assert painted(corner, colour).sum() > 50


@pytest.mark.parametrize("view", ["pip", "chase", "top"])
def test_several_trials_end_on_their_total(heat, view, tmp_path):
    path = filmed(heat, view, tmp_path / "video.mp4", slot=1)
    raced = sum(trial.cars[1].steps + 12 for trial in heat.record.trials)
    assert form(path) == (640, 480, 15, raced + 45)
    before, end = (frame[140:340] for frame in decoded(path, raced - 1, -1))
    assert np.median(end) < 45 < np.median(before)
    first, second = (middle(painted(end[100:, 40:90], colour))[1] for colour in (RED, BLUE))
    assert second - first == pytest.approx(41, abs=3)


def test_a_clip_has_only_its_steps_and_an_empty_one_no_file(heat, tmp_path):
    assert form(filmed(heat, "pip", tmp_path / "clip.mp4", span=range(3, 9)))[3] == 6
    assert not filmed(heat, "pip", tmp_path / "none.mp4", span=range(900, 999)).exists()


def test_videos_that_are_filmed_at_once_are_those_filmed_in_turn(heat, tmp_path):
    def content(shot):
        view, slot = shot
        return filmed(heat, view, tmp_path / f"{view}{slot}.mp4", slot, range(30)).read_bytes()

    shots = [("pip", 0), ("pip", 1), ("chase", 0), ("top", 0)]
    with ThreadPoolExecutor(len(shots)) as threads:
        at_once = [*threads.map(content, shots)]
    assert at_once == [*map(content, shots)]
    assert len(set(at_once)) == len(shots)


def test_the_top_view_names_each_car_where_it_is(heat, tmp_path):
    (frame,) = decoded(filmed(heat, "top", tmp_path / "top.mp4", span=range(20, 21)), 0)
    for slot, name in enumerate(("Ada", "Bo")):
        now = heat.trials[0].cars[20, slot]
        place = np.array([now["x"] - 2, -now["y"]]) * 640 / 5.5 + (320, 240)
        assert find(frame, name, 12, True) == pytest.approx(place - (0, 33), abs=8)


def front_wheel_deg(renderer, steps, steering_deg):
    """The heading of the first car's front left tyre, seen from above with the car facing up."""
    cars = steps.cars[:1].copy()
    cars[["x", "y", "yaw", "steering_deg"]][0, 0] = (2.0, 0.0, 0.0, steering_deg)
    poses = Action(renderer.film_set, TrialSteps(cars, steps.traffic[:1], steps.wall_clock[:1]))
    ahead_m, left_m = renderer.film_set.world_spec.vehicle.body.wheels[0]
    shot = Shot(Lens(200, 200, 0.05, math.pi / 2, 1.0), 2 + ahead_m, left_m, 2.0, 0.0)
    pixels = renderer.draw(shot, poses.poses(range(1))[0])[..., :3].astype(int)
    tyre = (np.ptp(pixels, axis=2) < 5) & (pixels.max(axis=2) < 32)
    tyre[:, 150:] = False  # The axle is as dark.
    up, left = np.linalg.eigh(np.cov(-np.argwhere(tyre).T))[1][:, -1]
    return math.degrees(math.atan(left / up))


@pytest.mark.parametrize("logged", [0, 20, -15, 500])
def test_front_wheels_steer_as_logged_up_to_the_lock(heat, logged):
    renderer = BuiltinRenderer(heat.record.order)
    lock_deg = heat.record.order.vehicle.limits.max_steering_deg
    expected = min(logged, lock_deg)
    assert front_wheel_deg(renderer, heat.trials[0], logged) == pytest.approx(expected, abs=4)


def test_gazebo_films_the_same_cars_in_the_same_places(heat, tmp_path):
    need_gazebo()
    own, gazebos = (
        decoded(filmed(heat, "pip", tmp_path / "pip.mp4", 1, range(10, 13), simulator), 0, 2)
        for simulator in ("builtin", "gazebo")
    )
    assert not gazebos_under()
    for frame, other in zip(own, gazebos, strict=True):
        assert find(other[:58], "Spring Cup", 13)
        assert 0.5 < np.abs(frame.astype(int) - other).mean() < 8
        for colour in (RED, BLUE):
            places = [middle(painted(each[60:360], colour)) for each in (frame, other)]
            assert places[1] == pytest.approx(places[0], abs=5)


def test_gazebo_draws_a_broadcast_between_walls():
    need_gazebo()
    cars = driver("Ada", 2), driver("Bo", 2)
    heat = billed(*cars, track="walled_hall", car="f1tenth", time_limit_s=1)
    frames = []
    for kind in (BuiltinRenderer, GazeboRenderer):
        renderer = kind(heat.record.order)
        try:
            frames.append(Coverage(renderer, heat.record, 0, heat.trials[0]).frame(28)[..., :3])
        finally:
            renderer.close()
    assert frames[1].shape == (720, 1280, 3)
    assert (np.abs(frames[0].astype(int) - frames[1]).max(axis=2) < 50).mean() > 0.95
    for colour in (RED, BLUE):
        own, gazebos = (painted(frame[160:520], colour) for frame in frames)
        assert (own & gazebos).sum() > 0.7 * own.sum() > 1000
