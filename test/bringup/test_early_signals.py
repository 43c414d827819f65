"""Ctrl-C and SIGTERM while a program loads. It signals itself, so the moment is exact."""

import asyncio
import importlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.command import COMMAND
from support.needs import ROOT
from support.runs import write_tournament

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.base.signals import interrupt, on_signals
from tournament_worker.bringup.ctrl_c import CtrlC
from tournament_worker.bringup.graph import describe_graph
from tournament_worker.bringup.launching import node_options

SCRIPTS = Path(sys.executable).parent
AT_IMPORT = """
import signal, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        signal.raise_signal({number})
sys.addaudithook(watch)
"""
SWALLOWING_MODULE = """
import signal
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    whole = False
else:
    whole = True
"""


def assert_interrupted(tmp_path, command, module=None, number=signal.SIGINT):
    """The signal comes as `module` is imported, or else while Python itself starts."""
    code = AT_IMPORT if module else "import signal; signal.raise_signal({number})"
    (tmp_path / "sitecustomize.py").write_text(code.format(module=module, number=int(number)))
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": paths}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (130, "interrupted\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", [COMMAND, [SCRIPTS / "tournament"]], ids=["module", "script"])
@pytest.mark.parametrize("module", ["argparse", "pydantic"])
def test_the_command_ends_quietly_while_it_loads(tmp_path, command, module, number):
    assert_interrupted(tmp_path, [*command, "run"], module, number)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_clones_script_covers_the_start_of_python_too(tmp_path, number):
    script = shutil.copy(ROOT / "scripts" / "tournament", tmp_path)
    (tmp_path / "activate").write_text(f"prefix='{SCRIPTS.parent}'")
    assert_interrupted(tmp_path, [script, "run"], number=number)


@pytest.mark.parametrize("kind", ["orchestrator", "simulator", "policy", "recorder", "writer"])
def test_a_nodes_script_ends_quietly_while_it_loads(tmp_path, kind):
    assert_interrupted(tmp_path, [SCRIPTS / f"{kind}_node"], "tournament_worker.base.errors")


@pytest.mark.parametrize("module", [None, "rclpy"])
def test_a_launched_node_ends_quietly_at_any_point_of_its_start(tmp_path, module):
    graph = describe_graph(str(write_tournament(tmp_path)), str(tmp_path / "out"))
    graph.place.claim.close()
    options = node_options(graph, graph.others[-1])
    assert_interrupted(tmp_path, [options["executable"], *options["arguments"]], module)


@pytest.fixture
def own_handlers(monkeypatch):
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.fixture
def load_a_module(tmp_path, monkeypatch):
    """A function that imports a module in which a Ctrl-C comes."""
    (tmp_path / "swallowing.py").write_text(SWALLOWING_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda: importlib.import_module("swallowing")
    assert sys.modules.pop("swallowing").whole


def test_a_signal_in_a_later_import_takes_effect_after_it(own_handlers, load_a_module):
    def work():
        load_a_module()
        for _ in range(6000):
            time.sleep(0.01)

    on_signals(interrupt)
    with pytest.raises(KeyboardInterrupt):
        work()


@pytest.fixture
def ctrl_c(own_handlers):
    (own := CtrlC()).listen()
    return own


def as_launch_does(work):
    """Call it in an event loop."""

    async def task():
        work()

    asyncio.run(task())


def press():
    signal.raise_signal(signal.SIGINT)


def test_a_ctrl_c_in_the_launcher_is_kept_for_the_next_check(ctrl_c):
    as_launch_does(press)
    with pytest.raises(TournamentError, match="interrupted"), ctrl_c.checked():
        pytest.fail("the work began")
    ctrl_c.check()


def test_a_ctrl_c_ends_the_launchers_work_with_an_error(ctrl_c):
    def work():
        with ctrl_c.checked():
            press()
            pytest.fail("the work went on")

    with pytest.raises(TournamentError, match="interrupted"):
        as_launch_does(work)


def test_a_ctrl_c_in_an_import_of_the_launcher_is_not_lost(ctrl_c, load_a_module):
    def work():
        with ctrl_c.checked():
            load_a_module()

    with pytest.raises(TournamentError, match="interrupted"):
        as_launch_does(work)


def test_other_errors_and_a_ctrl_c_after_the_launch_are_left_alone(ctrl_c):
    with pytest.raises(InputError), ctrl_c.checked():
        raise InputError("no such file")
    with pytest.raises(KeyboardInterrupt):
        press()
