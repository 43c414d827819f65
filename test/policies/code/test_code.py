"""Python entrants in their child processes."""

import subprocess
import sys
import textwrap
from contextlib import closing
from dataclasses import replace

import numpy as np
import psutil
import pytest
from support.car import V5
from support.entrants import act_in_turn, act_together, bad_entrant, resolve, resolve_all, states
from support.needs import ROOT

from tournament_worker.base.errors import InputError
from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.reward import resolve_reward

TEMPLATE = """import os, pathlib, random, subprocess, sys, time
class Policy:
    sensors = ["state", "camera"]
    def __init__(self, **options):
        self.__dict__.update(options)
    def reset(self, seed):
        self.seed = seed
    def act(self, observation):
{}
make_policy = Policy
"""


def write(folder, body):
    path = folder / "agent.py"
    path.write_text(TEMPLATE.format(textwrap.indent(body, " " * 8)))
    return path


def seen(count):
    return {
        "state": states(count, x=range(count)),
        "camera": np.full((count, 120, 160, 3), 7, np.uint8),
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("raises", "raised ValueError at bad_entrant.py:12: lost <object object at 0x>"),
        ("exits", "exited with status 3"),
        ("crashes", "crashed with signal SIGSEGV"),
        ("hangs", "gave no answer within 1 s"),
        ("floods", "flooded its output: over 1 MiB at once"),
        ("exhausts_memory", "ran out of memory"),
        ("returns_nan", "returned a number that is not finite: nan, 1.0"),
        ("wrong_shape", "returned tuple of 3 numbers instead of (steering_deg, speed_mps)"),
    ],
)
def test_a_fault_takes_its_own_seat_alone(name, reason):
    (entrant,) = resolve_all(bad_entrant(name, at_step=2))
    with closing(load_policy(entrant, V5)) as policy:
        policy.begin(5, seed=0)
        assert not policy.act(np.array([5]), seen(1), 30).faults
        policy.begin(3, seed=0)
        actions = policy.act(np.array([3, 5]), seen(2), 1 if name == "hangs" else 30)
    assert actions.faults == {1: (reason, name == "hangs")}
    assert actions.commands[0].tolist() == [0, 1]


def test_code_needs_permission_even_where_forfeits_are_allowed(tmp_path):
    (tmp_path / "agent.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="--allow-code"):
        resolve_all(tmp_path / "agent.py", allow_code=False, unloadable="forfeit")
    with pytest.raises(InputError, match="--allow-code"):
        resolve_reward(str(tmp_path / "agent.py"), allow_code=False)
    assert not (tmp_path / "ran").exists()


def test_an_entrant_gets_its_options_seed_observation_and_files_but_no_secrets(
    tmp_path, monkeypatch
):
    for name in ("AWS_SECRET_ACCESS_KEY", "AWS_REGION", "S3_KMS_CMK_ARN", "APP_REGION"):
        monkeypatch.setenv(name, "hush")
    (tmp_path / "helper.py").write_text("OFFSET = int(open('offset.txt').read())")
    (tmp_path / "offset.txt").write_text("100")
    body = """import helper
print('{"value": [9.0, 9.0]}')
assert "hush" not in os.environ.values()
assert len(observation["state"]) == 27 and observation["camera"].shape == (120, 160, 3)
steering = observation["state"]["x"] + self.seed + helper.OFFSET
return steering, observation["camera"][0, 0, 0] * self.gain"""
    actions = act_together(resolve(write(tmp_path, body), gain=2), **seen(2))
    assert (actions.commands.tolist(), actions.faults) == ([[100, 14], [102, 14]], {})


def test_nothing_is_kept_from_one_heat_to_the_next(tmp_path):
    body = """with open("diary", "a") as diary:
    diary.write("x")
return os.path.getsize("diary"), random.random()"""
    entrant = resolve(write(tmp_path, body))
    first, second = (act_in_turn(entrant, **seen(2)) for _ in range(2))
    assert first[:, 0].tolist() == [1, 2]
    assert first.tolist() == second.tolist()


def test_waypoints_are_whole_at_each_step_though_they_are_sent_once(tmp_path):
    body = """points = observation["state"]["waypoints"]
answer = points[0][0], len(points)
if observation["state"]["x"] == 1:
    points.reverse()
    del points[0]
return answer"""
    answers = []
    with closing(load_policy(resolve(write(tmp_path, body)), V5)) as policy:
        policy.begin(0, seed=0)
        for x, count in enumerate((3, 3, 3, 4)):
            state = replace(states(1, x=x), waypoints=np.arange(2.0 * count).reshape(-1, 2))
            answers += policy.act(np.arange(1), seen(1) | {"state": state}, 60).commands.tolist()
    assert answers == [[0, 3], [0, 3], [0, 3], [0, 4]]


def test_the_children_of_a_batch_think_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("TOURNAMENT_UNCONFINED", "1")  # So that they can meet.
    body = """pathlib.Path(self.room, f"seat{self.seed}").touch()
while not pathlib.Path(self.room, f"seat{1 - self.seed}").exists():
    time.sleep(0.01)
return 0, 1"""
    assert not act_together(resolve(write(tmp_path, body), room=str(tmp_path)), **seen(2)).faults


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def make_policy(:", "SyntaxError.*line 1"),
        ("import sys; sys.exit(4)", "exited with status 4"),
        ("", "defines no make_policy"),
        (
            "import argparse; p = argparse.ArgumentParser(); p.add_argument('x'); p.parse_args()",
            "requires command-line arguments",
        ),
        (TEMPLATE.format(" " * 8 + "pass").replace('"camera"', '"camra"'), "Did you mean 'camera'"),
    ],
    ids=["syntax", "exit", "empty", "arguments", "sensor"],
)
def test_code_that_does_not_load_is_refused(tmp_path, source, message):
    (tmp_path / "agent.py").write_text(source)
    with pytest.raises(InputError, match=message):
        resolve(tmp_path / "agent.py")


@pytest.mark.slow
def test_nothing_outlives_a_killed_parent(tmp_path):
    path = write(
        tmp_path, 'subprocess.Popen(["sleep", "600"], start_new_session=True)\nreturn 0, 1'
    )
    program = f"""
from support.entrants import V5, load_policy, np, resolve, states
policy = load_policy(resolve({str(path)!r}), V5)
policy.begin(0, 0)
seen = dict(state=states(1), camera=np.zeros((1, 1)))
print(policy.act(np.arange(1), seen, 60).faults, flush=True)
input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT / "test", **pipes) as parent:
        assert parent.stdout.readline() == b"{}\n"
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert len(family) == 3
    _, left = psutil.wait_procs(family, timeout=10)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
