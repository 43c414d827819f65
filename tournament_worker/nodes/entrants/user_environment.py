"""The search paths that the user had before the tournament's own environment was entered."""

import functools
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

_FINDS_RCLPY = "import importlib.util as u, sys; sys.exit(not u.find_spec('rclpy'))"


@functools.cache
def user_environment() -> Mapping[str, str]:
    """Variables for an entrant's command, whose packages may not suit ours.

    There are none if the user's Python has no ROS, since the command then needs ours.
    """
    if not (path := os.environ.get("TOURNAMENT_USER_PATH")):
        return {}
    libraries = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    theirs = [folder for folder in libraries if not Path(folder).is_relative_to(sys.prefix)]
    variables = {
        "PATH": path,
        "LD_LIBRARY_PATH": os.pathsep.join(theirs),
        "PYTHONNOUSERSITE": "",
        "_ROS_WHEELS_BOOTSTRAP_COMPLETE": "",
    }
    for name in ("PYTHONPATH", "LD_LIBRARY_PATH"):  # If `scripts/activate` hid a sourced ROS 2.
        if (hidden := os.environ.get(f"TOURNAMENT_USER_{name}")) is not None:
            variables[name] = hidden
    probe = ["/bin/sh", "-c", 'exec python3 -c "$0"', _FINDS_RCLPY]
    done = subprocess.run(probe, env=os.environ | variables, cwd="/", capture_output=True)
    return {} if done.returncode else variables
