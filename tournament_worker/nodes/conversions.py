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
from tournament_worker.nodes.names import SIGNATURE
from tournament_worker.policies.protocol import Actions
from tournament_worker.policies.states import States
from tournament_worker.vehicles import car
from tournament_worker.vehicles.sensors import Sensor

Message: TypeAlias = Any

SENSOR_TYPES: dict[Sensor, Any] = {
    "camera": Image,
    "stereo": Image,
    "topdown": Image,
    "lidar": LaserScan,
    "state": String,
}
WORLD_FRAME = "world"
FRAMES: dict[Sensor, tuple[str, ...]] = {
    "camera": ("camera",),
    "stereo": ("left_camera", "right_camera"),
    "topdown": ("topdown",),
    "lidar": ("lidar",),
}
"""Under a car's name, one for each of the sensor's topics."""

_TICKS_PER_S = round(1 / car.STEP_S)


def stamp_of(tick: int) -> Message:
    """A tick is one control step of `/clock`."""
    seconds, rest = divmod(tick, _TICKS_PER_S)
    return Time(sec=seconds, nanosec=rest * 10**9 // _TICKS_PER_S)


def tick_of(stamp: Message) -> int:
    return int(stamp.sec * _TICKS_PER_S + round(stamp.nanosec * _TICKS_PER_S / 10**9))


def sensor_messages(sensor: Sensor, reading: Any, tick: int, car_name: str) -> list[Message]:
    """One car's reading, as a message for each of the sensor's topics."""
    stamp = stamp_of(tick)
    if sensor == "state":
        state = {"stamp": {"sec": stamp.sec, "nanosec": stamp.nanosec}, "params": reading.params(0)}
        return [String(data=json.dumps(state))]
    convert = _scan if sensor == "lidar" else _image
    parts = reading[0] if sensor == "stereo" else reading
    return [
        convert(part, Header(stamp=stamp, frame_id=f"{car_name}/{frame}"))
        for part, frame in zip(parts, FRAMES[sensor], strict=True)
    ]


def sensor_part(sensor: Sensor, message: Message) -> tuple[int, Any]:
    """A sensor message's tick and content."""
    if sensor == "state":
        state = json.loads(message.data)
        return tick_of(Time(**state["stamp"])), state["params"]
    if sensor == "lidar":
        return tick_of(message.header.stamp), np.array(message.ranges, np.float32)
    picture = np.frombuffer(message.data, np.uint8).reshape(message.height, message.width, 3)
    return tick_of(message.header.stamp), picture


def reading_of(sensor: Sensor, parts: Sequence[Any]) -> Any:
    """The inverse of `sensor_messages`, from the content of each."""
    if sensor == "state":
        return States.from_params(parts)
    return np.stack(parts)[None] if sensor == "stereo" else parts[0][None]


def command_message(actions: Actions, tick: int, entrant_name: str) -> Message:
    """A discrete policy adds its action's index as a third joint's position, for the simtrace."""
    steering_deg, speed_mps = actions.commands[0].tolist()
    joints = [("steering", math.radians(steering_deg), 0.0), ("drive", 0.0, speed_mps)]
    if actions.choices is not None:
        joints.append(("action", float(actions.choices[0]), 0.0))
    name, position, velocity = map(list, zip(*joints, strict=True))
    header = Header(stamp=stamp_of(tick), frame_id=SIGNATURE + entrant_name)
    return JointState(header=header, name=name, position=position, velocity=velocity)


def actions_of(command: Message) -> Actions:
    """A joint that is missing gives a command that is no number."""
    position = dict(zip(command.name, command.position, strict=False))
    velocity = dict(zip(command.name, command.velocity, strict=False))
    steering_deg = math.degrees(position.get("steering", math.nan))
    choice = position.get("action", -1)
    choices = np.array([int(choice) if 0 <= choice < 2**31 else -1])
    return Actions(np.array([[steering_deg, velocity.get("drive", math.nan)]]), choices)


def actions_of_twist(command: Message) -> Actions:
    """The steering that gives this yaw rate without slip, at the speed that the car will take."""
    speed_mps, yaw_rate = command.twist.linear.x, command.twist.angular.z
    taken_mps = min(max(speed_mps, car.MIN_SPEED_MPS), car.MAX_SPEED_MPS)
    steering_deg = math.degrees(math.atan(yaw_rate * car.WHEELBASE_M / taken_mps))
    return Actions(np.array([[steering_deg if math.isfinite(yaw_rate) else math.nan, speed_mps]]))


def yaw_quaternion(yaw: float) -> Message:
    return Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))


def odometry(body: Row, tick: int, car_name: str) -> Message:
    message = Odometry(child_frame_id=f"{car_name}/base_link")
    message.header = Header(stamp=stamp_of(tick), frame_id=WORLD_FRAME)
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


def _scan(ranges: Any, header: Message) -> Message:
    """Angles are in the lidar's own frame, which faces backwards."""
    return LaserScan(
        header=header,
        angle_min=-car.LIDAR_HALF_SWEEP_RAD,
        angle_max=car.LIDAR_HALF_SWEEP_RAD,
        angle_increment=2 * car.LIDAR_HALF_SWEEP_RAD / (car.LIDAR_RAYS - 1),
        scan_time=car.STEP_S,
        range_min=car.LIDAR_MIN_M,
        range_max=car.LIDAR_MAX_M,
        ranges=array.array("f", ranges.astype(np.float32).tobytes()),
    )
