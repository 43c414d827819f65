"""The topics on which a car has a new message in every step."""

import copy
import functools
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from tournament_worker.nodes import names
from tournament_worker.nodes.entrants.hookups import Role
from tournament_worker.nodes.make import make
from tournament_worker.nodes.step import Step
from tournament_worker.outputs.ros.making import Message, header
from tournament_worker.outputs.ros.names import MAP_FRAME, ODOM, device_topic
from tournament_worker.outputs.ros.names import camera_info as info_topic
from tournament_worker.outputs.ros.sensors import camera_info
from tournament_worker.vehicles.frames import frame_of
from tournament_worker.vehicles.sensors import STATE, Camera, Lidar, Sensor
from tournament_worker.vehicles.vehicle import Vehicle

_ODOMETRY = "nav_msgs/Odometry"


class Feed(NamedTuple):
    kind: str
    sensor: str | None
    """The feed is silent unless this one is available."""
    message: Callable[[Step], Message]

    @property
    def is_device(self) -> bool:
        return self.sensor not in (STATE, None)


def car_feeds(vehicle: Vehicle, slot: int, car: str, reads: Collection[str]) -> dict[str, Feed]:
    """By topic under the car's name. For a stereo driver, the mono topic has the left eye."""
    feeds = {ODOM: Feed(_ODOMETRY, STATE, lambda step: step.odometry(slot, car))}
    as_in_deepracer: dict[str, Feed] = {}
    for sensor in vehicle.sensors_for(reads):
        for index, (name, device) in enumerate(vehicle.devices(sensor).items()):
            reading = functools.partial(Step.device, slot=slot, sensor=sensor, index=index)
            feeds |= _device_feeds(name, name, device, car, sensor, reading)
            if name == "left_camera" and sensor in reads and "camera" not in reads:
                as_in_deepracer = _device_feeds("camera", name, device, car, sensor, reading)
    state = Feed("std_msgs/String", STATE if reads else None, functools.partial(_state, slot))
    return feeds | as_in_deepracer | {STATE: state}


def gym_feeds(
    role: Role, slots: Mapping[Role, int], cars: int, own: Mapping[str, Feed]
) -> dict[str, Feed]:
    """A car's feeds as f1tenth_gym_ros names them. The ego car has all of its `own` at the top."""
    car, slot = names.GYM_CARS[role], slots[role]
    odometry = Feed(_ODOMETRY, STATE, functools.partial(_gym_odometry, slot, car))
    feeds = {f"{car}/{ODOM}": odometry}
    if cars > 1:
        other: Role = "opp" if role == "ego" else "ego"
        rival = functools.partial(
            _gym_odometry, slots.get(other, int(slot == 0)), names.GYM_CARS[other]
        )
        feeds[f"{car}/{names.GYM_RIVAL_ODOM}"] = Feed(_ODOMETRY, STATE, rival)
    if role == "ego":
        feeds |= {**own, ODOM: odometry}
    if scan := own.get(names.GYM_SCANS["ego"]):
        in_frame = functools.partial(_in_frame, scan.message, frame_of(car, names.GYM_LASER))
        feeds[names.GYM_SCANS[role]] = scan._replace(message=in_frame)
    return feeds


def _device_feeds(
    known_as: str,
    name: str,
    device: Sensor,
    car: str,
    sensor: str,
    reading: Callable[[Step], Message],
) -> dict[str, Feed]:
    if isinstance(device, Lidar):
        return {device_topic(known_as, device): Feed("sensor_msgs/LaserScan", sensor, reading)}
    info = functools.partial(_camera_info, name, device, car)
    return {
        info_topic(known_as, device): Feed("sensor_msgs/CameraInfo", None, info),
        device_topic(known_as, device): Feed("sensor_msgs/Image", sensor, reading),
    }


def _camera_info(name: str, camera: Camera, car: str, step: Step) -> Message:
    return camera_info(make, name, camera, step.stamp, car)


def _state(slot: int, step: Step) -> Message:
    return step.state(slot) if step.entities else step.bare_state()


def _gym_odometry(slot: int, car: str, step: Step) -> Message:
    message = step.odometry(slot, car)
    message.header.frame_id = MAP_FRAME
    return message


def _in_frame(read: Callable[[Step], Message], frame: str, step: Step) -> Message:
    message = copy.copy(read(step))
    message.header = header(make, frame, step.stamp)
    return message
