"""The real command, with the unmodified `deepracer` package as its client."""

import contextlib
import json
import re
import signal
import socket
import subprocess
from pathlib import Path

import msgpack
import pytest
import zmq
from support.command import COMMAND, tournament
from support.deepracer_gym import CONTINUOUS, READY, flags, packaged, params, unpack
from support.peers import ENVIRONMENT, python_of
from support.runs import DEADLINE_S, wait_for

from tournament_worker.cli import serve_deepracer_gym

pytestmark = pytest.mark.slow

TYPES = {
    float: "x y heading steering_angle speed progress steps distance_from_center sim_time "
    "projection_distance track_width track_length",
    bool: "all_wheels_on_track is_left_of_center is_crashed is_offtrack is_reversed "
    "object_in_camera",
    list: "waypoints closest_waypoints closest_objects objects_location objects_left_of_center "
    "objects_distance objects_distance_from_center objects_heading objects_speed",
}


class Served:
    def __init__(self, process, log):
        self.process, self.log = process, log
        line = process.stdout.readline()
        assert line.startswith("Serving at tcp://127.0.0.1:"), log.read_text()
        self.port = int(re.search(r":(\d+)", line)[1])

    def logs(self, text):
        return wait_for(lambda: text in self.log.read_text(), text)

    def course(self, *arguments):
        """What the course's code printed, and its log."""
        script = Path(__file__).with_name("deepracer_course.py")
        done = subprocess.run(
            [python_of("deepracer"), "-W", "error::UserWarning", script, *arguments],
            env=ENVIRONMENT | {"GYM_PORT": str(self.port)},
            capture_output=True,
            text=True,
            timeout=DEADLINE_S,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout), done.stderr

    @contextlib.contextmanager
    def connection(self):
        with zmq.Context() as context, context.socket(zmq.REQ) as requests:
            requests.linger, requests.rcvtimeo = 0, DEADLINE_S * 1000
            requests.connect(f"tcp://127.0.0.1:{self.port}")
            yield requests


def ask(requests, *parts):
    requests.send_multipart(parts)
    return unpack(requests.recv())


@contextlib.contextmanager
def serving(folder, ending, *flags):
    command, log = [*COMMAND, "serve", "deepracer-gym", "--port", "0", *flags], folder / "log"
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            yield Served(process, log)
        finally:
            process.send_signal(ending)
    assert process.returncode == 0, log.read_text()
    assert "Traceback" not in log.read_text()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    files = "--model-metadata", packaged("agent_params.json")
    files += "--track-settings", packaged("environment_params.yaml")
    with serving(tmp_path_factory.mktemp("gym"), signal.SIGTERM, *files, "--track", "oval") as one:
        yield one


def test_the_client_drives_episodes_with_its_default_settings(server):
    seen, log = server.course("usual")
    assert "WARNING" not in log
    types = {key: kind for kind, keys in TYPES.items() for key in keys.split()}
    assert len(types) == 27
    for ended, is_reversed in zip(seen["episodes"], (False, True), strict=True):
        last = ended["reward_params"]
        assert {key: type(value) for key, value in last.items()} == types
        assert ended["terminated"]
        assert (ended["reward"], last["is_reversed"]) == (last["steps"], is_reversed)
    assert seen["episodes"][1]["episode_status"]["off_track"]
    assert seen["again"]["reward_params"]["steps"] == 1
    assert seen["picture"] == [120, 320, 3]
    left, straight, right = seen["headings"]
    assert left > straight + 5 > right + 10
    assert server.logs("has left, after 4 episodes")


def test_the_client_steers_continuously_sees_colour_and_is_told_of_a_mismatch(tmp_path):
    (file := tmp_path / "agent.json").write_text(json.dumps(CONTINUOUS))
    with serving(tmp_path, signal.SIGINT, "--model-metadata", file, "--track", "kidney") as server:
        seen, log = server.course("continuous", file)
    ahead, left = (seen[name]["reward_params"] for name in ("ahead", "left"))
    assert (ahead["steering_angle"], ahead["speed"]) == (0, 2)
    assert (left["steering_angle"], left["speed"]) == (15, 1)
    assert len(set(seen["colour"])) == 3
    assert "The server refused the message: the action [0] is not in Box" in log


def test_the_default_port_is_the_clients():
    program = "from deepracer.envs.env import _default_port as port; print(port())"
    without = {key: value for key, value in ENVIRONMENT.items() if key != "GYM_PORT"}
    printed = subprocess.check_output([python_of("deepracer"), "-c", program], env=without)
    assert serve_deepracer_gym.users_port() == int(printed)


def test_an_episode_outlives_bad_messages_and_other_connections(server):
    step = msgpack.packb({"action": 2})
    with server.connection() as requests:
        assert params(ask(requests, READY))["steps"] == 1
        assert "malformed" in ask(requests, b"")["error"]
        assert "2 parts" in ask(requests, step, step)["error"]
        assert "the limit is" in ask(requests, bytes(2**23))["error"]
        with socket.create_connection(("127.0.0.1", server.port)) as browser:
            browser.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert server.logs("spoke no ZeroMQ")
        with server.connection() as reconnected:
            assert flags(ask(reconnected, step)) == ["time_up"]
        assert params(ask(requests, step))["steps"] == 2
        assert params(ask(requests, READY))["steps"] == 1
    assert server.logs("warning: refused a message: the message has 8,388,608 bytes")


def test_a_port_that_is_taken_is_named(server, monkeypatch):
    monkeypatch.setenv("GYM_PORT", str(server.port))
    refusal = tournament("serve", "deepracer-gym", status=2).stderr
    assert f"127.0.0.1:{server.port}: the port is in use" in refusal
