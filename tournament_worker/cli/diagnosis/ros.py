"""ROS 2: whether two processes find each other, with the settings that a tournament would have."""

import importlib.util
import os
import subprocess
import sys

from tournament_worker.base.processes import start_child, stop_children
from tournament_worker.cli.diagnosis.finding import Finding
from tournament_worker.nodes.domain import claim_place

_PACKAGES = (
    "diagnostic_msgs",
    "geometry_msgs",
    "nav_msgs",
    "rosgraph_msgs",
    "sensor_msgs",
    "std_msgs",
    "std_srvs",
    "visualization_msgs",
)
_OPTIONAL = {
    "ros2launch": "ros2 launch",
    "tf2_msgs": "TF",
    "ackermann_msgs": "F1TENTH driver nodes",
    "simulation_interfaces": "the standard simulator services",
    "gazebo_msgs": "Gazebo Classic's entity states",
}
_INSTALL = "Source ROS 2 Jazzy or later, or install this package with its extra `ros`."
_WAIT_S = 30.0


def check_ros() -> Finding:
    if not importlib.util.find_spec("rclpy"):
        return Finding("absent", "rclpy is not installed; --engine local works without", _INSTALL)
    if missing := [name for name in _PACKAGES if not importlib.util.find_spec(name)]:
        return Finding("FAILED", f"{', '.join(missing)} cannot be found", _INSTALL)
    place = claim_place("/tournament_doctor", None)
    with place.claim:
        return _exchange(place.namespace, os.environ | place.environment())


def check_ros_extras() -> Finding:
    missing = {name: use for name, use in _OPTIONAL.items() if not importlib.util.find_spec(name)}
    if not missing:
        return Finding("ok", ", ".join(_OPTIONAL))
    return Finding(
        "absent",
        ", ".join(f"{name} (for {use})" for name, use in missing.items()),
        "Each is optional, and comes with a ROS 2 distribution; gazebo_msgs up to Jazzy.",
    )


def _exchange(namespace: str, environment: dict[str, str]) -> Finding:
    """Pass a message between two child processes. A broken middleware would end this one."""
    probe = [sys.executable, "-P", "-m", f"{__package__}.ros_probe", namespace]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    talker = start_child([*probe, "talk"], env=environment, **quiet)
    listener = start_child(
        [*probe, "listen"], env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    reach = environment["ROS_AUTOMATIC_DISCOVERY_RANGE"]
    try:
        middleware, errors = (
            out.decode(errors="replace") for out in listener.communicate(timeout=_WAIT_S)
        )
    except subprocess.TimeoutExpired:
        return Finding(
            "FAILED",
            f"two nodes did not find each other in {_WAIT_S:g} s, with the discovery range {reach}",
            "Use the range LOCALHOST, and allow UDP on the loopback interface.",
        )
    finally:
        stop_children([talker, listener])
    if listener.returncode:
        lines = [line.strip() for line in errors.splitlines() if line.strip()]
        cause = lines[-1] if lines else f"exit status {listener.returncode}"
        remedy = "Unset RMW_IMPLEMENTATION, or install what it names. Use only one ROS 2 at a time."
        return Finding("FAILED", f"a node cannot start: {cause}", remedy)
    return Finding("ok", f"a message passed between two nodes ({middleware.strip()}, {reach})")
