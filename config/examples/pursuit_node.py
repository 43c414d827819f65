"""An entrant that is an ordinary rclpy node. It steers for a point ahead on the centre line.

`ros_entrant.yaml` has the tournament start it. To run it yourself, under a debugger perhaps, take
`command` out of that file and give the node its entrant's name:

    python3 pursuit_node.py --ros-args -p entrant:=Pursuit
"""

import contextlib
import json
import math
import os

import rclpy
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TwistStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

SPEED_MPS = 1.0
LOOK_AHEAD_M = 0.7


class Pursuit(Node):
    def __init__(self) -> None:
        super().__init__("pursuit")
        default = os.environ.get("TOURNAMENT_ENTRANT", "Pursuit")
        self.entrant = self.declare_parameter("entrant", default).value
        self.car = self.states = self.commands = None
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        grid = os.environ.get("TOURNAMENT_GRID", "tournament/grid")
        self.create_subscription(String, grid, self.on_grid, latched)

    def on_grid(self, message: String) -> None:
        """A trial starts. Our car changes from heat to heat, and in some we have none."""
        cars = {row["name"]: row["car"] for row in json.loads(message.data)["cars"]}
        if cars.get(self.entrant) == self.car:
            return
        if self.car:
            self.destroy_subscription(self.states)
            self.destroy_publisher(self.commands)
        self.car = cars.get(self.entrant)
        if self.car:
            self.commands = self.create_publisher(TwistStamped, f"{self.car}/cmd_vel", 10)
            self.states = self.create_subscription(String, f"{self.car}/state", self.on_state, 10)

    def on_state(self, message: String) -> None:
        """The race waits until it has a command with this observation's stamp."""
        state = json.loads(message.data)
        command = TwistStamped()
        command.header.stamp = Time(**state["stamp"])
        command.header.frame_id = f"entrant:{self.entrant}"
        command.twist.linear.x = SPEED_MPS
        command.twist.angular.z = SPEED_MPS * curvature(state["params"])
        self.commands.publish(command)


def curvature(params: dict) -> float:
    """Of the arc from the car to the first waypoint that is far enough ahead."""
    here, following = (params["x"], params["y"]), params["closest_waypoints"][1]
    ahead = params["waypoints"][following:] + params["waypoints"][:following]
    goal = next(point for point in ahead if math.dist(point, here) >= LOOK_AHEAD_M)
    bearing = math.atan2(goal[1] - here[1], goal[0] - here[0]) - math.radians(params["heading"])
    return 2 * math.sin(bearing) / math.dist(goal, here)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Pursuit())
