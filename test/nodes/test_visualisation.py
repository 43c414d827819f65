"""What RViz and its like are shown of a race."""

import importlib.util
import json
import math
import os

import numpy as np
import pytest
import shapely
import yaml
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, LaserScan
from std_msgs.msg import String
from support.car import V5
from support.needs import ROOT
from support.observer import Observer
from support.racing import batch_of, order_of, pace_car
from support.runs import Run, results, write_tournament
from visualization_msgs.msg import Marker, MarkerArray

from tournament_worker.nodes.entities import Entities
from tournament_worker.nodes.make import make
from tournament_worker.nodes.spun_node import LATCHED
from tournament_worker.outputs.ros.making import stamp_of
from tournament_worker.outputs.ros.markers import body_markers, track_marker
from tournament_worker.outputs.ros.sensors import camera_info, device_messages
from tournament_worker.outputs.ros.transforms import body_transforms, sensor_transforms
from tournament_worker.race.batch import world_spec_of
from tournament_worker.spec.race import BOX_HEIGHT_M, BOX_LENGTH_M, BOX_WIDTH_M

DOMAIN = 223
STAMP = stamp_of(make, 1, 15)
FIRST = np.array([0])
CARS = ["racecar_0", "racecar_1"]


def matrix(transform):
    """From the child's frame to the parent's."""
    shift, turn, whole = transform.translation, transform.rotation, np.eye(4)
    whole[:3, :3] = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
    whole[:3, 3] = shift.x, shift.y, shift.z
    return whole


class Scene:
    """One car with an obstacle to its left, and the transforms that describe them."""

    def __init__(self, obstacle=(1.2, 0.6, 0.3)):
        order = order_of(pace_car(), obstacles=1)
        self.batch = batch_of(order)
        self.batch.bodies[["x", "y", "yaw"]][0] = [(0.0, 0.0, 0.3), obstacle]
        self.entities = Entities(self.batch, CARS)
        frames = [
            *body_transforms(make, self.entities.poses(), STAMP),
            *sensor_transforms(make, V5, CARS[0]),
        ]
        self._frames = {frame.child_frame_id: frame for frame in frames}

    def to_world(self, frame):
        if frame == "world":
            return np.eye(4)
        link = self._frames[frame]
        return self.to_world(link.header.frame_id) @ matrix(link.transform)

    def sense(self, sensor):
        return self.batch.observe(sensor, FIRST, FIRST)


@pytest.mark.parametrize(
    ("sensor", "eye"), [("camera", 0), ("stereo", 0), ("stereo", 1), ("topdown", 0)]
)
def test_camera_info_and_transforms_put_an_obstacle_where_the_picture_has_it(sensor, eye):
    scene = Scene()
    seen = scene.sense(sensor)
    image = device_messages(make, V5, sensor, seen, STAMP, CARS[0])[eye]
    info = camera_info(make, *list(V5.devices(sensor).items())[eye], STAMP, CARS[0])
    assert (info.header, info.width, info.height) == (image.header, image.width, image.height)

    half_x, half_y = BOX_LENGTH_M / 2, BOX_WIDTH_M / 2
    sides = (-half_x, half_x), (-half_y, half_y), (0, BOX_HEIGHT_M), (1,)
    corners = np.array(np.meshgrid(*sides)).reshape(4, -1)
    placed = np.linalg.inv(scene.to_world(info.header.frame_id))
    u, v, depth = (
        info.k.reshape(3, 3) @ (placed @ scene.to_world("obstacle_0/base_link") @ corners)[:3]
    )
    u, v = u / depth, v / depth

    scene.batch.bodies["shown"][0, 1] = False
    changed = (seen != scene.sense(sensor)).any(axis=-1).reshape(-1, info.height, info.width)[eye]
    rows, columns = np.nonzero(changed)
    drawn = [columns.min(), columns.max(), rows.min(), rows.max()]
    assert drawn == pytest.approx([u.min(), u.max(), v.min(), v.max()], abs=1.5)


def test_the_right_eye_carries_the_baseline():
    left, right = (
        camera_info(make, *eye, STAMP, CARS[0]).p for eye in V5.devices("stereo").items()
    )
    assert (left[3], -right[3] / right[0]) == pytest.approx((0, 0.06))


def test_the_lidar_frame_puts_a_scan_on_the_obstacle():
    scene = Scene(obstacle=(-0.1, 0.6, 0.3))
    (scan,) = device_messages(make, V5, "lidar", scene.sense("lidar"), STAMP, CARS[0])
    ray = int(np.argmin(scan.ranges))
    angle, distance = scan.angle_min + ray * scan.angle_increment, scan.ranges[ray]
    hit = [distance * math.cos(angle), distance * math.sin(angle), 0, 1]
    x, y, *_ = scene.to_world(scan.header.frame_id) @ hit
    assert math.dist((x, y), (-0.1, 0.6)) < 0.3


@pytest.mark.parametrize("reverse", [False, True])
def test_the_track_marker_covers_the_road_and_faces_up(reverse):
    track = world_spec_of(order_of(pace_car(), reverse=reverse)).track
    marker = track_marker(make, track)
    assert len(marker.colors) == len(marker.points)
    a, b, c = np.array([(p.x, p.y, p.z) for p in marker.points]).reshape(-1, 3, 3).swapaxes(0, 1)
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(track.length_m * track.widths_m.mean(), rel=0.01)


def test_the_track_marker_has_the_walls_that_cars_can_hit():
    track = world_spec_of(order_of(pace_car(), car="f1tenth")).track
    marker = track_marker(make, track)
    assert len(marker.colors) == len(marker.points)
    tops = shapely.multipoints([(p.x, p.y) for p in marker.points if p.z > 0])
    assert shapely.hausdorff_distance(tops, track.floor.boundary) < 0.6


def test_a_car_that_is_out_loses_its_markers():
    scene = Scene()
    scene.batch.bodies["shown"][0, 0] = False
    markers = body_markers(
        make,
        scene.entities.world_spec,
        [*map(scene.entities.poses().get, scene.entities.names)],
        ["Ada"],
    )
    assert [m.action for m in markers] == [Marker.DELETE, Marker.DELETE, Marker.ADD]


@pytest.mark.slow
def test_a_race_feeds_every_display_of_the_rviz_config(tmp_path):
    config = yaml.safe_load((ROOT / "config" / "race.rviz").read_text())["Visualization Manager"]
    kinds = {kind.__name__: kind for kind in (Marker, MarkerArray, Image, LaserScan)}
    file = write_tournament(tmp_path, race={"time_limit_s": 1.5, "obstacles": 1})
    arguments = (file, "--out", tmp_path / "out", "--time-scale", 1)
    environment = os.environ | {"ROS_DOMAIN_ID": str(DOMAIN)}
    with Observer(DOMAIN) as observer, Run(tmp_path / "log", *arguments, env=environment) as run:
        infos = observer.listen(CameraInfo, "/racecar_0/camera/zed/rgb/camera_info")
        observer.until(lambda: infos, "the race")
        observer.call("/gazebo/pause_physics")
        grids, heard = observer.listen(String, "/tournament/grid", LATCHED), {}
        for display in config["Displays"]:  # As one who opens RViz in the middle of a heat.
            kind, topic = kinds[display["Class"].split("/")[1]], display["Topic"]
            latched = topic["Durability Policy"] == "Transient Local"
            heard[kind] = observer.listen(kind, topic["Value"], LATCHED if latched else 100)
        if importlib.util.find_spec("tf2_msgs"):
            from tf2_msgs.msg import TFMessage

            heard["tf"] = observer.listen(TFMessage, "/tf")
            heard["tf_static"] = observer.listen(TFMessage, "/tf_static", LATCHED)
        observer.until(lambda: grids and heard[Marker], "the latched topics")
        observer.call("/gazebo/unpause_physics")
        observer.until(lambda: not run.running, "the run to end")
        run.finish()

    assert all(heard.values()), [kind for kind, messages in heard.items() if not messages]
    assert heard[Image][-1].header in [info.header for info in infos]
    first, last = heard[MarkerArray][0].markers, heard[MarkerArray][-2].markers
    frames = {marker.header.frame_id for marker in (*heard[Marker], *first, *last)}
    assert frames == {config["Global Options"]["Fixed Frame"]}
    assert first[0].action == Marker.DELETEALL
    heat = results(tmp_path / "out")["heats"][-1]
    names = [entry["name"] for entry in heat["cars"]]
    assert [marker.text for marker in last if marker.ns == "names"] == names
    assert sum(marker.type == Marker.CUBE for marker in last) == 3
    grid = json.loads(grids[-1].data)
    assert grid["heat"] == heat["id"]
    assert {row["name"]: row["car"][1:] for row in grid["cars"]} == dict(
        zip(names, CARS, strict=True)
    )
