"""Who is in each car, what it is told to do, and how it moves."""

import json
import math
from collections.abc import Sequence

from tournament_worker.outputs.ros.making import Make, Message, header, pose_message, vector
from tournament_worker.outputs.ros.names import SIGNATURE, WORLD_FRAME
from tournament_worker.race.drivers import policy_seed
from tournament_worker.race.grid import Pose
from tournament_worker.race.order import TrialOrder
from tournament_worker.vehicles.frames import frame_of


def grid_message(make: Make, trial: TrialOrder, absolute_cars: Sequence[str]) -> Message:
    cars = [
        {"name": entrant.name, "car": absolute_cars[slot], "seed": policy_seed(trial, slot)}
        for slot, entrant in enumerate(trial.heat.entrants)
    ]
    grid = {"heat": trial.heat.id, "trial": trial.index, "cars": cars}
    return make("std_msgs/String", data=json.dumps(grid))


def command_message(
    make: Make, command: Sequence[float], choice: int | None, stamp: Message, entrant_name: str
) -> Message:
    """A discrete policy adds its action's index as a third joint's position, for the simtrace."""
    steering_deg, speed_mps = command
    joints = [("steering", math.radians(steering_deg), 0.0), ("drive", 0.0, speed_mps)]
    if choice is not None:
        joints.append(("action", float(choice), 0.0))
    name, position, velocity = map(list, zip(*joints, strict=True))
    signed = header(make, SIGNATURE + entrant_name, stamp)
    return make(
        "sensor_msgs/JointState", header=signed, name=name, position=position, velocity=velocity
    )


def odometry(
    make: Make, pose: Pose, rates: Sequence[float], stamp: Message, car_name: str
) -> Message:
    """`rates` are in the car's frame: its speed ahead, its speed to the left, and its yaw rate."""
    ahead_mps, left_mps, yaw_rate = rates
    linear, angular = vector(make, ahead_mps, left_mps), vector(make, z=yaw_rate)
    twist = make("geometry_msgs/Twist", linear=linear, angular=angular)
    return make(
        "nav_msgs/Odometry",
        header=header(make, WORLD_FRAME, stamp),
        child_frame_id=frame_of(car_name),
        pose=make("geometry_msgs/PoseWithCovariance", pose=pose_message(make, pose)),
        twist=make("geometry_msgs/TwistWithCovariance", twist=twist),
    )
