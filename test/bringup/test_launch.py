"""The launch file's logic everywhere, and the file itself wherever `ros2 launch` is installed."""

import contextlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from rosgraph_msgs.msg import Clock
from support.needs import ROOT
from support.observer import Observer
from support.runs import assert_all_end, is_alive, results, wait_for, write_tournament

from tournament_worker import api
from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.base.processes import start_child, stop_children
from tournament_worker.bringup.graph import describe_graph
from tournament_worker.bringup.launching import (
    ARGUMENTS,
    graph_for_launch,
    node_options,
    require_success,
)
from tournament_worker.nodes.domain import discovery_range

DOMAIN = 225
needs_launch = pytest.mark.skipif(
    not (importlib.util.find_spec("ros2launch") and shutil.which("ros2")),
    reason="ros2 launch comes only with a ROS 2 distribution",
)


def graph_of(tmp_path, **given):
    defaults = {name: default for name, (default, _) in ARGUMENTS.items()}
    required = {"config": str(write_tournament(tmp_path)), "out": str(tmp_path / "out")}
    graph = graph_for_launch(defaults | required | given)
    graph.place.claim.close()
    return graph


def test_the_defaults_start_every_node_where_the_usual_tools_look(tmp_path):
    graph = graph_of(tmp_path)
    names = [node.name for node in (graph.orchestrator, *graph.others)]
    assert names == ["orchestrator", "simulator", "policy_0", "policy_1", "recorder", "writer"]
    assert (graph.environment["ROS_DOMAIN_ID"], graph.place.namespace) == ("0", "/")
    assert "allow_code:=false" in graph.orchestrator.command


def test_arguments_reach_the_nodes_and_win_over_the_parameter_file(tmp_path):
    (tmp_path / "slow.yaml").write_text("/**: {ros__parameters: {time_scale: 0.5}}")
    given = {"params_file": str(tmp_path / "slow.yaml"), "allow_code": "True", "namespace": "club"}
    graph = graph_of(tmp_path, **given)
    assert {given["params_file"], "__ns:=/club"} <= set(graph.others[0].command)
    assert not any(word.startswith("time_scale") for word in graph.others[0].command)
    assert "allow_code:=true" in graph.orchestrator.command
    assert "time_scale:=0.0" in graph_of(tmp_path, **given, time_scale="0").others[0].command


@pytest.mark.parametrize(
    ("given", "namespace"), [("", "/lab"), ("club", "/lab/club"), ("/club", "/club")]
)
def test_a_namespace_that_an_including_file_pushed_comes_first(tmp_path, given, namespace):
    graph = graph_of(tmp_path, ros_namespace="/lab", namespace=given)
    assert node_options(graph, graph.orchestrator)["namespace"] == namespace


def test_the_simulator_argument_wins_over_the_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("TOURNAMENT_SIMULATOR", "Gazebo")
    assert 'simulator:="gazebo"' in graph_of(tmp_path).orchestrator.command
    assert 'simulator:="builtin"' in graph_of(tmp_path, simulator="builtin").orchestrator.command
    monkeypatch.setenv("TOURNAMENT_SIMULATOR", "unity")
    with pytest.raises(InputError, match="TOURNAMENT_SIMULATOR is 'unity'; use builtin or gazebo"):
        graph_of(tmp_path)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("time_scale", "-1", "time_scale is '-1'; it must be greater than or equal to 0"),
        ("allow_code", "perhaps", "use true or false"),
        ("simulator", "unity", "simulator is 'unity'; use builtin or gazebo"),
        ("namespace", "7up", "is no ROS namespace"),
        ("config", "absent.yaml", "absent.yaml does not exist"),
        ("params_file", "absent.yaml", "absent.yaml does not exist"),
        ("out", "ftp://host/out", "only paths and s3:// URIs"),
    ],
)
def test_a_bad_argument_is_refused_before_any_node_starts(tmp_path, name, value, message):
    with pytest.raises(InputError, match=message):
        graph_of(tmp_path, **{name: value})


def test_only_a_finished_tournament_is_a_success():
    require_success(0)
    for status in (1, 2, 130, -signal.SIGKILL):
        with pytest.raises(TournamentError, match=f"status was {status}"):
            require_success(status)


def test_the_range_that_sourcing_ros_sets_does_not_open_the_graph_to_the_network():
    subnet = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    sourced = subnet | {"ROS_DISTRO": "jazzy"}
    assert discovery_range({}) == discovery_range(sourced) == "LOCALHOST"
    assert discovery_range(subnet) == "SUBNET"
    assert discovery_range(sourced | {"TOURNAMENT_DISCOVERY_RANGE": "SUBNET"}) == "SUBNET"


CARELESS_LAUNCHER = """
import os, subprocess, sys
from tournament_worker.bringup.graph import describe_graph
graph = describe_graph(*sys.argv[1:])
subprocess.run(graph.others[-1].command, env=os.environ | graph.environment)
"""


@pytest.mark.slow
@pytest.mark.parametrize("ros_is_up", [False, True])
def test_a_node_ends_with_a_launcher_that_does_not_see_to_it(tmp_path, ros_is_up):
    command = [sys.executable, "-c", CARELESS_LAUNCHER, write_tournament(tmp_path), tmp_path]
    launcher = psutil.Popen(command)
    try:
        (node,) = wait_for(launcher.children, "the node")
        wait_for(lambda: not ros_is_up or node.net_connections("udp"), "its DDS ports")
    finally:
        launcher.kill()
        launcher.wait()
    assert_all_end([node])


@pytest.mark.slow
def test_without_a_supervisor_the_orchestrator_prints_progress_and_the_standings(tmp_path):
    file = write_tournament(tmp_path, simulator="gazebo", race={"time_limit_s": 1})
    graph = describe_graph(str(file), str(tmp_path), simulator="builtin")
    options = {"env": os.environ | graph.environment}
    others = [start_child(node.command, **options) for node in graph.others]
    try:
        done = subprocess.run(
            graph.orchestrator.command, capture_output=True, text=True, check=True, **options
        )
    finally:
        stop_children(others)
        graph.place.claim.close()
    assert done.stdout == f"{api.open_results(tmp_path)}\n"
    assert "[2/2] s1-m1-h2: " in done.stderr
    assert "simulator: builtin" in (tmp_path / "tournament.yaml").read_text()


class Launch:
    def __init__(self, folder, *arguments, **keys):
        self._log = folder / "log"
        file = ROOT / "launch" / "tournament.launch.py"
        # Started as a shell's background job, the tests would pass a deaf SIGINT on.
        command = ["env", "--default-signal=INT"]
        command += [sys.executable, shutil.which("ros2"), "launch", file, *arguments]
        command += [f"config:={write_tournament(folder, **keys)}", f"out:={folder / 'out'}"]
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                command,
                env=os.environ | {"ROS_LOG_DIR": str(folder), "ROS_DOMAIN_ID": str(DOMAIN)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    @property
    def output(self):
        return self._log.read_text()

    def nodes_in_a_heat(self):
        with Observer(DOMAIN) as observer:
            clock = observer.listen(Clock, "/clock")
            observer.until(lambda: clock or not is_alive(self.process), "a heat")
        return self.process.children()

    def finish(self):
        wait_for(lambda: self.process.poll() is not None, "the launcher to end")
        assert "Traceback" not in self.output, self.output
        return self.process.poll()

    def close(self):
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()


@needs_launch
def test_ros2_launch_starts_a_killed_node_again_and_finishes(tmp_path):
    launch = Launch(tmp_path, "time_scale:=1", race={"time_limit_s": 4})
    with contextlib.closing(launch):
        nodes = launch.nodes_in_a_heat()
        next(node for node in nodes if "__node:=simulator" in node.cmdline()).kill()
        assert launch.finish() == 0
    assert "the simulator node died" in launch.output
    assert results(tmp_path / "out")["complete"]


@needs_launch
@pytest.mark.parametrize(
    ("keys", "message"),
    [({"trak": "oval"}, "trak"), ({"entrants": [{"model": "gone"}] * 2}, "exit status was 2")],
)
def test_ros2_launch_fails_when_the_tournament_does(tmp_path, keys, message):
    with contextlib.closing(Launch(tmp_path, **keys)) as launch:
        assert launch.finish() == 1
    assert message in launch.output


@needs_launch
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_ros2_launch_that_is_stopped_is_no_success_and_leaves_no_node(tmp_path, number):
    launch = Launch(tmp_path, "time_scale:=1", race={"time_limit_s": 4})
    with contextlib.closing(launch):
        nodes = launch.nodes_in_a_heat()
        (os.killpg if number == signal.SIGINT else os.kill)(launch.process.pid, number)
        assert launch.finish() != 0
    assert len(nodes) == 6
    assert_all_end(nodes)
    assert not results(tmp_path / "out")["complete"]
