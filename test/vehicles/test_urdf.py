"""A vehicle's URDF, against the transforms that are published for it."""

from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tournament_worker.nodes.make import make
from tournament_worker.outputs.ros.transforms import sensor_transforms
from tournament_worker.vehicles.library import builtin_vehicle, read_vehicle
from tournament_worker.vehicles.urdf import robot_description

OWN = b"""
extends: f1tenth
cameras:
  rear: {width: 64, height: 48, field_rad: 1, up_m: 0.3, left_m: 0.1, yaw_rad: 2.5, pitch_rad: 0.4}
"""


def numbers(element, key):
    return [float(word) for word in element.get(key).split()]


def test_only_what_is_mounted_on_the_car_has_a_frame():
    frames = {frame.child_frame_id for frame in sensor_transforms(make, builtin_vehicle(), "a")}
    assert frames == {"a/camera", "a/left_camera", "a/right_camera", "a/topdown", "a/lidar"}


@pytest.mark.parametrize("vehicle", [builtin_vehicle(), read_vehicle(OWN, "own.yaml")])
def test_links_are_the_published_frames_and_the_wheels_stand_on_the_ground(vehicle):
    robot = fromstring(robot_description(vehicle, "a"))
    published = sensor_transforms(make, vehicle, "a")
    links = [link.get("name") for link in robot.findall("link")]
    assert links == ["a/base_link", *(frame.child_frame_id for frame in published)]
    for joint, frame in zip(robot.findall("joint"), published, strict=True):
        ends = [joint.find(end).get("link") for end in ("parent", "child")]
        assert (joint.get("type"), *ends) == ("fixed", frame.header.frame_id, frame.child_frame_id)
        shift, turn = frame.transform.translation, frame.transform.rotation
        assert numbers(joint.find("origin"), "xyz") == [shift.x, shift.y, shift.z]
        stated = Rotation.from_euler("xyz", numbers(joint.find("origin"), "rpy"))
        assert stated.approx_equal(Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]))
    wheels = robot.findall("link[1]/visual/geometry/cylinder/../../origin")
    radius_m = vehicle.body.wheel_radius_m
    assert [numbers(w, "xyz") for w in wheels] == [[*w, radius_m] for w in vehicle.body.wheels]
    axle = Rotation.from_euler("xyz", numbers(wheels[0], "rpy")).apply([0, 0, 1])
    assert np.abs(axle) == pytest.approx([0, 1, 0])
