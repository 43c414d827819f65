"""How a message is made, whether of rclpy's classes or of a bag writer's, and its common parts."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from tournament_worker.race.grid import Pose

Message: TypeAlias = Any
Make: TypeAlias = Callable[..., Message]
"""As in `make("std_msgs/Header", frame_id="world")`. A field that is left out has ROS's default."""

FIRST_TICK = 1
"""To ROS, a clock at zero has not started."""


def nanoseconds_of(tick: int, rate_hz: int) -> int:
    """The ROS time of a tick, which is one control step of `/clock`."""
    return tick * 10**9 // rate_hz


def stamp_of(make: Make, tick: int, rate_hz: int) -> Message:
    sec, nanosec = divmod(nanoseconds_of(tick, rate_hz), 10**9)
    return make("builtin_interfaces/Time", sec=sec, nanosec=nanosec)


def header(make: Make, frame: str, stamp: Message | None = None) -> Message:
    """Without a stamp, it holds for all time."""
    return make("std_msgs/Header", stamp=stamp or make("builtin_interfaces/Time"), frame_id=frame)


def vector(make: Make, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Message:
    return make("geometry_msgs/Vector3", x=x, y=y, z=z)


def quaternion(make: Make, yaw: float, roll: float = 0.0) -> Message:
    """A turn about x, and then about z."""
    sin, cos = math.sin(yaw / 2), math.cos(yaw / 2)
    tilted, level = math.sin(roll / 2), math.cos(roll / 2)
    return make(
        "geometry_msgs/Quaternion", x=cos * tilted, y=sin * tilted, z=sin * level, w=cos * level
    )


def pose_message(make: Make, pose: Pose, up_m: float = 0.0) -> Message:
    position = make("geometry_msgs/Point", x=pose[0], y=pose[1], z=up_m)
    return make("geometry_msgs/Pose", position=position, orientation=quaternion(make, pose[2]))
