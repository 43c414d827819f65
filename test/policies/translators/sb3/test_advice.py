"""What the manual advises for a refused zip leads to a race, with the library's own actions."""

import re

import numpy as np
import pytest
import torch
import yaml
from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from support.entrants import act_in_turn, act_together, resolve
from support.needs import ROOT
from support.sb3 import RANGES, Spaces, as_commands, model_of, predicted

from tournament_worker.policies.default_actions import DEFAULT_ACTIONS
from tournament_worker.policies.translators.sb3.activations import ACTIVATIONS

PAGE = (ROOT / "docs/stable-baselines3.md").read_text()
EXPORTER, ENTRANT = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
LISTED = [{"steering_angle": index, "speed": 1} for index in range(5)]
NEAR = RANGES / 3 - 0.5
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning"
)


def export(*arguments):
    exec(EXPORTER, names := {})
    names["export"](*arguments)


def test_the_page_lists_the_activations_and_the_default_actions():
    listed = re.search(r"`torch\.nn` work: (.*?)\n\n", PAGE, re.DOTALL)[1]
    assert set(re.findall(r"`(\w+)`", listed)) == set(ACTIVATIONS)
    [entry] = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])
    assert entry["options"]["action_space"] == DEFAULT_ACTIONS


@pytest.mark.parametrize("algorithm", [PPO, SAC])
def test_an_export_holds_its_own_activation_and_the_statistics(tmp_path, algorithm):
    envs = VecNormalize(DummyVecEnv([lambda: Spaces(actions=spaces.Box(-2, 2, (2,)))]))
    model = model_of(algorithm, env=envs, activation_fn=torch.nn.PReLU).learn(8)
    export(model, tmp_path / "a.onnx", envs)
    entrant = resolve(tmp_path, sensors=["lidar"], action_space=DEFAULT_ACTIONS)
    expected = as_commands(predicted(model, envs.normalize_obs(RANGES * 4)) / 2)
    np.testing.assert_allclose(
        act_together(entrant, lidar=RANGES * 4).commands, expected, atol=3e-4
    )


class AsItsOwnManualShows(torch.nn.Module):
    """PPO's gives the actions, the values and the log probability."""

    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, observation):
        return self.policy(observation, deterministic=True)


@pytest.mark.parametrize(
    ("algorithm", "actions", "described", "kind"),
    [
        (PPO, Spaces().action_space, DEFAULT_ACTIONS, torch.float64),
        (PPO, spaces.Discrete(5), LISTED, torch.float32),
        (DQN, spaces.Discrete(5), LISTED, torch.float64),
        (PPO, spaces.MultiDiscrete([2, 2]), {"steering_angle": [0, 1], "speed": [1, 2]}, None),
    ],
    ids=["box", "discrete", "dqn", "branches"],
)
def test_the_librarys_own_export_races_as_its_zip(tmp_path, algorithm, actions, described, kind):
    (model := model_of(algorithm, env=Spaces(actions=actions))).save(tmp_path / "a.zip")
    example = (torch.zeros(1, 64, dtype=kind),)
    torch.onnx.export(AsItsOwnManualShows(model.policy), example, tmp_path / "a.onnx", dynamo=False)
    options = {"sensors": ["lidar"], "action_space": described}
    entrants = resolve(tmp_path, **options), resolve(tmp_path, "a.zip", **options)
    assert [entrant.kind for entrant in entrants] == ["onnx", "sb3"]
    exported, zipped = (act_together(entrant, lidar=NEAR).commands for entrant in entrants)
    assert np.array_equal(exported, zipped)
    assert np.ptp(zipped, axis=0).max() > 0


@pytest.mark.slow
def test_a_recurrent_policy_races_as_code(tmp_path):
    model, memory, expected = model_of(RecurrentPPO, "MlpLstmPolicy", lstm_hidden_size=4), None, []
    model.save(tmp_path / "agent.zip")
    (tmp_path / "agent.py").write_text(ENTRANT)
    for ranges in RANGES:
        action, memory = model.predict(ranges, memory, deterministic=True)
        expected.append(action)
    commands = act_in_turn(resolve(tmp_path), lidar=RANGES)
    np.testing.assert_allclose(commands, as_commands(expected), atol=3e-4)
