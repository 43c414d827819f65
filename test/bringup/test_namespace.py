"""The graph in a namespace, and the nodes' parameters."""

import os

import pytest
import rclpy
from rcl_interfaces.srv import GetParameters
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock
from support.command import tournament
from support.needs import ROOT
from support.observer import Observer
from support.runs import Run, write_tournament

from tournament_worker.base.errors import InputError
from tournament_worker.bringup.parameters import (
    OrchestratorParameters,
    SimulatorParameters,
    read_parameters,
)

DOMAIN = 224
DEFAULTS = {
    "simulator": SimulatorParameters().model_dump(),
    "orchestrator": OrchestratorParameters().model_dump(),
}


def read(tmp_path, text):
    (tmp_path / "nodes.yaml").write_text(text)
    return read_parameters(str(tmp_path / "nodes.yaml"))


def test_a_namespace_holds_the_whole_graph_and_its_nodes_take_the_files_parameters(tmp_path):
    file = write_tournament(tmp_path, race={"time_limit_s": 1.5})
    (tmp_path / "nodes.yaml").write_text("/**/simulator: {ros__parameters: {time_scale: 1}}")
    settings = {"ROS_DOMAIN_ID": str(DOMAIN), "TOURNAMENT_PARAMS_FILE": f"{tmp_path}/nodes.yaml"}
    arguments = (file, "--out", tmp_path / "out", "--namespace", "club/night")
    with (
        Observer(DOMAIN) as observer,
        Run(tmp_path / "log", *arguments, env=os.environ | settings) as run,
    ):
        node, clock = observer.node, observer.listen(Clock, "/club/night/clock")
        observer.until(lambda: clock, "the race")
        observer.call("/club/night/gazebo/pause_physics")
        observer.until(lambda: len(node.get_node_names()) == 7, "all the nodes")
        names = [
            n for n, _ in node.get_topic_names_and_types() + node.get_service_names_and_types()
        ]
        outside = {name for name in names if not name.startswith(("/club/night/", "/observer/"))}
        assert outside == {"/parameter_events", "/rosout"}
        assert "/club/night/racecar_1/save_mp4/subscribe_to_save_mp4" in names

        client = node.create_client(GetParameters, "/club/night/simulator/get_parameters")
        observer.until(client.service_is_ready, "the parameter service")
        answer = client.call_async(GetParameters.Request(names=list(DEFAULTS["simulator"])))
        observer.until(answer.done, "the parameters")
        expected = DEFAULTS["simulator"] | {"time_scale": 1.0}
        assert [value.double_value for value in answer.result().values] == list(expected.values())
        observer.call("/club/night/gazebo/unpause_physics")
        run.finish()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--namespace", "club night"], "is no ROS namespace"),
        (["--namespace", "club", "--engine", "local"], "--namespace needs --engine ros"),
    ],
)
def test_a_namespace_that_cannot_be_is_refused(tmp_path, flags, message):
    done = tournament(
        "run", write_tournament(tmp_path), "--out", tmp_path / "out", *flags, status=2
    )
    assert message in done.stderr


@pytest.mark.parametrize("name", DEFAULTS)
def test_the_shipped_file_states_the_defaults_and_ros_reads_it_as_we_do(name):
    assert read_parameters() == DEFAULTS
    context = rclpy.Context()
    flags = ["--params-file", str(ROOT / "config" / "nodes.yaml"), "--disable-external-lib-logs"]
    quiet = SignalHandlerOptions.NO
    rclpy.init(args=["--ros-args", *flags], context=context, signal_handler_options=quiet)
    node = rclpy.create_node(name, namespace="/club", context=context)
    try:
        read_by_ros = {key: node.declare_parameter(key, -1.0).value for key in DEFAULTS[name]}
    finally:
        node.destroy_node()
        context.shutdown()
    assert read_by_ros == DEFAULTS[name]


def test_a_nodes_own_section_wins_and_other_nodes_are_left_alone(tmp_path, caplog):
    text = """
    club: {simulator: {ros__parameters: {time_scale: 2}}}
    /**: {ros__parameters: {time_scale: 1, silence_s: 9, use_sim_time: true, time_scael: 3}}
    rviz: {ros__parameters: {silence_s: loud}}
    """
    expected = {"simulator": {"time_scale": 2}, "orchestrator": {"silence_s": 9}}
    assert read(tmp_path, text) == expected
    (warning,) = caplog.messages
    assert "time_scael is ignored. Did you mean 'time_scale'?" in warning


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_scale: 1", "time_scale is not under a node's `ros__parameters:`"),
        ("- simulator", "the content is not under"),
        ("simulator: {ros__parameters: {time_scale: fast}}", "simulator: time_scale is 'fast'"),
        (
            "/**: {ros__parameters: {silence_s: 0}}",
            "orchestrator: silence_s is 0; .*greater than 0",
        ),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"nodes.yaml: {message}"):
        read(tmp_path, text)
