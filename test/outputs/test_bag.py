"""Bags, as MCAP's own reader finds them, against what happened in the race."""

import errno
import json
import shutil
import sys
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from support.command import preparing, tournament
from support.entrants import RECORDED
from support.f1tenth import gap, heat_of
from support.maps import write_map
from support.needs import ROOT
from support.racing import entrant, order_of, pace_car, race

from tournament_worker.cli.main import main
from tournament_worker.outputs.bag.topics import HeatTopics
from tournament_worker.outputs.bag.writing import write_bag
from tournament_worker.outputs.layout import heat_of as heat_of_key
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.policies.baselines import Straight
from tournament_worker.race.steps import Status
from tournament_worker.sim.builtin.simulator import BuiltinSimulator
from tournament_worker.spec.conditions import Conditions
from tournament_worker.storage.locations import open_store

HEAT = "s1-m2-h1"
LEFT, RIGHT = (f"camera/zed_{side}/rgb/image_rect_color_{side}" for side in ("left", "right"))
CAMERA = "camera/zed/rgb/image_rect_color"


def read_bag(folder):
    """By topic, each message's time in nanoseconds and the message."""
    (file,), topics = folder.glob("*.mcap"), defaultdict(list)
    with file.open("rb") as stream:
        reader = make_reader(stream, decoder_factories=[DecoderFactory()])
        for _, channel, record, message in reader.iter_decoded_messages():
            topics[channel.topic].append((record.log_time, message))
    return dict(topics)


def nanoseconds(stamp):
    return stamp.sec * 10**9 + stamp.nanosec


def pose(place, turn):
    return place.x, place.y, 2 * np.arctan2(turn.z, turn.w)


def bagged(order, folder):
    """Race a heat, noting what the simulator gave each car, and read its bag."""
    readings, rates = defaultdict(list), []
    sense, step = BuiltinSimulator.sense, BuiltinSimulator.step

    def sensing(self, sensor, bodies, arenas, slots):
        seen = sense(self, sensor, bodies, arenas, slots)
        for slot, reading in zip(slots.tolist(), seen, strict=True):
            readings[slot, sensor].append(reading.copy())
        return seen

    def stepping(self, bodies, controls):
        step(self, bodies, controls)
        rates.append([*self.velocities(0)[0], bodies["yaw_rate"][0, 0]])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BuiltinSimulator, "sense", sensing)
        patch.setattr(BuiltinSimulator, "step", stepping)
        (heat,) = race(order)
    write_bag(folder / "bag", HeatTopics(heat.record).messages(heat.trials), {})
    rows = np.concatenate([trial.cars for trial in heat.trials])
    return SimpleNamespace(
        **vars(heat), bag=read_bag(folder / "bag"), rows=rows, readings=readings, rates=rates
    )


@pytest.fixture(scope="module")
def f1tenth(tmp_path_factory):
    """Two trials on a map."""
    folder = tmp_path_factory.mktemp("f1tenth")
    rules = {"laps": 2, "continuous": False, "time_limit_s": 1.5}
    return bagged(heat_of(gap(4), gap(2), track=write_map(folder), **rules), folder)


@pytest.fixture(scope="module")
def deepracer(tmp_path_factory):
    """Late and noisy sensors, traffic, and a car that is put back on the track."""
    cars = entrant(RECORDED / "stereo_lidar"), entrant(ROOT / "config/models/falcon")
    rules = {"time_limit_s": 3, "obstacles": 1, "bots": 1, "off_track_penalty_s": 0.2}
    conditions = Conditions(sensor_noise=0.02, colours=0.3, start_yaw_deg=50)
    heat = bagged(order_of(*cars, conditions=conditions, **rules), tmp_path_factory.mktemp("dr"))
    assert Status.PAUSE in heat.rows["status"]
    return heat


def assert_follows_the_log(bag, trials, rate_hz):
    rows = np.concatenate([trial.cars for trial in trials])
    times = [(1 + row) * 10**9 // rate_hz for row in range(len(rows))]
    assert [nanoseconds(message.clock) for _, message in bag["/clock"]] == times
    for slot, own in enumerate(rows.T):
        car, logged = f"racecar_{slot}", np.array(own[["x", "y", "yaw"]].tolist())
        odometry = [message for _, message in bag[f"/{car}/odom"]]
        assert [nanoseconds(message.header.stamp) for message in odometry] == times
        poses = [pose(m.pose.pose.position, m.pose.pose.orientation) for m in odometry]
        assert poses == pytest.approx(logged, abs=1e-12)
        moves = [move for _, message in bag["/tf"] for move in message.transforms]
        moves = [move.transform for move in moves if move.child_frame_id == f"{car}/base_link"]
        poses = [pose(move.translation, move.rotation) for move in moves]
        assert poses == pytest.approx(logged[own["status"] != Status.GONE], abs=1e-12)
        answered = np.flatnonzero(~own["done"][:-1])
        commands = [
            (nanoseconds(m.header.stamp), np.degrees(m.position[0]), m.velocity[1])
            for _, m in bag[f"/{car}/command"]
        ]
        answers = own[answered + 1]
        expected = [np.array(times)[answered], answers["steering_deg"], answers["throttle_mps"]]
        assert commands == pytest.approx(np.column_stack(expected), abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["f1tenth", "deepracer"])
def test_poses_and_commands_are_those_of_the_log(name, request):
    heat = request.getfixturevalue(name)
    assert_follows_the_log(heat.bag, heat.trials, heat.record.order.vehicle.control_rate_hz)
    assert len(heat.bag["/racecar_0/command"]) == sum(t.cars[0].steps for t in heat.record.trials)
    grids = [json.loads(message.data) for _, message in heat.bag["/tournament/grid"]]
    assert [grid["trial"] for grid in grids] == [0, 1][: 1 + (name == "f1tenth")]
    assert [car["car"] for car in grids[0]["cars"]] == ["/racecar_0", "/racecar_1"]


@pytest.mark.slow
def test_pictures_and_scans_are_those_that_the_entrants_read(f1tenth, deepracer):
    for heat, slot in ((f1tenth, 0), (f1tenth, 1), (deepracer, 0)):
        scans = [message.ranges for _, message in heat.bag[f"/racecar_{slot}/scan"]]
        assert np.array_equal(scans, heat.readings[slot, "lidar"])
    pairs = np.array(deepracer.readings[0, "stereo"])
    seen = {
        f"/racecar_0/{LEFT}": pairs[:, 0],
        f"/racecar_0/{RIGHT}": pairs[:, 1],
        f"/racecar_1/{CAMERA}": deepracer.readings[1, "camera"],
    }
    for topic, pictures in seen.items():
        images, infos = (
            deepracer.bag[topic],
            deepracer.bag[f"{topic.rpartition('/')[0]}/camera_info"],
        )
        assert [bytes(image.data) for _, image in images] == [one.tobytes() for one in pictures]
        assert [(t, m.header.frame_id) for t, m in infos] == [
            (t, m.header.frame_id) for t, m in images
        ]
    assert {"/racecar_1/scan", f"/racecar_0/{CAMERA}"}.isdisjoint(deepracer.bag)


@pytest.mark.slow
def test_the_twist_is_close_to_the_simulators_own(f1tenth):
    twists = [message.twist.twist for _, message in f1tenth.bag["/racecar_0/odom"]]
    rates = np.array([(twist.linear.x, twist.linear.y, twist.angular.z) for twist in twists])
    errors = np.abs(rates[f1tenth.rows["status"][:, 0] != Status.PREPARE] - f1tenth.rates)
    assert np.abs(rates[:, 1]).max() > 0.1
    assert (np.median(errors, axis=0) < (0.001, 0.01, 0.03)).all()


@pytest.mark.slow
def test_a_car_that_is_put_back_does_not_seem_to_fly_there(deepracer):
    for slot, rows in enumerate(deepracer.rows.T):
        twists = [message.twist.twist for _, message in deepracer.bag[f"/racecar_{slot}/odom"]]
        sideways = np.array([twist.linear.y for twist in twists])
        assert not sideways[rows["status"] == Status.PAUSE].any()
        assert np.abs(sideways).max() < 1


@pytest.mark.slow
def test_every_frame_leads_to_the_world_and_a_scan_ends_on_the_maps_walls(f1tenth, deepracer):
    for bag in (f1tenth.bag, deepracer.bag):
        moves = [*bag["/tf"][0][1].transforms, *bag["/tf_static"][0][1].transforms]
        known = {"world", *(move.child_frame_id for move in moves)}
        firsts = [sent[0][1] for topic, sent in bag.items() if not topic.endswith("command")]
        headed = [*moves, *(message for message in firsts if hasattr(message, "header"))]
        assert {message.header.frame_id for message in headed} <= known
    assert {"obstacle_0/base_link", "bot_car_0/base_link"} < known

    grid, scan, odom = (
        f1tenth.bag[t][0][1] for t in ("/map", "/racecar_0/scan", "/racecar_0/odom")
    )
    x, y, yaw = pose(odom.pose.pose.position, odom.pose.pose.orientation)
    bearings = yaw + scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    corner = grid.info.origin.position
    ends = complex(x - corner.x, y - corner.y) + scan.ranges * np.exp(1j * bearings)
    cells = np.reshape(grid.data, (grid.info.height, grid.info.width))
    ends /= grid.info.resolution
    assert np.mean(cells[ends.imag.astype(int), ends.real.astype(int)] == 100) > 0.8


@pytest.mark.slow
def test_a_car_that_forfeits_leaves_the_scene_and_sends_no_more(tmp_path, monkeypatch):
    act, turns = Straight.act, iter([1, 1, np.nan])

    def failing(self, *arguments):
        actions = act(self, *arguments)
        actions.commands[:] *= next(turns)
        return actions

    monkeypatch.setattr(Straight, "act", failing)
    unloadable = pace_car().model_copy(update={"unloadable": "it is empty"})
    heat = bagged(order_of(entrant("builtin:straight"), unloadable), tmp_path)
    assert [car.status for car in heat.record.cars] == ["forfeit", "forfeit"]
    assert len(heat.bag["/racecar_0/command"]) == 2
    assert "/racecar_1/command" not in heat.bag
    assert [len(message.transforms) for _, message in heat.bag["/tf"]] == [1, 1, 1, 0]
    markers = heat.bag["/tournament/bodies"][0][1].markers
    assert [marker.action for marker in markers] == [0, 0, 2, 2]


@pytest.fixture
def out(tmp_path):
    return shutil.copytree(ROOT / "test/fixtures/format_1/finished", tmp_path / "out")


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_the_command_bags_a_first_format_output_without_ros(out, tmp_path):
    packages = ["rclpy", "builtin_interfaces", *(m for m in sys.modules if m.endswith("_msgs"))]
    code = f"import sys; sys.modules.update(dict.fromkeys({packages}))"
    before, folder = files_in(out), out / "heats" / HEAT / "bag"
    done = tournament("bag", out, HEAT, env=preparing(tmp_path, "tournament_worker", code))
    assert (done.stdout, done.stderr) == (f"{folder}\n", "")
    added = files_in(out).items() - before.items()
    assert {path for path, _ in added} == {folder / "metadata.yaml", folder / f"{HEAT}.mcap"}
    assert {heat_of_key(path.relative_to(out).as_posix()) for path, _ in added} == {HEAT}
    bag = read_bag(folder)
    assert_follows_the_log(bag, StoredOutput(open_store(str(out))).steps(HEAT), 15)

    about = yaml.safe_load((folder / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert (about["storage_identifier"], about["compression_mode"]) == ("mcap", "")
    assert about["relative_file_paths"] == [f"{HEAT}.mcap"]
    latched = set()
    for entry in about["topics_with_message_count"]:
        topic = entry["topic_metadata"]
        assert entry["message_count"] == len(bag.pop(topic["name"]))
        (qos,) = yaml.safe_load(topic["offered_qos_profiles"])
        if (qos["reliability"], qos["durability"]) == (1, 1):  # Reliable and transient local.
            latched.add(topic["name"])
    assert not bag
    described = {f"/racecar_{slot}/robot_description" for slot in (0, 1)}
    assert latched == {"/map", "/tf_static", "/tournament/grid", "/tournament/track", *described}


@pytest.mark.slow
def test_no_bag_is_overwritten_or_left_half_written(out, tmp_path, monkeypatch, capsys, caplog):
    def bag(*words):
        caplog.clear()
        status, (printed, errors) = main(["bag", str(out), *map(str, words)]), capsys.readouterr()
        return status, printed, errors + caplog.text

    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = files_in(out)
    with monkeypatch.context() as patch:
        patch.setattr("rosbags.rosbag2.storage_mcap.McapWriter.close_chunk", fill_the_disk)
        assert "the disk is full" in bag(HEAT)[2]
    assert "has no heat 's1-m2-h9'" in bag("s1-m2-h9")[2]
    assert files_in(out) == before

    first, made = bag(HEAT), files_in(out)
    assert (first[0], bag(HEAT), files_in(out)) == (0, first, made)

    assert bag(HEAT, "--out", tmp_path / "mine")[:2] == (0, f"{tmp_path / 'mine'}\n")
    made = files_in(tmp_path)
    status, _, error = bag("s1-m3-h1", "--out", tmp_path / "mine")
    assert (status, files_in(tmp_path)) == (2, made)
    assert "already holds metadata.yaml" in error


@pytest.mark.slow
def test_an_output_in_s3_gets_its_bag_there(out, minio, capsys):
    store = open_store(location := f"{minio.bucket()}/cup")
    for path in files_in(out):
        store.write(path.relative_to(out).as_posix(), path.read_bytes())
    assert main(["bag", location, HEAT]) == main(["bag", str(out), HEAT]) == 0
    assert capsys.readouterr().out.splitlines()[0] == f"{location}/heats/{HEAT}/bag"
    for key in (f"heats/{HEAT}/bag/{name}" for name in ("metadata.yaml", f"{HEAT}.mcap")):
        assert store.read(key) == (out / key).read_bytes()
