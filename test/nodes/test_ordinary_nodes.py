"""Driver nodes that were written for another simulator, and know nothing of this one."""

import contextlib
import logging
import os
import sys

import numpy as np
import pytest
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from nav_msgs.msg import OccupancyGrid, Odometry
from rcl_interfaces.msg import Log
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Image, LaserScan
from std_msgs.msg import String
from support.car import V5
from support.command import tournament
from support.needs import ROOT
from support.observer import Observer
from support.racing import batch_of, order_of
from support.runs import Run, results, write_tournament

from tournament_worker.nodes.entities import Entities
from tournament_worker.nodes.entrants.command_topics import CommandTopics
from tournament_worker.nodes.entrants.hookups import Hookup
from tournament_worker.nodes.entrants.link import EntrantLink
from tournament_worker.nodes.entrants.side_domain import SideDomain
from tournament_worker.nodes.entrants.survey import Survey
from tournament_worker.nodes.entrants.user_environment import user_environment
from tournament_worker.nodes.feeds import car_feeds
from tournament_worker.nodes.payloads import RunTrial
from tournament_worker.nodes.race_topics import RaceTopics
from tournament_worker.nodes.spun_node import LATCHED, SpunNode
from tournament_worker.nodes.step import Step
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.policies.entrant import Entrant
from tournament_worker.race.heat import Heat
from tournament_worker.storage.locations import open_store

DOMAIN = 226
NODE = ROOT / "test" / "fixtures" / "ros" / "wall_node.py"
RACE = {"car": "f1tenth", "time_limit_s": 30}


def entrant(name, flags):
    return {"name": name, "model": "ros:", "options": {"command": f"python3 {NODE} {flags}"}}


@pytest.mark.slow
def test_two_nodes_with_the_same_absolute_names_race_in_lock_step(tmp_path):
    speeds = {"Plain": 2.0, "Stamped": 2.5}
    entrants = [
        entrant("Plain", "--speed 2.0 --qos latched"),
        entrant("Stamped", "--speed 2.5 --qos sensor --type TwistStamped"),
    ]
    stages = [{"format": "knockout", "single_heats": True}]
    file = write_tournament(tmp_path, entrants=entrants, race=RACE, stages=stages)
    tournament("run", file, "--out", tmp_path / "out", "--allow-code")
    (heat,) = results(tmp_path / "out")["heats"]
    assert heat["repeatable"]
    (steps,) = StoredOutput(open_store(str(tmp_path / "out"))).steps(heat["id"])
    for slot, car in enumerate(heat["cars"]):
        assert car["status"] == "finished"
        once_for_each_scan = speeds[car["name"]] * (1 - 0.8 ** np.arange(30))
        assert steps.cars["throttle_mps"][:30, slot] == pytest.approx(once_for_each_scan, abs=1e-6)


@pytest.mark.slow
def test_a_node_on_a_timer_races_in_real_time_and_tools_see_the_usual_topics(tmp_path):
    flags = "--period 0.02 --scan scan --drive cmd_vel --ros-args -r __ns:={car}"
    entrants = [entrant("Timer", flags)]
    file = write_tournament(tmp_path, entrants=entrants, race=RACE, format="time_trial")
    arguments = (file, "--out", tmp_path / "out", "--allow-code")
    environment = os.environ | {"ROS_DOMAIN_ID": str(DOMAIN)}
    with Observer(DOMAIN) as tool, Run(tmp_path / "log", *arguments, env=environment) as run:
        # A volatile subscriber would miss what is logged before the two have found each other.
        with_history = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        log, scans = tool.listen(Log, "/rosout", with_history), tool.listen(LaserScan, "/scan")
        places = tool.listen(Odometry, "/ego_racecar/odom")
        tool.until(lambda: len(places) > 20 or not run.running, "the race")
        maps = tool.listen(OccupancyGrid, "/map", 10)
        descriptions = tool.listen(String, "/robot_description", LATCHED)
        tool.until(lambda: not run.running, "the end")
        run.finish()

    outcome, stored = results(tmp_path / "out"), StoredOutput(open_store(str(tmp_path / "out")))
    (heat,) = outcome["heats"]
    assert (heat["cars"][0]["status"], heat["repeatable"]) == ("finished", False)
    assert outcome["notes"][-1].startswith("Not repeatable: 1 of 1 heats.")
    (why,) = stored.record(heat["id"]).not_repeatable_because
    assert why.startswith("the node of Timer was raced in real time")
    wall_clock = stored.steps(heat["id"])[0].wall_clock
    assert wall_clock[-1] - wall_clock[0] > 0.99 * heat["sim_seconds"]

    frames = places[-1].header.frame_id, places[-1].child_frame_id, scans[-1].header.frame_id
    assert frames == ("map", "ego_racecar/base_link", "ego_racecar/laser")
    assert max(abs(place.twist.twist.linear.y) for place in places) > 0.01
    (grid,) = maps
    origin, place = grid.info.origin.position, places[-1].pose.pose.position
    column, row = (
        np.array([place.x - origin.x, place.y - origin.y]) // grid.info.resolution
    ).astype(int)
    assert grid.data[row * grid.info.width + column] == 0
    assert 'name="racecar/base_link"' in descriptions[-1].data
    said = [(line.name, line.level, line.msg) for line in log]
    assert ("orchestrator", logging.INFO, f"heat {heat['id']}, trial 1: Timer") in said


def test_a_forfeit_says_what_was_seen():
    order = order_of(Entrant(name="Me", kind="ros", model="ros:", sensors=("lidar",)))
    trial, hookup = Heat(order).trial(0), {"Me": Hookup(domain="own", role="ego")}
    run = RunTrial(
        token="", heat_token="", trial=trial, first_tick=1, instance_ids={}, hookups=hookup
    )
    with contextlib.closing(SideDomain(None)) as side:
        topics = RaceTopics(side, ["racecar"], has_policies=False)
        topics.begin(trial, batch_of(order).track, {"ego": 0}, {"lidar"})
        link = EntrantLink(topics, run, 0, 60.0, ())
        link.exchange.ask(1, starts_trial=True)
        assert link.fault().reason == "its node did not join within 60 s"
        with Observer(side.domain) as me:

            def gives(reason):
                me.until(lambda: reason in link.fault().reason, reason)

            me.listen(LaserScan, "/base_scan")
            me.node.create_publisher(Twist, "/vesc/drive", 10)
            gives("within 60 s: /observer subscribes to /base_scan and publishes /vesc/drive")
            me.node.create_publisher(Vector3, "/drive", 10)
            gives("/observer publishes geometry_msgs/Vector3 on /drive, which takes ")
            me.listen(Image, "/scan")
            gives("/observer expects sensor_msgs/Image on /scan, which has sensor_msgs/LaserScan")
            me.listen(Odometry, "/ego_racecar/odom")
            gives("/observer waits for /ego_racecar/odom, but race.sensors")
            second = run.model_copy(update={"hookups": {"Me": Hookup(domain="graph", role="opp")}})
            link = EntrantLink(topics, second, 0, 60.0, ())
            me.node.create_publisher(Vector3, "/drive", 10)
            gives("two nodes publish on /drive, which is its rival's")


def test_a_latched_subscriber_gets_no_scan_of_an_earlier_heat():
    order = order_of(Entrant(name="Me", kind="ros", model="ros:", sensors=("lidar",)))
    batch, ticks = batch_of(order), []
    with contextlib.closing(SideDomain(None)) as side:
        topics = RaceTopics(side, ["racecar"], has_policies=False)
        for tick in (15, 30):
            topics.begin(Heat(order).trial(0), batch.track, {"ego": 0}, {"lidar"})
            topics.satisfy("/scan", LATCHED)
            with Observer(side.domain) as me:
                scans = me.listen(LaserScan, "/scan", LATCHED)
                me.spin_for(0.3)
                step = Step(batch, Entities(batch, ["racecar"]), tick, ())
                while not scans:
                    topics.show_car(0, step, is_asking=True)
                    me.spin_for(0.05)
                ticks.append(scans[0].header.stamp.sec * 15)
    assert ticks == [15, 30]


@pytest.mark.parametrize("eager", [False, True])
def test_a_topic_follows_its_publisher_from_type_to_type(eager):
    with Observer(DOMAIN) as host, Observer(DOMAIN) as me:
        node = host.node.__class__("simulator", context=host.node.context)
        with contextlib.closing(SpunNode(node, eager)) as own:
            heard, survey = [], Survey(own, ())
            topics = CommandTopics(own, ["/drive"], lambda kind, _: heard.append(kind))
            topics.expect_the_usual()
            for kind, qos in ((Twist, 10), (TwistStamped, qos_profile_sensor_data), (Twist, 10)):
                publisher = me.node.create_publisher(kind, "/drive", qos)

                def is_heard(kind=kind, publisher=publisher):
                    topics.tune(survey.publishers(["/drive"]), try_another=False)
                    publisher.publish(kind())
                    own.spin_once(0.01)
                    return heard[-1:] == [f"geometry_msgs/{kind.__name__}"]

                me.until(is_heard, kind.__name__)
                me.node.destroy_publisher(publisher)


@pytest.mark.parametrize(
    ("reads", "frame"),
    [(["stereo"], "left_camera"), (["stereo", "camera"], "camera"), (["lidar"], "camera")],
)
def test_a_stereo_driver_finds_its_left_eye_under_deepracers_name(reads, frame):
    batch = batch_of(order_of(Entrant(name="Me", kind="ros", model="ros:")))
    step, feeds = Step(batch, Entities(batch, ["car"]), 1, ()), car_feeds(V5, 0, "car", reads)
    for topic in ("image_rect_color", "camera_info"):
        assert feeds[f"camera/zed/rgb/{topic}"].message(step).header.frame_id == f"car/{frame}"


def test_only_a_driver_that_reads_rays_has_their_topics():
    batch = batch_of(order_of(Entrant(name="Me", kind="ros", model="ros:")))
    step, feeds = Step(batch, Entities(batch, ["car"]), 1, ()), car_feeds(V5, 0, "car", ["rays"])
    added = feeds.keys() - car_feeds(V5, 0, "car", ["camera"]).keys()
    assert added == {f"lidar/rays_{tag}/scan" for tag in ("border", "car", "obstacle")}
    assert {feeds[topic].message(step).header.frame_id for topic in added} == {"car/base_link"}


@pytest.mark.parametrize("has_ros", [False, True])
def test_a_command_gets_the_users_own_python_if_that_has_ros(tmp_path, monkeypatch, has_ros):
    (tmp_path / "python3").write_text(f"#!/bin/sh\nexit {int(not has_ros)}\n")
    (tmp_path / "python3").chmod(0o755)
    monkeypatch.setenv("TOURNAMENT_USER_PATH", str(tmp_path))
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{sys.prefix}/lib:/opt/ros/jazzy/lib")
    monkeypatch.setenv("TOURNAMENT_USER_PYTHONPATH", "/opt/ros/jazzy/python")
    variables = user_environment.__wrapped__()
    assert variables.get("PYTHONPATH") == ("/opt/ros/jazzy/python" if has_ros else None)
    paths = variables.get("PATH"), variables.get("LD_LIBRARY_PATH")
    assert paths == ((str(tmp_path), "/opt/ros/jazzy/lib") if has_ros else (None, None))
