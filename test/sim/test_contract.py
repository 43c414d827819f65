"""What `Simulator` promises, checked on both simulators."""

import contextlib
import math
from dataclasses import replace

import numpy as np
import pytest
from support.car import CAMERA, LIDAR, V5
from support.gazebo import need_gazebo, world_on

from tournament_worker.sim.builtin.scenery import walls_of
from tournament_worker.sim.factory import SimulatorCache
from tournament_worker.sim.protocol import BODY, CONTROL, Kind
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.spec.looks import Palette
from tournament_worker.spec.race import BOX_LENGTH_M

SHAPES = {
    "camera": (120, 160, 3),
    "stereo": (2, 120, 160, 3),
    "topdown": (96, 96, 3),
    "lidar": (64,),
    "rays": (3, 13),
}
ME, RIVAL, BOX, BOT = range(4)
HELD = (False, 0, 0, 0)


class Stage:
    """One arena, with the first car on the oval's start line and the other bodies out of sight."""

    def __init__(self, simulator, world_spec):
        self.simulator, self.world_spec = simulator, world_spec
        self.origin = world_spec.track.centre[0]
        self.yaw = math.atan2(*(world_spec.track.centre[1] - self.origin)[::-1])

    def begin(self, seed=1, **conditions):
        self.bodies = np.zeros((1, 4), BODY)
        for body in range(4):
            self.put(body, 0, 0, shown=body == ME)
        self.simulator.begin(0, self.bodies, DrawnConditions(**conditions), seed)
        return self

    def put(self, body, ahead_m, left_m, shown=True):
        place = complex(*self.origin) + complex(ahead_m, left_m) * np.exp(1j * self.yaw)
        self.bodies[0, body] = (place.real, place.imag, self.yaw, 0, 0, shown)

    def where(self, body=ME):
        """Metres ahead of the start + i metres left of it."""
        row = self.bodies[0, body]
        return (complex(row["x"], row["y"]) - complex(*self.origin)) * np.exp(-1j * self.yaw)

    def step(self, mine=HELD, rivals=HELD, steps=1):
        for _ in range(steps):
            self.simulator.step(self.bodies, np.array([[mine, rivals]], CONTROL))
        return self.bodies[0, ME].copy()

    def sense(self, sensor, *slots):
        chosen = np.array(slots or [ME])
        readings = self.simulator.sense(sensor, self.bodies, np.zeros_like(chosen), chosen)
        return readings if slots else readings[0]


@pytest.fixture(scope="module", params=["builtin", pytest.param("gazebo", marks=pytest.mark.slow)])
def built(request):
    if request.param == "gazebo":
        need_gazebo()
    world_spec = world_on("oval", Kind.CAR, Kind.CAR, Kind.BOX, Kind.BOT)
    with contextlib.closing(
        SimulatorCache().get(request.param, world_spec, 1, frozenset(SHAPES), gui=False)
    ) as simulator:
        yield Stage(simulator, world_spec)


@pytest.fixture
def stage(built):
    return built.begin()


def changed(before, after):
    """Rows and columns of the pixels that clearly differ."""
    return np.nonzero(np.abs(after.astype(int) - before).max(axis=-1) > 20)


def test_each_ray_tells_what_it_met_first(stage):
    border, car, obstacle, ahead, half_m = 0, 1, 2, 6, stage.world_spec.track.widths_m[0] / 2
    clear = stage.sense("rays")
    assert clear[border, [0, -1]] == pytest.approx(half_m, abs=0.01)
    assert (clear[[car, obstacle]] == 5).all()
    stage.put(BOX, 1.5, 0)
    assert stage.sense("rays")[:, ahead] == pytest.approx([5, 5, 1.5 - BOX_LENGTH_M / 2], abs=0.002)
    for body in (RIVAL, BOT):
        stage.begin().put(BOX, 1.5, 0)
        stage.put(body, 1, 0)
        expected = [5, 1 - V5.body.length_m / 2, 5]
        assert stage.sense("rays")[:, ahead] == pytest.approx(expected, abs=0.002)
    stage.begin().put(RIVAL, 0, 0.3)
    assert stage.sense("rays")[car, [0, -1]] == pytest.approx(
        [5, 0.3 - V5.body.width_m / 2], abs=0.002
    )
    stage.put(RIVAL, 0, 2 * half_m)
    assert (stage.sense("rays") == clear).all()


def test_readings_have_their_shapes_and_share_no_memory(stage):
    stage.put(RIVAL, 1, 0.2)
    stage.step()
    for sensor, shape in SHAPES.items():
        both = stage.sense(sensor, RIVAL, ME)
        assert both.shape == (2, *shape)
        assert both.dtype == (np.float32 if sensor in ("lidar", "rays") else np.uint8)
        mine = both[1].copy()
        both[:] = 0
        assert mine.any()
        assert (stage.sense(sensor) == mine).all()


def test_a_car_drives_at_the_commanded_speed(stage):
    before = stage.step((True, 0, 1, 0), steps=15)
    after = stage.step((True, 0, 1, 0), steps=15)
    assert after["speed"] == pytest.approx(1.05, abs=0.01)
    assert math.dist(before.tolist()[:2], after.tolist()[:2]) == pytest.approx(1.05, abs=0.01)
    assert stage.where().real == pytest.approx(1.91, abs=0.03)


@pytest.mark.parametrize("side", [1, -1])
def test_positive_steering_turns_left_and_yaw_wraps(stage, side):
    rows = [stage.step((True, side * 0.5, 1, 0)) for _ in range(45)]
    assert rows[-1]["yaw_rate"] == pytest.approx(side * 1.55, abs=0.15)
    assert side * stage.where().imag > 0.5
    assert 3 < max(abs(row["yaw"]) for row in rows) <= math.pi


def test_the_velocity_is_how_the_car_really_moves(stage):
    steering = (True, 0.5, 1, 0)
    before = stage.step(steering, steps=30)
    ahead_mps, left_mps = stage.simulator.velocities(0)[ME]
    after = stage.step(steering)
    chord = complex(after["x"] - before["x"], after["y"] - before["y"]) / V5.step_s
    seen = chord * np.exp(-1j * (before["yaw"] + before["yaw_rate"] * V5.step_s / 2))
    assert abs(left_mps) > 0.03
    assert (ahead_mps, left_mps) == pytest.approx((seen.real, seen.imag), abs=0.02)


def test_bodies_that_do_not_drive_stay_exactly_where_their_rows_say(stage):
    for body in (RIVAL, BOX, BOT):
        stage.put(body, 0.3 * body, 0)
    stage.bodies["speed"][0, BOT] = 0.2
    others = stage.bodies[0, 1:].copy()
    stage.step((True, 0, 1, 0), (False, 0.3, 4, 0), steps=5)
    assert (stage.bodies[0, 1:] == others).all()


def test_a_car_that_is_put_somewhere_is_at_rest_and_forgets_its_commands(stage):
    stage.step((True, 0, 1, 0), steps=10)
    fresh = stage.where()
    stage.step((True, 0.5, 4, 0.3), steps=20)
    stage.put(ME, 0, 0)
    row = stage.step()
    assert (stage.where(), row["speed"], row["yaw_rate"]) == (0, 0, 0)
    stage.step((True, 0, 1, 0), steps=10)
    assert stage.where() == pytest.approx(fresh, abs=0.002)


def test_bodies_pass_through_each_other(stage):
    stage.step((True, 0, 1, 0), steps=20)
    alone = stage.where()
    stage.begin()
    for body in (RIVAL, BOX, BOT):
        stage.put(body, 0.2 * body, 0.05)
    stage.step((True, 0, 1, 0), (True, 0, 0.1, 0), steps=20)
    assert stage.where() == pytest.approx(alone, abs=1e-6)


def test_delay_holds_a_command_back_by_as_much(stage):
    reached = []
    for delay_s in (0, 0.002, 0.3):
        stage.begin().step((True, 0, 1, delay_s), steps=20)
        reached.append(stage.where().real)
    assert 0 < reached[0] - reached[1] < 0.006
    assert reached[0] - reached[2] == pytest.approx(0.3 * 1.06, abs=0.01)


@pytest.mark.parametrize("handicap", [{"grip": 0.5}, {"mass": 3.0}, {"motor": 0.8}])
def test_conditions_change_the_handling(stage, handicap):
    stage.step((True, 0, 1, 0), steps=10)
    usual = stage.where().real
    stage.begin(**handicap).step((True, 0, 1, 0), steps=10)
    assert 0.2 < stage.where().real < usual - 0.02


@pytest.mark.parametrize(("grip", "mass", "motor"), [(5, 0.2, 5), (0.05, 5, 5), (5, 5, 0.05)])
def test_extreme_conditions_are_stable(stage, grip, mass, motor):
    stage.begin(grip=grip, mass=mass, motor=motor)
    for steering in (0, 0.52, -0.52):
        row = stage.step((True, steering, 4, 0), steps=10)
        assert abs(row["speed"]) <= 1.1 * 3.6 * motor
    stage.put(ME, 0, 0)
    stage.step()
    stage.step((True, 0, 0, 0), steps=5)
    assert abs(stage.where()) < 0.01


def test_nothing_earlier_affects_a_trial(stage):
    def trial():
        stage.begin(seed=5, sensor_noise=0.02)
        stage.put(RIVAL, 0.7, 0.2)
        seen = []
        for step in range(6):
            stage.step((True, 0.1 * step, 2, 0.01), (True, -0.1, 1, 0))
            seen += [stage.bodies.tolist(), *(stage.sense(sensor).tobytes() for sensor in SHAPES)]
        return seen

    first = trial()
    stage.begin(seed=6, grip=0.3, lighting=2.0).step((True, 0.5, 4, 0.4), steps=20)
    stage.sense("camera", RIVAL)
    assert trial() == first


def test_reading_sensors_does_not_move_the_world(stage):
    unread = stage.step((True, 0.2, 2, 0), steps=5)
    stage.begin()
    for _ in range(5):
        stage.sense("camera")
        stage.sense("lidar", RIVAL)
        read = stage.step((True, 0.2, 2, 0))
    assert read == unread


def test_the_camera_shows_the_palette(stage):
    frame, palette = stage.sense("camera"), Palette()
    assert np.median(frame[90:, 20:60], axis=(0, 1)) == pytest.approx(palette.road, abs=3)
    for colour in (palette.border, palette.dashes, palette.grass):
        assert (np.abs(frame.astype(int) - colour).max(axis=-1) < 20).sum() > 10
    stage.begin(lighting=0.5)
    assert stage.sense("camera").mean() == pytest.approx(frame.mean() / 2, abs=1)


def test_the_camera_has_deepracers_pose_and_lens_and_is_never_a_step_late(stage):
    empty, lens = stage.sense("camera"), CAMERA
    for distance_m in (0.8, 1.4):
        stage.put(BOX, distance_m, -0.2)
        stage.step()
        rows, columns = changed(empty, stage.sense("camera"))
        below_rad = math.atan2(lens.up_m, distance_m - BOX_LENGTH_M / 2 - lens.ahead_m)
        foot = 60 + lens.focal_px * math.tan(below_rad - lens.pitch_rad)
        assert (rows.max() + 1, columns.min()) == pytest.approx((foot, 80), abs=1)


def test_a_moving_camera_shows_where_the_car_was_and_a_held_one_where_it_is(stage):
    before = stage.step((True, 0.3, 2, 0), steps=9)
    after = stage.step((True, 0.3, 2, 0))
    late = stage.sense("camera")

    def held_at(share):
        for axis in ("x", "y", "yaw"):
            stage.bodies[axis][0, ME] = after[axis] + share * (before[axis] - after[axis])
        stage.step()
        return stage.sense("camera")

    assert len(changed(late, held_at(0))[0]) > 200
    assert len(changed(late, held_at(CAMERA.delay_s / V5.step_s))[0]) == 0


def test_every_third_step_reuses_the_lidars_scan_whether_or_not_it_was_read(stage):
    scans = [stage.sense("lidar")]
    for _ in range(7):
        stage.step((True, 0.3, 2, 0))
        scans.append(stage.sense("lidar"))
    assert [step for step in range(1, 8) if (scans[step] == scans[step - 1]).all()] == [1, 4, 7]
    stage.begin().step((True, 0.3, 2, 0), steps=7)
    stage.sense("camera")
    assert (stage.sense("lidar") == scans[6]).all()


@pytest.mark.parametrize("body", [RIVAL, BOX, BOT])
def test_a_body_is_seen_only_while_it_is_shown(stage, body):
    def readings(shown):
        stage.begin()
        stage.put(body, 0.7, 0.4, shown)
        stage.step()
        return [stage.sense(sensor) for sensor in SHAPES]

    stage.step()
    empty = [stage.sense(sensor) for sensor in SHAPES]
    assert all((seen != none).any() for seen, none in zip(readings(True), empty, strict=True))
    assert all((seen == none).all() for seen, none in zip(readings(False), empty, strict=True))


def test_a_hidden_car_still_sees(stage):
    shown = stage.sense("camera")
    stage.put(ME, 0, 0, shown=False)
    stage.step()
    assert (stage.sense("camera") == shown).all()


def test_stereo_has_the_left_eye_first(stage):
    empty = stage.sense("stereo")
    stage.put(BOX, 0.8, -0.1)  # Both eyes see its near left corner, and not its side.
    stage.step()
    left, right = (changed(*eye)[1].min() for eye in zip(empty, stage.sense("stereo"), strict=True))
    assert left - right == pytest.approx(CAMERA.focal_px * 0.06 / 0.5, abs=2.5)


def test_the_top_view_points_up_with_the_car_in_its_lower_half(stage):
    with_car = stage.sense("topdown")
    stage.put(ME, 0, 0, shown=False)
    stage.put(BOX, 1.5, 1.0)
    stage.step()
    rows, columns = changed(with_car, stage.sense("topdown"))
    low = rows > 48
    assert (rows[low].mean(), columns[low].mean()) == pytest.approx((72, 47.5), abs=1.5)
    assert (rows[~low].mean(), columns[~low].mean()) == pytest.approx((23, 15), abs=2)


def test_the_lidar_faces_backwards_and_measures_walls_and_bodies(stage):
    bearings = stage.yaw + np.radians(np.linspace(30, 330, 64))
    rays = np.column_stack([np.cos(bearings), np.sin(bearings)])
    box = walls_of(stage.world_spec.track, Palette()).box
    at = stage.origin + LIDAR.ahead_m * np.array([math.cos(stage.yaw), math.sin(stage.yaw)])
    walls_m = ((np.where(rays > 0, box[2:], box[:2]) - at) / rays).min(axis=1)
    assert stage.sense("lidar") == pytest.approx(walls_m.clip(0, 12), abs=0.05, rel=0.02)

    stage.put(RIVAL, -0.7, 0)
    stage.put(BOX, 0, 0.3)
    stage.step()
    ranges = stage.sense("lidar")
    assert ranges[31:33] == pytest.approx(0.7 + LIDAR.ahead_m - V5.body.length_m / 2, abs=0.04)
    assert ranges[11:15] == pytest.approx(LIDAR.min_m)


@pytest.mark.parametrize("name", ["builtin", pytest.param("gazebo", marks=pytest.mark.slow)])
def test_without_contact_sensors_show_traffic_and_no_rival(name):
    if name == "gazebo":
        need_gazebo()
    world_spec = replace(world_on("oval", Kind.CAR, Kind.CAR, Kind.BOX, Kind.BOT), contact="none")
    sensors = frozenset(["camera", "lidar"])
    simulator = SimulatorCache().get(name, world_spec, 1, sensors, gui=False)

    def readings(*bodies):
        stage = Stage(simulator, world_spec).begin()
        for body in bodies:
            stage.put(body, 0.6, 0.35)
        stage.step()
        return [stage.sense(sensor) for sensor in sensors]

    with contextlib.closing(simulator):
        alone = readings()
        assert all(map(np.array_equal, alone, readings(RIVAL)))
        assert not any(map(np.array_equal, alone, readings(BOT)))
