"""Reads ROS messages into the race loop's arrays, without loss. `outputs.ros` writes them."""

import json
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import Image, LaserScan
from std_msgs.msg import String

from tournament_worker.outputs.ros.making import Message
from tournament_worker.outputs.ros.names import device_topic
from tournament_worker.policies.protocol import Actions
from tournament_worker.policies.states import States
from tournament_worker.vehicles.sensors import STATE, Lidar
from tournament_worker.vehicles.vehicle import Vehicle

JOINT_STATE = "sensor_msgs/JointState"


def tick_of(stamp: Message, rate_hz: int) -> int:
    return int(stamp.sec * rate_hz + round(stamp.nanosec * rate_hz / 10**9))


def device_topics(vehicle: Vehicle, reads: Collection[str]) -> dict[str, dict[str, Any]]:
    """By sensor: each of its topics under a car's name, with its type of message."""
    return {
        sensor: {
            device_topic(name, device): LaserScan if isinstance(device, Lidar) else Image
            for name, device in vehicle.devices(sensor).items()
        }
        for sensor in vehicle.sensors_for(reads)
    }


def state_message(params: dict[str, Any], stamp: Message) -> Message:
    state = {"stamp": {"sec": stamp.sec, "nanosec": stamp.nanosec}, "params": params}
    return String(data=json.dumps(state))


def sensor_part(message: Message) -> tuple[Message, Any]:
    """A sensor message's stamp and content."""
    if isinstance(message, String):
        state = json.loads(message.data)
        return Time(**state["stamp"]), state["params"]
    if isinstance(message, LaserScan):
        return message.header.stamp, np.array(message.ranges, np.float32)
    picture = np.frombuffer(message.data, np.uint8).reshape(message.height, message.width, 3)
    return message.header.stamp, picture


def reading_of(sensor: str, parts: Sequence[Any]) -> Any:
    """One car's reading, from the content of each of the sensor's messages."""
    if sensor == STATE:
        return States.from_params(parts[0])
    return np.stack(parts)[None] if len(parts) > 1 else parts[0][None]


def actions_of_joints(command: Message, vehicle: Vehicle) -> Actions:
    """Read a `JointState` command. A missing joint gives NaN, which forfeits the car."""
    position = dict(zip(command.name, command.position, strict=False))
    velocity = dict(zip(command.name, command.velocity, strict=False))
    steering_deg = math.degrees(position.get("steering", math.nan))
    choice = position.get("action", -1)
    choices = np.array([int(choice) if 0 <= choice < 2**31 else -1])
    return Actions(np.array([[steering_deg, velocity.get("drive", math.nan)]]), choices)


def actions_of_twist(twist: Message, vehicle: Vehicle) -> Actions:
    """The steering that gives this yaw rate without slip, at the speed that the car will take."""
    speed_mps, yaw_rate = twist.linear.x, twist.angular.z
    taken_mps = min(max(speed_mps, vehicle.limits.min_speed_mps), vehicle.limits.max_speed_mps)
    tangent = yaw_rate * vehicle.body.wheelbase_m / taken_mps if taken_mps else 0.0
    steering_deg = math.degrees(math.atan(tangent))
    return Actions(np.array([[steering_deg if math.isfinite(yaw_rate) else math.nan, speed_mps]]))


def _actions_of_ackermann(drive: Message, vehicle: Vehicle) -> Actions:
    """As in f1tenth_gym_ros, the wanted rates of change are ignored."""
    return Actions(np.array([[math.degrees(drive.steering_angle), drive.speed]]))


COMMAND_READERS: dict[str, Callable[[Message, Vehicle], Actions]] = {
    "ackermann_msgs/AckermannDriveStamped": lambda m, car: _actions_of_ackermann(m.drive, car),
    "ackermann_msgs/AckermannDrive": _actions_of_ackermann,
    "geometry_msgs/TwistStamped": lambda m, car: actions_of_twist(m.twist, car),
    "geometry_msgs/Twist": actions_of_twist,
    JOINT_STATE: actions_of_joints,
}
"""By type of message."""
