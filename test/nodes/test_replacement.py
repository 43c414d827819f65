"""A node that is started again must not carry on with the heat in which it died."""

import pytest
from support.command import preparing, tournament
from support.runs import digests, write_tournament

pytestmark = pytest.mark.slow

COUNTING_ENTRANT = """
class Policy:
    sensors, calls = ["state"], 0

    def act(self, observation):
        self.calls += 1
        return self.calls / 10, 1.0

def make_policy():
    return Policy()
"""

DIE_ONCE_THEN_KEEP_QUIET = """
import os, pathlib, time
from tournament_worker.nodes import base, conversions

def dying(stamp, rate_hz, tick_of=conversions.tick_of):
    if tick_of(stamp, rate_hz) == 10:
        died.touch()
        os.kill(os.getpid(), 9)
    return tick_of(stamp, rate_hz)

def late(self, beat=base._Heartbeat._beat):
    time.sleep(5)
    beat(self)

died = pathlib.Path({mark!r})
if died.exists():
    base._Heartbeat._beat = late
else:
    conversions.tick_of = dying
"""


@pytest.mark.parametrize("node", ["policy", "simulator"])
def test_even_if_it_could_finish_before_its_first_heartbeat_is_heard(tmp_path, node):
    (tmp_path / "counting.py").write_text(COUNTING_ENTRANT)
    entrants, race = [{"model": "counting.py"}], {"time_limit_s": 2}
    file = write_tournament(tmp_path, entrants=entrants, format="time_trial", race=race)
    code = DIE_ONCE_THEN_KEEP_QUIET.format(mark=str(tmp_path / "died"))
    environment = preparing(tmp_path, f"tournament_worker.nodes.{node}", code)
    tournament("run", file, "--allow-code", "--out", tmp_path / "calm", "--engine", "local")
    done = tournament("run", file, "--allow-code", "--out", tmp_path / "out", env=environment)
    assert digests(tmp_path / "out") == digests(tmp_path / "calm")
    assert f"the {node} node died" in done.stderr
