"""Between the race loop's arrays and standard ROS messages, without loss."""

import array
import json
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Quaternion
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image, JointState, LaserScan
from std_msgs.msg import Header, String

from tournament_worker.base.arrays import Pixels, Row
from tournament_worker.nodes.names import SIGNATURE, device_topic
from tournament_worker.policies.protocol import Actions
from tournament_worker.policies.states import States
from tournament_worker.vehicles.sensors import STATE, Lidar
from tournament_worker.vehicles.vehicle import Vehicle

Message: TypeAlias = Any

WORLD_FRAME = "world"


def stamp_of(tick: int, rate_hz: int) -> Message:
    """The ROS time of a tick, which is one control step of `/clock`."""
    seconds, rest = divmod(tick, rate_hz)
    return Time(sec=seconds, nanosec=rest * 10**9 // rate_hz)


def tick_of(stamp: Message, rate_hz: int) -> int:
    return int(stamp.sec * rate_hz + round(stamp.nanosec * rate_hz / 10**9))


def sensor_topics(vehicle: Vehicle) -> dict[str, dict[str, Any]]:
    """By sensor: each of its topics under a car's name, with its type of message."""
    return {STATE: {STATE: String}} | {
        sensor: {
            device_topic(name, device): LaserScan if isinstance(device, Lidar) else Image
            for name, device in vehicle.devices(sensor).items()
        }
        for sensor in vehicle.sensors
    }


def sensor_messages(
    vehicle: Vehicle, sensor: str, reading: Any, stamp: Message, car_name: str
) -> list[Message]:
    """One car's reading, as a message for each of the sensor's topics."""
    if sensor == STATE:
        return [state_message(reading.params(0), stamp)]
    devices, messages = vehicle.devices(sensor), []
    for name, part in zip(devices, reading[0] if len(devices) > 1 else reading, strict=True):
        header, device = Header(stamp=stamp, frame_id=f"{car_name}/{name}"), devices[name]
        if isinstance(device, Lidar):
            messages.append(_scan(part, header, device, vehicle.step_s))
        else:
            messages.append(_image(part, header))
    return messages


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
    """The inverse of `sensor_messages`, from the content of each."""
    if sensor == STATE:
        return States.from_params(parts[0])
    return np.stack(parts)[None] if len(parts) > 1 else parts[0][None]


def command_message(actions: Actions, stamp: Message, entrant_name: str) -> Message:
    """A discrete policy adds its action's index as a third joint's position, for the simtrace."""
    steering_deg, speed_mps = actions.commands[0].tolist()
    joints = [("steering", math.radians(steering_deg), 0.0), ("drive", 0.0, speed_mps)]
    if actions.choices is not None:
        joints.append(("action", float(actions.choices[0]), 0.0))
    name, position, velocity = map(list, zip(*joints, strict=True))
    header = Header(stamp=stamp, frame_id=SIGNATURE + entrant_name)
    return JointState(header=header, name=name, position=position, velocity=velocity)


def actions_of(command: Message) -> Actions:
    """Read a `JointState` command. A missing joint gives NaN, which forfeits the car."""
    position = dict(zip(command.name, command.position, strict=False))
    velocity = dict(zip(command.name, command.velocity, strict=False))
    steering_deg = math.degrees(position.get("steering", math.nan))
    choice = position.get("action", -1)
    choices = np.array([int(choice) if 0 <= choice < 2**31 else -1])
    return Actions(np.array([[steering_deg, velocity.get("drive", math.nan)]]), choices)


def actions_of_twist(command: Message, vehicle: Vehicle) -> Actions:
    """The steering that gives this yaw rate without slip, at the speed that the car will take."""
    speed_mps, yaw_rate = command.twist.linear.x, command.twist.angular.z
    taken_mps = min(max(speed_mps, vehicle.limits.min_speed_mps), vehicle.limits.max_speed_mps)
    tangent = yaw_rate * vehicle.body.wheelbase_m / taken_mps if taken_mps else 0.0
    steering_deg = math.degrees(math.atan(tangent))
    return Actions(np.array([[steering_deg if math.isfinite(yaw_rate) else math.nan, speed_mps]]))


def yaw_quaternion(yaw: float) -> Message:
    return Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))


def odometry(body: Row, stamp: Message, car_name: str) -> Message:
    message = Odometry(child_frame_id=f"{car_name}/base_link")
    message.header = Header(stamp=stamp, frame_id=WORLD_FRAME)
    pose, twist = message.pose.pose, message.twist.twist
    pose.position.x, pose.position.y = float(body["x"]), float(body["y"])
    pose.orientation = yaw_quaternion(body["yaw"])
    twist.linear.x, twist.angular.z = float(body["speed"]), float(body["yaw_rate"])
    return message


def _image(picture: Pixels, header: Message) -> Message:
    height, width, _ = picture.shape
    message = Image(header=header, height=height, width=width, encoding="rgb8", step=3 * width)
    # Any other kind of sequence is checked byte by byte.
    message.data = array.array("B", picture.tobytes())
    return message


def _scan(ranges: Any, header: Message, lidar: Lidar, step_s: float) -> Message:
    """Angles are in the lidar's own frame. DeepRacer's faces backwards."""
    return LaserScan(
        header=header,
        angle_min=-lidar.sweep_rad / 2,
        angle_max=lidar.sweep_rad / 2,
        angle_increment=lidar.sweep_rad / (lidar.rays - 1),
        scan_time=max(step_s, 1 / lidar.rate_hz) if lidar.rate_hz else step_s,
        range_min=lidar.min_m,
        range_max=lidar.max_m,
        ranges=array.array("f", ranges.astype(np.float32).tobytes()),
    )
