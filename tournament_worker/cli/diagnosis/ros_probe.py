"""`ros_probe NAMESPACE talk|listen`. The listener ends once it has heard the talker."""

import sys

import rclpy
from rclpy.task import Future
from rclpy.utilities import get_rmw_implementation_identifier
from std_msgs.msg import String

from tournament_worker.base.exit_status import exit_status


def main(namespace: str, role: str) -> int:
    rclpy.init(args=["--ros-args", "--disable-external-lib-logs"])
    node, heard = rclpy.create_node(role, namespace=namespace), Future()
    if role == "talk":
        publisher = node.create_publisher(String, "probe", 1)
        node.create_timer(0.1, lambda: publisher.publish(String()))
    else:
        node.create_subscription(String, "probe", heard.set_result, 1)
    try:
        rclpy.spin_until_future_complete(node, heard)
        print(get_rmw_implementation_identifier())
    finally:
        node.destroy_node()
        rclpy.try_shutdown()
    return 0


if __name__ == "__main__":
    raise SystemExit(exit_status(lambda: main(*sys.argv[1:])))
