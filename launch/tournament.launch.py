"""Starts a tournament's graph.

ros2 launch tournament_worker tournament.launch.py config:=club.yaml out:=out/club time_scale:=1
"""

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited

from launch import LaunchContext, LaunchDescription
from tournament_worker.base.exit_status import show_log_messages
from tournament_worker.bringup.launching import ARGUMENTS, graph_for_launch, require_success


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start_nodes)])


def start_nodes(context: LaunchContext) -> list[ExecuteProcess]:
    show_log_messages()
    graph = graph_for_launch(context.launch_configurations)
    context.extend_globals({"tournament_graph": graph})  # Its claim lasts as long as it does.
    common = {"additional_env": graph.environment, "output": "screen"}
    orchestrator = graph.orchestrator
    return [
        ExecuteProcess(cmd=orchestrator.command, name=orchestrator.name, on_exit=finish, **common),
        *(
            ExecuteProcess(
                cmd=node.command, name=node.name, respawn=True, respawn_delay=0.5, **common
            )
            for node in graph.others
        ),
    ]


def finish(event: ProcessExited, context: LaunchContext) -> Shutdown:
    require_success(event.returncode)
    return Shutdown(reason="the tournament is over")
