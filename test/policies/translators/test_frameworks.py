"""Torch, ONNX, ML-Agents, course and RLlib entrants against the frameworks that made them."""

import json
import os
import pickle
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from support.car import V5
from support.entrants import (
    RECORDED,
    TORCH_METADATA,
    UNIT,
    UNIT_RANGES,
    act_in_turn,
    act_together,
    as_rgb,
    resolve,
    resolve_all,
    rows_of,
    states,
    write_torch_entrant,
)
from torch import nn

from tournament_worker.base.errors import InputError
from tournament_worker.policies.kinds import load_policy

FRAMES = (
    np.random.default_rng(0).integers(0, 256, (6, 15, 20, 3), np.uint8).repeat(8, 1).repeat(8, 2)
)
GREY = np.stack([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in FRAMES])
UNITY = np.load(RECORDED / "mlagents.npz")
UNITY_SEEN = {
    "camera": UNITY["small"].repeat(8, 1).repeat(8, 2),
    "lidar": UNITY["ranges"],
    "state": states(8, speed=UNITY["speeds"][:, 0]),
}
VECTOR = ["lidar", "speed"]
BRANCHES = {"steering_angle": [0] * 5, "speed": [1] * 3}


def test_a_torch_entrant_acts_as_its_module_does(tmp_path):
    module = write_torch_entrant(tmp_path)["a.pt"]
    expected = module(torch.tensor(GREY[:, None] / 255, dtype=torch.float32)).detach().numpy()
    entrant = resolve(tmp_path)
    assert (entrant.kind, entrant.speed_scale, entrant.trained_on) == ("torch", 1, "v5")
    np.testing.assert_allclose(act_together(entrant, camera=FRAMES).commands, expected, atol=1e-6)


def test_a_translated_model_needs_neither_torch_nor_onnx_again(tmp_path):
    write_torch_entrant(tmp_path)
    entrant = resolve(tmp_path)
    program = f"""
import sys
from support.entrants import V5, load_policy, resolve
entrant = resolve({str(tmp_path)!r})
load_policy(entrant, V5)
print(entrant.asset, sorted({{"torch", "onnx", "boto3", "tensorboard"}} & set(sys.modules)))"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=RECORDED.parents[1], capture_output=True, check=True
    )
    assert done.stdout.decode().strip() == f"{entrant.asset} []"


def test_weights_of_another_network_are_refused(tmp_path):
    write_torch_entrant(tmp_path)
    layers = [{"type": "flatten"}, {"type": "dense", "units": 2}]
    (tmp_path / "model_metadata.json").write_text(json.dumps(TORCH_METADATA | {"layers": layers}))
    with pytest.raises(InputError, match=r"1.weight has the shape .* needs \(2, 19200\)"):
        resolve(tmp_path)


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_pickles_execute_nothing(tmp_path):
    payload = MakesAFolder(tmp_path / "ran")
    torch.save({"model": payload}, tmp_path / "checkpoint-x.pkl")
    (tmp_path / "algorithm_state.pkl").write_bytes(pickle.dumps({"ray.rllib": payload}))
    for name, message in (("checkpoint-x", "more than a state dict"), ("algorithm_state", "mkdir")):
        with pytest.raises(InputError, match=message):
            resolve(tmp_path / f"{name}.pkl")
    assert not payload.path.exists()


class ChannelsLast(nn.Sequential):
    def forward(self, frames):
        return super().forward(frames.permute(0, 3, 1, 2) / 255)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("batch_axis", [{}, {"frames": {0: "batch"}}])
def test_an_onnx_entrant_acts_as_the_module_it_was_exported_from(tmp_path, batch_axis):
    torch.manual_seed(0)
    module = ChannelsLast(nn.Conv2d(1, 2, 8, 8), nn.ReLU(), nn.Flatten(), nn.Linear(600, 2))
    frames = torch.tensor(GREY[..., None], dtype=torch.float32)
    torch.onnx.export(
        module,
        frames[:1],
        tmp_path / "model.onnx",
        input_names=["frames"],
        dynamic_axes=batch_axis,
        dynamo=False,
    )
    (tmp_path / "model_metadata.json").write_text(json.dumps({"action_space": UNIT_RANGES}))
    commands = act_together(resolve(tmp_path), camera=GREY[..., None]).commands
    np.testing.assert_allclose(commands, module(frames).detach().numpy(), atol=1e-5)


def test_a_recurrent_unity_model_carries_each_seats_memory_through_a_trial():
    entrant = resolve(
        RECORDED / "unity_recurrent",
        sensors=["camera", VECTOR],
        action_space=UNIT_RANGES,
        colour="rgb",
    )
    assert (entrant.kind, entrant.sensors) == ("mlagents", ("camera", "lidar", "state"))
    expected = UNITY["unity_recurrent"]
    np.testing.assert_allclose(act_in_turn(entrant, **UNITY_SEEN), expected, atol=1e-4)
    policy = load_policy(entrant, V5)
    policy.act(np.array([4, 2]), rows_of(UNITY_SEEN, [0, 3]), 60)
    policy.begin(2, seed=0)
    actions = policy.act(np.array([2, 4]), rows_of(UNITY_SEEN, [0, 1]), 60)
    np.testing.assert_allclose(actions.commands, expected[:2], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "steering"), [("unity_branches", [0, 1, 2, 3, 4]), ("unity_hybrid", UNIT)]
)
def test_discrete_unity_models(name, steering):
    space = {"steering_angle": steering, "speed": [0, 1, 2]}
    entrant = resolve(RECORDED / name / "Racer.onnx", sensors=[VECTOR], action_space=space)
    np.testing.assert_allclose(act_together(entrant, **UNITY_SEEN).commands, UNITY[name], atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"its inputs are \{'obs_0': \(65,\)\}"),
        ({"sensors": ["lidar"], "action_space": BRANCHES}, "does not fit"),
        ({"sensors": ["lidr"], "action_space": BRANCHES}, "Did you mean 'lidar'"),
        ({"sensors": [VECTOR], "action_space": UNIT_RANGES}, "has no deterministic_continuous"),
        ({"sensors": [VECTOR], "action_space": {"steering_angle": [0], "speed": [1]}}, r"\[5, 3\]"),
    ],
)
def test_wrong_wiring_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        resolve(RECORDED / "unity_branches", **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ars_tanh", {"fcnet_hiddens": [8, 4]}),
        ("ars_linear", {"fcnet_hiddens": [], "framework": "torch"}),
        ("ars_discrete", {"fcnet_hiddens": [6], "fcnet_activation": "relu"}),
    ],
)
def test_ars_checkpoints_act_as_rllib_does_with_its_filter_frozen(name, options):
    recorded = np.load(RECORDED / "rllib.npz")
    space = [{"steering_angle": 0, "speed": 1}] * 3 if "discrete" in name else UNIT_RANGES
    entrant = resolve(RECORDED / name, sensors=["lidar"], action_space=space, **options)
    actions = act_together(entrant, lidar=recorded["ranges"])
    assert len(np.unique(recorded[name])) > 1
    if "discrete" in name:
        assert actions.choices.tolist() == recorded[name].tolist()
    else:
        np.testing.assert_allclose(actions.commands, recorded[name].clip(-1, 1), atol=1e-5)
    with pytest.raises(InputError, match="fcnet_hiddens"):
        resolve(RECORDED / name, sensors=["lidar"], action_space=space)


class CourseNetwork(nn.Module):
    def __init__(self):
        super().__init__()
        channels = [4, 16, 32, 64, 128, 256]
        for number in range(1, 6):
            setattr(self, f"conv{number}", nn.Conv2d(channels[number - 1], channels[number], 4, 2))
        self.hidden, self.actor_linear = nn.Linear(256, 100), nn.Linear(100, 2)
        self.critic_linear = nn.Linear(100, 1)
        self.actor_logstd = nn.Parameter(torch.zeros(1, 2))
        for name, parameter in self.named_parameters():
            if name.endswith("weight"):
                nn.init.kaiming_normal_(parameter)

    def forward(self, frames):
        value = frames / 255
        for number in range(1, 6):
            value = getattr(self, f"conv{number}")(value).relu()
        return self.actor_linear(self.hidden(value.flatten(1)).relu())


def course_commands(outputs):
    speed, commands = 0, []
    for steering, pedal in np.clip(outputs, -1, 1):
        speed = np.clip(speed + pedal * 3 / 15, 0, 2)
        commands.append((-30 * steering, speed))
    return commands


TOPDOWN = GREY[:, :96, :96]
STACKS = TOPDOWN[np.maximum(np.arange(6)[:, None] + np.arange(-3, 1), 0)]


def test_a_course_checkpoint_acts_as_its_network_does(tmp_path):
    torch.manual_seed(0)
    network, stacks = CourseNetwork(), torch.tensor(STACKS, dtype=torch.float32)
    network.actor_linear.bias.data += 0.3 - network(stacks).mean(0)
    optimizer = torch.optim.Adam(network.parameters())
    saved = {"model": network.state_dict(), "optimizer": optimizer.state_dict()}
    torch.save(saved, tmp_path / "checkpoint-final.pkl")
    commands = act_in_turn(resolve(tmp_path, checkpoint="final"), topdown=as_rgb(TOPDOWN))
    np.testing.assert_allclose(
        commands, course_commands(network(stacks).detach().numpy()), atol=1e-3
    )
    assert commands[-1, 1] > 0


def test_every_course_factory_becomes_an_entrant(tmp_path):
    (tmp_path / "hand_in.py").write_text("""
def my_policy_oldest(num_envs):
    return lambda frames: [[frames[0, 0, 0, 0] / 255, num_envs / 2]]

def my_policy_broken(num_envs=1):
    raise KeyError("weights")
""")
    broken, oldest = resolve_all(tmp_path / "hand_in.py", unloadable="forfeit")
    assert (broken.name, oldest.name) == ("hand_in my_policy_broken", "hand_in my_policy_oldest")
    assert "raised KeyError at hand_in.py:6" in broken.unloadable
    expected = course_commands([(stack[0, 0, 0] / 255, 0.5) for stack in STACKS])
    np.testing.assert_allclose(act_in_turn(oldest, topdown=as_rgb(TOPDOWN)), expected)
