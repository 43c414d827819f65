"""The graph in a namespace, and the nodes' parameters."""

import os
import re

import pytest
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from rosgraph_msgs.msg import Clock
from support.command import tournament
from support.needs import ROOT
from support.observer import Observer
from support.runs import Run, write_tournament

from tournament_worker.bringup.parameters import (
    OrchestratorParameters,
    SimulatorParameters,
    parameter_file_flags,
    read_with_rcl,
)

pytestmark = pytest.mark.slow

DOMAIN = 224
DEFAULTS = {
    "simulator": SimulatorParameters().model_dump(),
    "orchestrator": OrchestratorParameters().model_dump(),
}


def parameter_file(tmp_path, text):
    (tmp_path / "nodes.yaml").write_text(text)
    return str(tmp_path / "nodes.yaml")


def test_a_namespace_holds_the_whole_graph_and_its_nodes_take_the_files_parameters(tmp_path):
    file = write_tournament(tmp_path, race={"time_limit_s": 1.5})
    text = """
    /**: {ros__parameters: {use_sim_time: true}}
    /**/simulator: {ros__parameters: {time_scale: 0.001, startup_timeout_s: 7, cars: 1}}
    /other/simulator: {ros__parameters: {startup_timeout_s: 8}}
    """
    (tmp_path / "nodes.yaml").write_text(text)
    settings = {"ROS_DOMAIN_ID": str(DOMAIN), "TOURNAMENT_PARAMS_FILE": f"{tmp_path}/nodes.yaml"}
    arguments = (file, "--out", tmp_path / "out", "--namespace", "club/night", "--time-scale", 1)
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
        keys = ["time_scale", "startup_timeout_s", "cars", "use_sim_time"]
        answer = client.call_async(GetParameters.Request(names=keys))
        observer.until(answer.done, "the parameters")
        values = list(map(parameter_value_to_python, answer.result().values))
        assert values == [1.0, 7, 2, False], "the command line wins, and /other is not ours"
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


def test_the_shipped_file_states_the_defaults():
    assert parameter_file_flags(None, "/") == ["--params-file", str(ROOT / "config/nodes.yaml")]
    found = read_with_rcl(str(ROOT / "config/nodes.yaml"), "/club")
    assert all(found[node].items() >= values.items() for node, values in DEFAULTS.items())


def test_a_misspelt_key_warns_and_other_nodes_are_left_alone(tmp_path, caplog):
    text = """
    /**: {ros__parameters: {time_scale: 1, silence_s: 9, use_sim_time: true, time_scael: 3}}
    /other/simulator: {ros__parameters: {time_scale: fast}}
    rviz: {ros__parameters: {silence_s: loud}}
    """
    before = dict(os.environ)
    parameter_file_flags(parameter_file(tmp_path, text), "/club")
    (warning,) = caplog.messages
    assert "time_scael is ignored. Did you mean 'time_scale'?" in warning
    assert os.environ == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_scale: 1", "Cannot have a value before ros__parameters at line 1"),
        ("- simulator", "Sequences cannot be key"),
        ("simulator: {ros__parameters: {time_scale: fast}}", "simulator: time_scale.*'fast'"),
        ("simulator: {ros__parameters: {time_scale: '1'}}", "simulator: time_scale.*'1'"),
        ("/**: {ros__parameters: {silence_s: 0}}", "orchestrator: silence_s.*greater than 0"),
    ],
)
def test_a_mistake_in_the_file_gets_one_message(tmp_path, text, message):
    environment = os.environ | {"TOURNAMENT_PARAMS_FILE": parameter_file(tmp_path, text)}
    file, out = write_tournament(tmp_path), tmp_path / "out"
    (line,) = tournament("run", file, "--out", out, env=environment, status=2).stderr.splitlines()
    assert re.search(f"nodes.yaml: {message}", line)
    assert not out.exists()
