"""The launch file's logic. It lives here, where it runs and is tested without `launch`."""

import posixpath
import sys
from collections.abc import Mapping
from typing import Any

from pydantic import NonNegativeFloat

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.section import Section
from tournament_worker.bringup.graph import Graph, NodeProcess, describe_graph
from tournament_worker.confinement import settings
from tournament_worker.spec.simulator_choice import chosen_simulator
from tournament_worker.storage.typed_paths import typed_path

ARGUMENTS = {
    "config": (None, "The tournament file: a path or an s3:// URI"),
    "out": (None, "Where the results go: a folder or an s3:// URI"),
    "simulator": ("", "builtin or gazebo; unset, TOURNAMENT_SIMULATOR or else the file says"),
    "time_scale": ("", "1 is real time; 0 is as fast as possible; unset, the parameter file says"),
    "allow_code": ("false", "Run entrants' code and reward functions, confined"),
    "unconfined": ("false", "Run that code with your own rights"),
    "namespace": ("", "The namespace of every node, topic and service; unset, / or the pushed one"),
    "params_file": ("", "The nodes' ROS parameters; unset, the package's config/nodes.yaml"),
}
"""Each one's default, if it has one, and its description."""


class _Pace(Section):
    time_scale: NonNegativeFloat | None


def graph_for_launch(arguments: Mapping[str, str]) -> Graph:
    """The graph, in domain 0 unless `ROS_DOMAIN_ID` is set, so that the usual tools see it."""
    given = {"time_scale": arguments["time_scale"] or None}
    scale = validate(_Pace, given, "the launch file's arguments").time_scale
    allow_code = _flag(arguments, "allow_code")
    config, out = typed_path(arguments["config"]), typed_path(arguments["out"])
    pushed = arguments.get("ros_namespace", "/")  # By a launch file that includes ours.
    namespace = posixpath.join(pushed, arguments["namespace"])
    if _flag(arguments, "unconfined"):
        settings.leave_unconfined()
    params_file, simulator = (
        arguments["params_file"],
        chosen_simulator(arguments["simulator"] or None),
    )
    return describe_graph(config, out, scale, allow_code, namespace, 0, params_file, simulator)


def node_options(graph: Graph, node: NodeProcess) -> dict[str, Any]:
    """The keywords of its `launch_ros` action.

    It runs in the launcher's Python, since the one that colcon writes into the package's scripts
    may lack our dependencies. `env` keeps Ctrl-C waiting until that Python has started.
    """
    program = [sys.executable, "-P", "-m", "tournament_worker.nodes.start", node.kind]
    return {
        "executable": "env",
        "arguments": ["--block-signal=INT", *program],
        "name": node.name,
        "exec_name": node.name,
        "namespace": node.namespace,
        "ros_arguments": list(node.ros_arguments),
        "additional_env": graph.environment,
        "output": "screen",
    }


def _flag(arguments: Mapping[str, str], name: str) -> bool:
    if arguments[name].lower() not in ("true", "false"):
        raise InputError(f"{name} is {arguments[name]!r}; use true or false")
    return arguments[name].lower() == "true"


def require_success(status: int) -> None:
    """Raise if the run failed. `ros2 launch` exits with status 1 only after an exception."""
    if status != 0:
        raise TournamentError(f"the tournament did not finish: its exit status was {status}")
