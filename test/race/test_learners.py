"""What a learner keeps and is told, and what follows when it fails."""

import contextlib
import itertools
import random
import re
from dataclasses import replace

import numpy as np
import pytest
from support.learners import IMPRESSIONABLE, learner
from support.needs import ROOT
from support.racing import order_of, pace_car, race

from tournament_worker.base.errors import InputError
from tournament_worker.learning.env import RaceEnv
from tournament_worker.policies.reward import resolve_reward
from tournament_worker.race.drivers import policy_seed
from tournament_worker.race.heat import Heat
from tournament_worker.race.heat_key import heat_key
from tournament_worker.race.heat_runner import HeatRunner
from tournament_worker.race.pairing import PairingRun, PastHeat, as_pairing

COUNTING = """
import random

steps = 0

class Policy:
    sensors = []

    def act(self, observation):
        global steps
        steps += 1
        return random.random(), steps / 100

def make_policy():
    return Policy()
"""

TOLD = """
class Policy:
    sensors, rewards, ends, result = [], 0.0, 0, 0.0

    def act(self, observation):
        return self.rewards + 1000 * self.ends, self.result

    def on_reward(self, reward, done):
        self.rewards, self.ends = self.rewards + reward, self.ends + done

    def on_result(self, result):
        (rival,) = result.pop("rivals")
        assert rival.pop("completion") > result.pop("completion")
        stopped = {"status": "dnf", "total_time_s": None, "lap_times_s": [], "incidents": 0}
        assert rival == {"position": 1, **stopped}
        self.result = result.pop("reward") / 1000
        assert result == {"heat": 1, "won": False, "position": 2, **stopped}

def make_policy():
    return Policy()
"""

COURSE = """
told = 0

def on_reward(reward, done):
    global told
    told += 1

def my_policy():
    return lambda frames: (told / 100, 0)
"""

FAILING = """
class Policy:
    sensors, heats = [], 0

    def reset(self, seed):
        self.heats += 1

    def act(self, observation):
        return self.heats, 0.5

    def {hook}(self, *told):
        assert self.heats < 2, "too much"

def make_policy():
    return Policy()
"""


def pairing(*entrants, heats=2, **rules):
    """The cars swap places from heat to heat."""
    rules = {"time_limit_s": 0.6, "contact": "none"} | rules
    orders = (order_of(*entrants[:: (-1) ** n], seed=n, **rules) for n in range(heats))
    return list(as_pairing("pairing", orders))


def raced(orders, past=()):
    with contextlib.closing(HeatRunner()) as runner:
        return list(runner.race_pairing(PairingRun(orders, past, alone=True)))


def commands(heat, name="Learner", trial=0):
    slot = [car.name for car in heat.record.cars].index(name)
    rows = heat.trials[trial].cars[1:, slot]
    return rows["steering_deg"], rows["throttle_mps"], rows["reward"]


def test_without_hooks_two_learners_each_keep_their_globals_and_generators(tmp_path):
    ada = learner(tmp_path, COUNTING, "Ada")
    orders = pairing(ada, ada.model_copy(update={"name": "Bo"}))
    heats = raced(orders)
    for slot, name in enumerate(("Ada", "Bo")):
        steering, speed, _ = np.concatenate([commands(heat, name) for heat in heats], axis=1)
        stream = random.Random(policy_seed(Heat(orders[0]).trial(0), slot))
        assert steering.tolist() == [round(stream.random(), 6) for _ in range(18)]
        assert speed.tolist() == [step / 100 for step in range(1, 19)]


@pytest.mark.slow
def test_it_is_told_the_reward_functions_rewards_each_trials_end_and_the_result(tmp_path):
    (tmp_path / "reward.py").write_text("def reward_function(params): return params['steps']")
    asset = resolve_reward(str(tmp_path / "reward.py"), allow_code=True)
    orders = pairing(learner(tmp_path, TOLD), pace_car(), laps=2, continuous=False)
    first, second = raced([order.model_copy(update={"reward_asset": asset}) for order in orders])
    assert first.record.warnings == ()
    steering, _, rewards = commands(first)
    assert rewards.tolist() == list(range(2, 11))
    assert steering.tolist() == [0, *itertools.accumulate(rewards[:-1])]
    assert commands(first, trial=1)[0][0] == 1000 + 54
    assert [column[0] for column in commands(second)[:2]] == [2000 + 108, 0.108]


def test_a_course_factory_is_told_through_the_functions_of_its_file(tmp_path):
    steering = np.concatenate([commands(h)[0] for h in raced(pairing(learner(tmp_path, COURSE)))])
    assert steering[1] != 0
    assert steering == pytest.approx(steering[1] * np.arange(18))


def test_the_learner_of_the_manual_speeds_up(tmp_path):
    source = re.search(r"```python\n(.*?)```", (ROOT / "docs/learners.md").read_text(), re.DOTALL)
    heats = raced(pairing(learner(tmp_path, source[1])))
    assert [commands(heat)[1][0] for heat in heats] == [0.5, 0.55]


@pytest.mark.parametrize("hook", ["on_reward", "on_result"])
def test_after_a_fault_it_starts_afresh(tmp_path, hook):
    heats = raced(pairing(learner(tmp_path, FAILING.format(hook=hook)), heats=3))
    assert [commands(heat)[0][0] for heat in heats] == [1, 2, 1]
    assert all(heat.record.repeatable for heat in heats)
    record, reason = heats[1].record, "raised AssertionError at Learner.py:12: too much"
    if hook == "on_reward":
        assert (record.cars[0].status, record.cars[0].reason) == ("forfeit", reason)
        assert record.warnings == ()
    else:
        lost = f"'Learner' loses what it had learned, since after its last step it {reason}"
        assert (record.cars[0].status, record.warnings) == ("dnf", (lost,))


def test_racing_the_earlier_heats_again_restores_it_or_else_the_record_says_so(tmp_path):
    orders = pairing(learner(tmp_path, IMPRESSIONABLE), pace_car(), heats=4)
    records = [heat.record for heat in raced(orders)]
    past = list(map(PastHeat.of, records))
    assert [heat.record for heat in raced(orders[1::2], past)] == records[1::2]
    (doubted,) = raced(orders[1:2], [past[0]._replace(digest="another")])
    assert not doubted.record.repeatable
    assert "came out otherwise" in doubted.record.not_repeatable_because[0]


def test_a_heat_gets_a_second_try_until_a_missed_deadline_has_stood():
    pupil = pace_car().model_copy(update={"learns": True})
    orders = pairing(pupil, heats=4)
    (calm,) = race(order_of(pace_car(), time_limit_s=0.1))
    late = replace(
        calm, record=calm.record.model_copy(update={"repeatable": False}), timed_out=True
    )

    def attempt(wanted, alone, *heats):
        run = PairingRun(wanted, list(map(PastHeat, orders)), alone)
        kept = [run.add(heat) for heat in heats]
        assert run.next_order() is None
        return [heat.record.not_repeatable_because for heat in kept if heat], len(run.unraced)

    assert attempt(orders, False, calm, late) == ([()], 3)
    assert attempt(orders[1:], True, calm, calm, late) == ([()], 2)
    follows = ("it follows a heat of its learner that is not repeatable",)
    assert attempt(orders[1:], True, calm, late, calm, late) == ([(), follows, follows], 0)


def test_a_heats_key_covers_its_past_and_which_learner_is_which_but_no_label():
    ada, bo, cy = (pace_car().model_copy(update={"name": n, "learns": True}) for n in "ABC")

    def key(*heats, name="pairing"):
        *_, last = as_pairing(name, (order_of(*cars, seed=seed) for seed, *cars in heats))
        return heat_key(last)

    usual = key((1, ada, bo), (2, ada, bo), (3, bo, ada))
    assert key((1, cy, ada), (2, cy, ada), (3, ada, cy), name="other") == usual
    others = {
        key((0, ada, bo), (2, ada, bo), (3, bo, ada)),
        key((1, ada, bo), (2, ada, bo), (3, ada, bo)),
        key((1, ada, pace_car()), (2, ada, bo), (3, bo, ada)),
        key((3, bo, ada)),
    }
    assert len({usual, *others}) == 5
    assert ada.version != pace_car().version


def test_an_order_without_a_learner_says_nothing_of_learning():
    text = order_of(pace_car()).model_dump_json()
    assert "learns" not in text
    assert "pairing" not in text


def test_an_environments_opponent_cannot_learn():
    with pytest.raises(InputError, match="learns only in a tournament"):
        RaceEnv(opponent={"model": "learner.py", "learns": True})
