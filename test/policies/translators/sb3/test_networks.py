"""A zip drives as the library's own `predict(deterministic=True)` does."""

import base64
import json
import os
import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import QRDQN, TQC, TRPO, RecurrentPPO
from stable_baselines3 import A2C, DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.torch_layers import FlattenExtractor
from support.entrants import UNIT_RANGES, act_in_turn, act_together, resolve, states
from support.sb3 import (
    LIDAR,
    RANGES,
    Spaces,
    as_commands,
    model_of,
    predicted,
    repacked,
    zip_of,
)
from torch import nn

from tournament_worker.base.errors import InputError
from tournament_worker.policies.translators.sb3.activations import ACTIVATIONS

LISTED = [{"steering_angle": index, "speed": 1} for index in range(5)]
FRAMES = np.random.default_rng(1).integers(0, 256, (4, 40, 48, 3), np.uint8)
NEAR = RANGES / 3 - 0.5


def entrant_of(model, folder, **options):
    model.save(folder / "agent.zip")
    return resolve(folder / "agent.zip", **options)


def assert_drives(entrant, expected, **seen):
    commands = act_together(entrant, **seen).commands
    assert np.ptp(expected, axis=0).max() > 0.01
    np.testing.assert_allclose(commands, expected, atol=3e-4)  # 1e-5 of the steering's range.
    assert commands.tobytes() == act_in_turn(entrant, **seen).tobytes()


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        (PPO, {}),
        (PPO, {"net_arch": []}),
        (PPO, {"net_arch": {"pi": [6] * 7, "vf": [3]}, "share_features_extractor": False}),
        (PPO, {"sde": True}),
        (PPO, {"sde": True, "squash_output": True}),
        (A2C, {}),
        pytest.param(TRPO, {}, marks=pytest.mark.filterwarnings("ignore:.*mini-batch")),
        (SAC, {}),
        (SAC, {"net_arch": {"pi": [], "qf": [4]}, "share_features_extractor": True}),
        (SAC, {"sde": True, "gain": 4}),
        (SAC, {"sde": True, "clip_mean": 0.5}),
        (SAC, {"sde": True, "clip_mean": 0}),
        (TQC, {}),
        (TD3, {"activation_fn": nn.Tanh}),
        (TD3, {"net_arch": []}),
        (DDPG, {}),
        *((SAC, {"activation_fn": getattr(nn, name)}) for name in ACTIVATIONS),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)[:60]),
)
def test_continuous_actions(tmp_path, algorithm, settings):
    model = model_of(algorithm, **settings)
    assert_drives(entrant_of(model, tmp_path), as_commands(predicted(model, NEAR)), lidar=NEAR)


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN])
def test_discrete_actions(tmp_path, algorithm):
    model = model_of(algorithm, env=Spaces(actions=spaces.Discrete(5)))
    with pytest.raises(InputError, match=r"options\.action_space, as a list of 5 items"):
        entrant_of(model, tmp_path)
    for wrong in (LISTED[:4], UNIT_RANGES):
        with pytest.raises(InputError, match="has 5 discrete actions"):
            entrant_of(model, tmp_path, action_space=wrong)
    entrant = entrant_of(model, tmp_path, action_space=LISTED)
    assert_drives(entrant, np.c_[predicted(model, NEAR), np.ones(16)], lidar=NEAR)


def test_a_discrete_branch_for_each_of_steering_and_speed(tmp_path):
    model = model_of(env=Spaces(actions=spaces.MultiDiscrete([5, 3])))
    branches = {"steering_angle": [0, 1, 2, 3, 4], "speed": [0, 1, 2]}
    entrant = entrant_of(model, tmp_path, action_space=branches)
    assert_drives(entrant, predicted(model, NEAR), lidar=NEAR)
    with pytest.raises(InputError, match="has 5 x 3 discrete actions"):
        entrant_of(model, tmp_path, action_space=branches, speed_first=True)


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [(PPO, {}), (PPO, {"sde": True, "squash_output": True}), (SAC, {}), (TD3, {})],
)
def test_the_bounds_of_the_actions_become_low_and_high(tmp_path, algorithm, settings):
    low, high = np.array([[-0.4189, -5, 0], [0.4189, 5, 3]], np.float32)
    model = model_of(algorithm, env=Spaces(actions=spaces.Box(low, high)), **settings)
    ranges = {"steering_angle": {"low": -0.4189, "high": 0.4189}, "speed": {"low": 0, "high": 3}}
    with pytest.raises(
        InputError, match=r"action_space, as the values at those .*options\.outputs"
    ):
        entrant_of(model, tmp_path)
    with pytest.raises(InputError, match=r"options\.outputs"):
        entrant_of(model, tmp_path, action_space=ranges)
    picks = {"steering_angle": 0, "speed": 2}
    entrant = entrant_of(model, tmp_path, action_space=ranges, outputs=picks)
    assert_drives(entrant, predicted(model, NEAR)[:, [0, 2]], lidar=NEAR)
    with pytest.raises(InputError, match="has continuous actions"):
        entrant_of(model, tmp_path, action_space=LISTED[:3])


@pytest.mark.parametrize(
    ("algorithm", "policy", "frames", "settings"),
    [
        (PPO, "CnnPolicy", FRAMES, {"share_features_extractor": False}),
        (A2C, "CnnPolicy", FRAMES.transpose(0, 3, 1, 2), {}),
        (PPO, "MlpPolicy", FRAMES, {}),
        (PPO, "MlpPolicy", FRAMES.astype(np.float32) / 255, {}),
        (SAC, "CnnPolicy", FRAMES, {"normalize_images": False, "gain": 0.4}),
        (SAC, "CnnPolicy", FRAMES, {"share_features_extractor": True}),
        (TD3, "CnnPolicy", FRAMES, {}),
    ],
    ids=lambda value: getattr(value, "__name__", str(getattr(value, "dtype", value))[:40]),
)
def test_pictures(tmp_path, algorithm, policy, frames, settings):
    space = spaces.Box(0, frames.max(), frames.shape[1:], frames.dtype.type)
    model = model_of(algorithm, policy, Spaces(space), **settings)
    entrant = entrant_of(
        model, tmp_path, sensors=["camera"], colour="rgb", action_space=UNIT_RANGES
    )
    commands = act_together(entrant, camera=FRAMES).commands
    np.testing.assert_allclose(commands, predicted(model, frames), atol=1e-5)
    assert np.ptp(commands, axis=0).max() > 1e-3


@pytest.mark.parametrize("algorithm", [PPO, SAC, TD3, DQN])
def test_several_observations_keep_the_order_of_their_space(tmp_path, algorithm):
    eye, numbers = spaces.Box(0, 255, (40, 48, 3), np.uint8), spaces.Box(-9, 9, (2,))
    seen = spaces.Dict([("scan", LIDAR), ("eye", eye), ("own", numbers)])
    actions = spaces.Discrete(5) if algorithm is DQN else Spaces().action_space
    model = model_of(algorithm, "MultiInputPolicy", Spaces(seen, actions), seed=1)
    own = NEAR[4:8, :2] * 9
    expected = predicted(model, {"scan": NEAR[:4], "eye": FRAMES, "own": own})
    entrant = entrant_of(
        model,
        tmp_path,
        sensors=["lidar", "camera", ["speed", "heading"]],
        colour="rgb",
        action_space=LISTED if algorithm is DQN else UNIT_RANGES,
    )
    state = states(4, speed=own[:, 0], heading=own[:, 1])
    expected = np.c_[expected, np.ones(4)] if algorithm is DQN else expected
    assert_drives(entrant, expected, lidar=NEAR[:4], camera=FRAMES, state=state)


def test_the_first_versions_shared_their_first_layers(tmp_path):
    model = model_of()
    state = {
        key.replace("policy_net.0", "shared_net.0").replace("policy_net.2", "policy_net.0"): tensor
        for key, tensor in model.policy.state_dict().items()
    }
    torch.save(state, tmp_path / "weights")

    def as_gym_saved_it(data):
        for key in ("observation_space", "action_space"):
            data[key] |= {
                "shape": data[key].pop("_shape"),
                ":type:": "<class 'gym.spaces.box.Box'>",
            }
        return data

    members = {"policy.pth": (tmp_path / "weights").read_bytes(), "data": as_gym_saved_it}
    (tmp_path / "old.zip").write_bytes(repacked(zip_of(model), **members))
    assert_drives(resolve(tmp_path / "old.zip"), as_commands(predicted(model, NEAR)), lidar=NEAR)


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations


class ReLU(nn.ReLU):
    pass


class Own(PPO.policy_aliases["MlpPolicy"]):
    pass


def with_a_further_layer():
    model = model_of()
    model.policy.mlp_extractor.policy_net.append(nn.LayerNorm(7))
    return model


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (partial(model_of, features_extractor_class=Doubling), "custom features.*Doubling.*ONNX"),
        (partial(model_of, activation_fn=ReLU), r"activation \S*test_networks\.ReLU.*ONNX"),
        (partial(model_of, activation_fn=nn.PReLU), "activation .*PReLU"),
        (partial(model_of, activation_fn=partial(nn.LeakyReLU, 0.3)), "activation .*partial"),
        (partial(model_of, policy=Own), r"a policy from \S*test_networks.*ONNX"),
        (partial(model_of, RecurrentPPO, "MlpLstmPolicy"), "recurrent.*Python entrant"),
        (lambda: model_of(QRDQN, env=Spaces(actions=spaces.Discrete(2))), "qrdqn"),
        (lambda: model_of(env=Spaces(spaces.Discrete(2))), "of the kind Discrete"),
        (lambda: model_of(env=Spaces(actions=spaces.MultiBinary(2))), "of the kind MultiBinary"),
        (lambda: model_of(env=Spaces(spaces.Box(-1, 1, (30,)))), r"give options\.sensors"),
        (with_a_further_layer, r"not a network that .* builds: .*policy_net\.4"),
    ],
)
def test_what_cannot_be_rebuilt_is_refused_by_name(tmp_path, make, words):
    with pytest.raises(InputError, match=words):
        entrant_of(make(), tmp_path)


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.slow
def test_nothing_is_unpickled_and_the_library_is_not_needed(tmp_path):
    trap = Trap(tmp_path / "sprung")
    blob = {":serialized:": base64.b64encode(pickle.dumps(trap)).decode()}

    def trapped(data):
        data |= {"_last_obs": {}, "_last_original_obs": {}}
        return {key: one | blob if isinstance(one, dict) else one for key, one in data.items()}

    content = repacked(zip_of(model_of(SAC)), data=trapped)
    (tmp_path / "a.zip").write_bytes(content)
    program = f"""import sys
sys.modules.update(stable_baselines3=None, gymnasium=None, cloudpickle=None)
from tournament_worker.policies.resolve import EntrantSpec, resolve_entrants
print(resolve_entrants([EntrantSpec(model="a.zip")], {json.dumps(str(tmp_path))}, allow_code=False))
"""
    assert "kind='sb3'" in subprocess.check_output([sys.executable, "-c", program], text=True)
    torch.save({"action_net.weight": trap}, tmp_path / "weights")
    weights = {"policy.pth": (tmp_path / "weights").read_bytes()}
    (tmp_path / "b.zip").write_bytes(repacked(content, **weights))
    with pytest.raises(InputError, match=r"policy\.pth` is damaged, or holds more than tensors"):
        resolve(tmp_path / "b.zip")
    assert not (tmp_path / "sprung").exists()
