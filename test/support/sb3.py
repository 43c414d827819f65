"""Models of the real Stable-Baselines3, and what they would do."""

import io
import json
import zipfile

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm

LIDAR = spaces.Box(0, 12, (64,), np.float32)
UNIT_BOX = spaces.Box(-1, 1, (2,), np.float32)
RANGES = np.random.default_rng(0).uniform(0.15, 3, (16, 64)).astype(np.float32)


class Spaces(gymnasium.Env):
    def __init__(self, observations=LIDAR, actions=UNIT_BOX):
        self.observation_space, self.action_space = observations, actions

    def reset(self, **_):
        self.observation_space.seed(0)
        return self.observation_space.sample(), {}

    def step(self, _):
        return self.observation_space.sample(), 0.0, False, False, {}


def model_of(algorithm=PPO, policy="MlpPolicy", env=None, gain=1.5, seed=0, sde=False, **settings):
    """Small and untrained, with weights large enough that its actions vary."""
    sizes = {"CnnPolicy": {"features_dim": 8}, "MultiInputPolicy": {"cnn_output_dim": 8}}
    usual = {"net_arch": [9, 7], "features_extractor_kwargs": sizes.get(policy, {})}
    own = {"use_sde": True} if sde else {}
    if issubclass(algorithm, OffPolicyAlgorithm):
        own["buffer_size"] = 8
    else:
        own |= {"n_steps": 8} | ({"batch_size": 8} if algorithm is PPO else {})
        usual["ortho_init"] = False
    model = algorithm(policy, env or Spaces(), policy_kwargs=usual | settings, seed=seed, **own)
    with torch.no_grad():
        for weight in model.policy.parameters():
            weight.normal_(std=gain / weight[0].numel() ** 0.5 if weight.ndim > 1 else 0.1)
    return model


def zip_of(model):
    model.save(content := io.BytesIO())
    return content.getvalue()


def repacked(content, **members):
    """With other members. `data` is a function of the old one's parsed JSON, or bytes."""
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        found = {name: old.read(name) for name in old.namelist()}
    if callable(members.get("data")):
        members["data"] = json.dumps(members["data"](json.loads(found["data"])))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        for name, member in (found | members).items():
            new.writestr(name, member)
    return packed.getvalue()


def predicted(model, observations):
    return model.predict(observations, deterministic=True)[0]


def as_commands(actions):
    """In the environments' default ranges."""
    return np.asarray(actions) * [30, 1] + [0, 1.5]
