"""Starts a tournament's graph.

ros2 launch tournament_worker tournament.launch.py config:=club.yaml out:=out/club time_scale:=1
"""

try:
    from tournament_worker.bringup.ctrl_c import ctrl_c

    ctrl_c.listen()
except KeyboardInterrupt:  # Launch would drop it, and exit with status 0.
    raise RuntimeError("interrupted") from None

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from tournament_worker.base.exit_status import show_log_messages
from tournament_worker.bringup.launching import (
    ARGUMENTS,
    graph_for_launch,
    node_options,
    require_success,
)


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start_nodes)])


def start_nodes(context: LaunchContext) -> list[Node]:
    show_log_messages()
    with ctrl_c.checked():
        graph = graph_for_launch(context.launch_configurations)
        context.extend_globals({"tournament_graph": graph})  # Its claim lasts as long as it does.
        nodes = [Node(**node_options(graph, graph.orchestrator), on_exit=finish)]
        for node in graph.others:
            nodes.append(Node(**node_options(graph, node), respawn=True, respawn_delay=0.5))
    return nodes


def finish(event: ProcessExited, context: LaunchContext) -> Shutdown:
    ctrl_c.check()
    require_success(event.returncode)
    return Shutdown(reason="the tournament is over")
