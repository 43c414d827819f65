"""Entrants that are ROS nodes of their own, started by the tournament or already running."""

import json
import math
import os
import re
import subprocess
import sys

import psutil
import pytest
import yaml
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import JointState, LaserScan
from support.car import V5
from support.command import tournament
from support.needs import ROOT
from support.observer import Observer
from support.runs import (
    Run,
    assert_all_end,
    digests,
    pace_cars,
    results,
    write_tournament,
)

from tournament_worker.base.cache import put_asset
from tournament_worker.bringup.graph import describe_graph
from tournament_worker.nodes.conversions import actions_of_twist
from tournament_worker.nodes.entrants.command import Command
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow

DOMAIN = 221
IN_DOMAIN = os.environ | {"ROS_DOMAIN_ID": str(DOMAIN)}
EXAMPLES = ROOT / "config" / "examples"
UNRULY = ROOT / "test" / "fixtures" / "ros" / "unruly_node.py"


def unruly(how):
    command = [sys.executable, str(UNRULY), how, "--ros-args", "-r", "__ns:={car}"]
    return {"name": how, "model": "ros:", "options": {"command": command}}


def living(pids):
    return [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]


def test_the_example_races_alike_whether_we_start_it_or_it_is_already_running(tmp_path):
    file = EXAMPLES / "ros_entrant.yaml"
    tournament("run", file, "--out", tmp_path / "started", "--allow-code", "--namespace", "club")
    winner = results(tmp_path / "started")["standings"][0]
    assert (winner["name"], winner["wins"]) == ("Pursuit", 2)

    settings = yaml.safe_load(file.read_text())
    del settings["entrants"][0]["options"]["command"]
    environment = IN_DOMAIN | {"ROS_LOG_DIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, EXAMPLES / "pursuit_node.py"], env=environment) as node:
        try:
            file = write_tournament(tmp_path, **settings)
            tournament("run", file, "--out", tmp_path / "running", env=IN_DOMAIN)
        finally:
            node.terminate()
    assert digests(tmp_path / "running") == digests(tmp_path / "started")


def test_unruly_nodes_forfeit_see_no_credentials_and_leave_no_process(tmp_path):
    missing = {"name": "missing", "model": "ros:", "options": {"command": "./no-such-program"}}
    entrants = [*(unruly(how) for how in ("well", "exit", "nan", "hang")), missing]
    race = {"time_limit_s": 1, "decision_timeout_s": 2}
    file = write_tournament(tmp_path, format="time_trial", entrants=entrants, race=race)
    secrets = {"AWS_SECRET_ACCESS_KEY": "hush-hush", "GITHUB_TOKEN": "hush-hush"}
    done = tournament(
        "run", file, "--out", tmp_path / "out", "--allow-code", env=os.environ | secrets
    )
    assert "SHM" not in done.stderr

    cars = [car for heat in results(tmp_path / "out")["heats"] for car in heat["cars"]]
    assert {car["name"]: (car["status"], car["reason"]) for car in cars} == {
        "well": ("dnf", "time limit reached"),
        "exit": ("forfeit", "its command exited with status 3"),
        "nan": ("forfeit", "its command is not a finite number"),
        "hang": ("forfeit", "gave no answer within 2 s"),
        "missing": ("forfeit", "its command exited with status 127"),
    }
    notes = [json.loads(note) for note in re.findall("note: (.*)", done.stderr)]
    assert len(notes) == 5, "a timeout earns a second try, with a fresh process"
    assert_all_end(living(pid for note in notes for pid in note["pids"]))
    for note in notes:
        assert "hush-hush" not in json.dumps(note)
        assert note["environment"]["HOME"] != os.environ.get("HOME")
        assert note["environment"]["TOURNAMENT_CAR"] == "/racecar"
        assert (note["cwd"], note["was_here"]) == (note["environment"]["HOME"], False)


@pytest.mark.parametrize(
    ("sensors", "heard"), [(None, {"odom", "state", "scan"}), (["camera", "lidar"], {"scan"})]
)
def test_a_node_hears_only_what_the_race_allows(tmp_path, sensors, heard):
    race = {"time_limit_s": 2, "sensors": sensors}
    file = write_tournament(tmp_path, format="time_trial", entrants=[unruly("peek")], race=race)
    done = tournament("run", file, "--out", tmp_path / "out", "--allow-code", "--time-scale", 1)
    assert set(re.findall(r"heard (\w+)", done.stderr)) == heard
    assert results(tmp_path / "out")["standings"][0]["sensors"] == (sensors or ["any"])


def test_a_command_does_not_outlive_a_policy_node_that_is_killed():
    words = ["sh", "-c", "setsid sleep 600 & echo $$ $!; wait"]
    start = f"Command({words}, {put_asset({'file': b''})!r}, {{}})"
    code = f"from {Command.__module__} import *; command = {start}; import time; time.sleep(600)"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as node:
        try:
            started = living(map(int, node.stderr.readline().split()))
        finally:
            node.kill()
    assert len(started) == 2
    assert_all_end(started)


def test_a_pause_is_not_counted_and_nobody_drives_a_car_that_is_not_theirs(tmp_path):
    """The test is the entrant's node. It answers for both cars, and in each one's name."""
    (tmp_path / "slow.py").write_text(  # So that a forged command is always there first.
        "import time\n"
        "class Policy:\n"
        "    sensors = ['lidar']\n"
        "    def act(self, seen):\n"
        "        time.sleep(0.05)\n"
        "        return 0, 1.0\n"
        "def make_policy():\n"
        "    return Policy()\n"
    )
    slow_car = {"name": "Car 1.0", "model": "slow.py"}
    entrants = [{"name": "Me", "model": "ros:", "options": {"sensors": "lidar"}}, slow_car]
    race = {"time_limit_s": 1, "decision_timeout_s": 2}
    file, out = write_tournament(tmp_path, entrants=entrants, race=race), tmp_path / "out"
    arguments = (file, "--out", out, "--allow-code")
    with Observer(DOMAIN) as me, Run(tmp_path / "log", *arguments, env=IN_DOMAIN) as run:
        cars = ("racecar_0", "racecar_1")
        heard = [me.listen(LaserScan, f"/{car}/scan") for car in cars]
        commands = [me.node.create_publisher(TwistStamped, f"/{car}/cmd_vel", 10) for car in cars]
        joints = [me.node.create_publisher(JointState, f"/{car}/command", 10) for car in cars]
        stamps = set()
        while me.until(lambda: any(heard) or not run.running, "a scan") and run.running:
            slot = 0 if heard[0] else 1
            stamp = heard[slot].pop(0).header.stamp
            if (stamp.sec, stamp.nanosec) not in stamps and len(stamps) == 5:
                me.call("/gazebo/pause_physics")
                me.spin_for(2.5)
                me.call("/gazebo/unpause_physics")
            stamps.add((stamp.sec, stamp.nanosec))
            forged = JointState(name=["steering", "drive"], position=[0.0] * 2, velocity=[3.0] * 2)
            forged.header.frame_id = "entrant:Car 1.0"
            forged.header.stamp = stamp
            joints[slot].publish(forged)
            for signature, speed in (("entrant:Car 1.0", 3.0), ("", 0.5)):
                command = TwistStamped()
                command.header.stamp, command.header.frame_id = stamp, signature
                command.twist.linear.x = speed
                commands[slot].publish(command)
        run.finish()
    assert run.output.count("The node of Me is to drive") == 2, "a heat was raced again"
    stored = StoredOutput(open_store(str(out)))
    for heat in results(out)["heats"]:
        for slot, car in enumerate(heat["cars"]):
            speeds = set(stored.steps(heat["id"])[0].cars["throttle_mps"][2:, slot].tolist())
            assert speeds == {0.5 if car["name"] == "Me" else 1.0}


def test_a_node_that_never_joins_forfeits(tmp_path):
    file = write_tournament(tmp_path, format="time_trial", entrants=[{"model": "ros:"}])
    (tmp_path / "nodes.yaml").write_text("/**: {ros__parameters: {startup_timeout_s: 0.3}}")
    environment = IN_DOMAIN | {"TOURNAMENT_PARAMS_FILE": str(tmp_path / "nodes.yaml")}
    tournament("run", file, "--out", tmp_path / "out", env=environment)
    (car,) = results(tmp_path / "out")["heats"][0]["cars"]
    assert (car["status"], car["reason"]) == ("forfeit", "its node did not join within 0.3 s")


def test_a_node_that_is_already_running_is_looked_for_in_the_default_domain(tmp_path):
    file = write_tournament(tmp_path, entrants=[{"model": "ros:"}, *pace_cars(1.0)])
    graph = describe_graph(str(file), str(tmp_path))
    with graph.place.claim:
        assert graph.environment["ROS_DOMAIN_ID"] == "0"


@pytest.mark.parametrize(
    ("speed", "yaw_rate", "steering_deg"),
    [
        (2.0, 2.0 * math.tan(math.radians(20)) / V5.body.wheelbase_m, 20.0),
        (1.0, -math.tan(math.radians(5)) / V5.body.wheelbase_m, -5.0),
        (0.0, 0.0, 0.0),
        (1.0, math.inf, math.nan),
    ],
)
def test_a_twist_becomes_the_steering_that_gives_its_yaw_rate(speed, yaw_rate, steering_deg):
    command = TwistStamped()
    command.twist.linear.x, command.twist.angular.z = speed, yaw_rate
    expected = pytest.approx([steering_deg, speed], nan_ok=True)
    assert actions_of_twist(command.twist, V5).commands[0].tolist() == expected
