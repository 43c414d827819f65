"""Gazebo's process: finding it, losing it, and leaving nothing behind."""

import contextlib
import ipaddress
import os
import signal
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from unittest.mock import Mock

import numpy as np
import psutil
import pytest
from support.gazebo import gazebos_under, need_gazebo, world_on

from tournament_worker.base.errors import InputError, SimulatorError
from tournament_worker.sim.gazebo import installation, server
from tournament_worker.sim.gazebo.simulator import GazeboSimulator
from tournament_worker.sim.protocol import BODY, CONTROL, Kind
from tournament_worker.spec.conditions import DrawnConditions

pytestmark = pytest.mark.slow

AHEAD = np.array([[(True, 0, 1, 0)]], CONTROL)


@pytest.fixture
def racing():
    need_gazebo()
    bodies = np.zeros((1, 1), BODY)
    with contextlib.closing(GazeboSimulator(world_on("oval", Kind.CAR), frozenset())) as simulator:
        simulator.begin(0, bodies, DrawnConditions(), 0)
        simulator.step(bodies, AHEAD)
        yield simulator, bodies


@pytest.fixture
def installed(monkeypatch):
    def install(*modules):
        monkeypatch.setattr(
            installation.importlib.util, "find_spec", lambda name: name in modules or None
        )

    return install


@pytest.mark.parametrize("release", installation.RELEASES, ids=lambda release: release.name)
def test_each_release_is_found_by_its_module_names(installed, release):
    installed("gz", "gz.sim7", *release[1:])
    assert installation.require_gazebo() == release


def test_a_missing_binding_is_named_with_the_remedy(installed):
    installed("gz", "gz.math7", "gz.common5", "gz.sim8", "gz.msgs10")
    with pytest.raises(
        InputError, match=r"and gz\.transport13 cannot be found.*simulator: builtin"
    ):
        installation.require_gazebo()
    installed()
    assert installation.find_gazebo() is None


def test_a_window_needs_a_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match="gui: true needs a display"):
        GazeboSimulator(world_on("oval", Kind.CAR), frozenset(), gui=True)


def test_it_listens_on_loopback_and_its_death_is_an_error(racing):
    simulator, bodies = racing
    (process,) = gazebos_under()
    listening = [each.laddr.ip for each in process.net_connections("tcp")]
    assert listening
    assert all(ipaddress.ip_address(address).is_loopback for address in listening)
    process.kill()
    with pytest.raises(SimulatorError, match=r"Gazebo died \(Killed\)"):
        simulator.step(bodies, AHEAD)
    with pytest.raises(SimulatorError, match="has been stopped"):
        simulator.step(bodies, AHEAD)


def test_a_stall_is_an_error_and_ends_the_process(racing, monkeypatch):
    simulator, bodies = racing
    monkeypatch.setattr(server, "STALL_S", 0.2)
    os.kill(simulator.server.process.pid, signal.SIGSTOP)
    with pytest.raises(SimulatorError, match=r"stalled for 0\.2 s"):
        simulator.step(bodies, AHEAD)
    assert not gazebos_under()


def test_after_ctrl_c_a_call_gets_its_own_answer(racing, monkeypatch):
    """As in a notebook, where the environment outlives the interruption."""
    simulator, bodies = racing
    with monkeypatch.context() as patch:
        patch.setattr(Connection, "poll", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            simulator.step(bodies, AHEAD)
    simulator.begin(0, bodies, DrawnConditions(), 0)
    for _ in range(5):
        simulator.step(bodies, AHEAD)
    assert bodies["speed"] > 0.1


def test_a_failure_inside_gazebo_is_reported_in_its_own_words():
    need_gazebo()
    with contextlib.closing(server.Server()) as gazebo, pytest.raises(SimulatorError) as error:
        gazebo.load("begin", b"<sdf version='1.9'><world", 1)
    assert "Its last output" in str(error.value)


def outlives_a_killed_parent(code):
    """`code` starts a process, prints its id and waits."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        gazebo = psutil.Process(int(parent.stdout.readline()))
        gazebo.suspend()  # So that it cannot notice by itself.
        parent.kill()
    deadline = time.monotonic() + 10
    with contextlib.suppress(psutil.NoSuchProcess):
        while gazebo.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                gazebo.kill()
                return True
            time.sleep(0.02)
    return False


def test_it_dies_with_its_parent():
    need_gazebo()
    assert not outlives_a_killed_parent(
        "from tournament_worker.sim.gazebo.server import Server\n"
        "server = Server(); print(server.process.pid, flush=True); input()"
    )


def test_the_windows_grandchild_dies_with_the_parent_too(tmp_path):
    """This `gz` hands over to a child as the real one does, and needs no display."""
    (tmp_path / "gz").write_text("#!/bin/sh\nsleep 60 &\necho $! >&2\nwait\n")
    (tmp_path / "gz").chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    assert not outlives_a_killed_parent(
        "import os; from tournament_worker.sim.gazebo.gui import Window\n"
        f"os.dup2(1, 2); window = Window({{'PATH': {path!r}}}, 0.1); input()"
    )
