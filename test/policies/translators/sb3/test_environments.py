"""A zip takes the actions in a race that it takes in the environment that it learned in."""

import json
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import FlattenObservation, FrameStackObservation
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from support.car import V5
from support.entrants import SEEN, act_together, as_rgb, resolve
from support.networks import command
from support.sb3 import Spaces, model_of, predicted

import tournament_worker.learning  # noqa: F401
from tournament_worker.base.errors import InputError
from tournament_worker.policies.default_actions import DEFAULT_ACTIONS
from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.network.description import read_description

RANGES = {"steering_angle": {"low": -20, "high": 25}, "speed": {"low": 1, "high": 2}}
LISTED = [{"steering_angle": angle, "speed": 0.6} for angle in (30, 15, 0, -15, -30)]
CAMERA, FIRST = "FRONT_FACING_CAMERA", np.arange(1)


def environment(wrapper=lambda env: env, **arguments):
    env = gymnasium.make("tournament_worker/Race-v0", track="kidney", **arguments)
    return DummyVecEnv([lambda: wrapper(env)])


def assert_same_actions(model, envs, entrant, vehicle=V5):
    practice = envs.unwrapped.envs[0].unwrapped._practice
    with closing(load_policy(entrant, vehicle)) as policy, closing(envs):
        for trial in range(2):
            envs.seed(trial)
            observation = envs.reset()
            policy.begin(0, trial)
            for _ in range(6):
                seen = {
                    one: practice.batch.observe(one, 0 * FIRST, FIRST) for one in entrant.sensors
                }
                action = predicted(model, observation)
                expected = practice.actions.decode(action, 1).commands
                np.testing.assert_allclose(
                    policy.act(FIRST, seen, 60).commands, expected, atol=3e-4
                )
                observation = envs.step(action)[0]


def feeds_of(entrant):
    return read_description(entrant.asset).feeds.values()


def described(*sensors, actions=RANGES, **keys):
    return {"model_metadata": {"sensor": list(sensors), "action_space": actions, **keys}}


def in_gymnasium(steps):
    return {"wrapper": lambda env: FrameStackObservation(env, steps)}


@pytest.mark.parametrize(
    ("algorithm", "policy", "arguments", "stack"),
    [
        (PPO, "MlpPolicy", {}, 1),
        (SAC, "MlpPolicy", {}, 3),
        (PPO, "MlpPolicy", in_gymnasium(3), 1),
        (PPO, "MlpPolicy", {"sensors": "lidar"}, 2),
        (PPO, "CnnPolicy", {"sensors": "camera"}, 1),
        (PPO, "CnnPolicy", {"sensors": "topdown"}, 4),
        (PPO, "MlpPolicy", {"sensors": "stereo"}, 1),
        (PPO, "MlpPolicy", {"sensors": "topdown", **in_gymnasium(2)}, 1),
        (PPO, "MultiInputPolicy", {"sensors": ["state", "topdown", "lidar"]}, 2),
        (PPO, "CnnPolicy", described(CAMERA), 4),
        (PPO, "MlpPolicy", described(CAMERA) | in_gymnasium(3), 1),
        (PPO, "CnnPolicy", described(CAMERA, colour="rgb"), 1),
        (PPO, "MultiInputPolicy", described(CAMERA, "LIDAR"), 3),
        (
            PPO,
            "MlpPolicy",
            described("STEREO_CAMERAS", "LIDAR") | {"wrapper": FlattenObservation},
            1,
        ),
        (SAC, "MlpPolicy", described("SCAN", training_algorithm="sac"), 1),
        (PPO, "MlpPolicy", described("LIDAR", lidar_reach_m=3), 1),
        (DQN, "MlpPolicy", described("STATE", actions=LISTED), 1),
        (DQN, "MlpPolicy", described("LIDAR", actions=LISTED) | {"sensors": "lidar"}, 1),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)[:50]),
)
def test_it_needs_no_options(tmp_path, algorithm, policy, arguments, stack):
    envs = environment(**arguments)
    envs = VecFrameStack(envs, stack) if stack > 1 else envs
    is_raw = policy == "MlpPolicy" and envs.observation_space.high.max() == 255
    model = model_of(algorithm, policy, envs, gain=0.1 if is_raw else 1)
    model.save(tmp_path / "agent.zip")
    if "model_metadata" in arguments:
        (tmp_path / "model_metadata.json").write_text(json.dumps(arguments["model_metadata"]))
    assert_same_actions(model, envs, resolve(tmp_path / "agent.zip"))


def test_a_lidar_that_only_one_car_has_chooses_that_car(tmp_path):
    envs = environment(sensors="lidar", race={"car": "f1tenth"})
    (model := model_of(env=envs, gain=0.5)).save(tmp_path / "agent.zip")
    entrant = resolve(tmp_path)
    assert entrant.trained_on == "f1tenth"
    vehicle = envs.envs[0].unwrapped._practice.config.order.vehicle
    assert_same_actions(model, envs, entrant, vehicle)


def test_three_channels_beside_metadata_need_colour(tmp_path):
    envs = VecFrameStack(environment(**described(CAMERA)), 3)
    (model := model_of(PPO, "CnnPolicy", envs)).save(tmp_path / "agent.zip")
    (tmp_path / "model_metadata.json").write_text(json.dumps(described(CAMERA)["model_metadata"]))
    with pytest.raises(InputError, match="Set colour to rgb or grey"):
        resolve(tmp_path)
    assert_same_actions(model, envs, resolve(tmp_path, colour="grey"))


def test_two_stacked_frames_are_not_taken_for_stereo(tmp_path):
    envs = environment(sensors="camera", **in_gymnasium(2))
    (model := model_of(env=envs, gain=0.1)).save(tmp_path / "agent.zip")
    with pytest.raises(InputError, match=r"Set options\.sensors to \[stereo\] or \[camera\]"):
        resolve(tmp_path)
    entrant = resolve(tmp_path, sensors=["camera"], action_space=DEFAULT_ACTIONS)
    assert_same_actions(model, envs, entrant)


def test_stack_start_overrules_the_wrappers_default(tmp_path):
    envs = environment(lambda env: FrameStackObservation(env, 3, padding_type="zero"))
    (model := model_of(env=envs)).save(tmp_path / "agent.zip")
    assert_same_actions(model, envs, resolve(tmp_path, stack_start="zeros"))


@pytest.mark.parametrize(
    ("sensors", "way"),
    [
        (["STEREO_CAMERAS", "LIDAR"], "agent_params.json"),
        (["STEREO_CAMERAS", "LIDAR"], {"action_space": RANGES}),
        ([CAMERA, "LIDAR"], {"action_space": RANGES, "sensors": ["camera", "lidar"]}),
        ([CAMERA, "LIDAR"], "model_metadata.json"),
        ([CAMERA, "LIDAR"], "flattened"),
        ([CAMERA], "agent_params.json"),
    ],
)
def test_the_deepracer_packages_observations(tmp_path, sensors, way):
    known = {
        "LIDAR": spaces.Box(0.15, np.inf, (64,), np.float32),
        "STEREO_CAMERAS": spaces.Box(0, 255, (2, 120, 160), np.uint8),
        CAMERA: spaces.Box(0, 255, (3, 120, 160), np.uint8),
    }
    colours = as_rgb(SEEN["camera"][..., 0]) // np.uint8([1, 2, 3])
    served = {
        "LIDAR": SEEN["lidar"].clip(0.15, 2),
        "STEREO_CAMERAS": SEEN["stereo"][..., 0],
        CAMERA: colours.transpose(0, 3, 1, 2),
    }
    seen = {name: served[name] for name in sensors}
    actions = spaces.Box(-1, 1, (2,), np.float64)
    env = Spaces(spaces.Dict({name: known[name] for name in sensors}), actions)
    if way == "flattened":
        model = model_of(env=FlattenObservation(env), gain=0.1)
        seen = np.hstack([rows.reshape(len(rows), -1) for rows in seen.values()])
    else:
        model = model_of(PPO, "MultiInputPolicy", env)
    model.save(tmp_path / "agent.zip")
    with pytest.raises(InputError, match=r"agent settings beside it, as agent_params\.json"):
        resolve(tmp_path)
    if isinstance(way, str):  # As in the package's own examples, there is no version.
        file = tmp_path / way.replace("flattened", "model_metadata.json")
        file.write_text(json.dumps(described(*sensors)["model_metadata"]))
    entrant = resolve(tmp_path, **({} if isinstance(way, str) else way))
    expected = predicted(model, seen) * [22.5, 0.5] + [2.5, 1.5]
    commands = act_together(entrant, **SEEN | {"camera": colours}).commands
    np.testing.assert_allclose(commands, expected, atol=3e-4)
    assert (entrant.trained_on, entrant.edition) == ("v6", "modern")
    if "LIDAR" in sensors:
        assert [f.reach_m for f in feeds_of(entrant) if f.kind == "lidar"] == [2]


def test_a_packages_picture_that_a_wrapper_changed_is_described_in_options(tmp_path):
    env = Spaces(spaces.Dict({CAMERA: spaces.Box(0, 255, (1, 60, 80), np.uint8)}))
    model_of(PPO, "MultiInputPolicy", env).save(tmp_path / "agent.zip")
    [feed] = feeds_of(resolve(tmp_path, sensors=["camera"], action_space=RANGES))
    assert feed.shape == (1, 60, 80)


@pytest.mark.slow
def test_only_a_lidar_that_reaches_1_m_goes_on_the_car(tmp_path, capsys):
    sensors = {
        "LIDAR": spaces.Box(0.15, np.inf, (64,), np.float32),
        "STEREO_CAMERAS": spaces.Box(0, 255, (2, 120, 160), np.uint8),
    }
    env = Spaces(spaces.Dict(sensors), spaces.Discrete(5))
    (folder := tmp_path / "ada").mkdir()
    model_of(DQN, "MultiInputPolicy", env).save(folder / "agent.zip")
    export = ("export", folder, "--out", tmp_path / "car.tar.gz")
    (folder / "agent_params.json").write_text("{}")
    command(*export, status=2)
    assert "a lidar_reach_m of 2, not 1" in capsys.readouterr().err
    (folder / "agent_params.json").write_text('{"lidar_reach_m": 1}')
    command(*export)
    assert resolve(tmp_path / "car.tar.gz").trained_on == "v6"


@pytest.mark.parametrize(("algorithm", "sensor"), [(PPO, "state"), (SAC, "state"), (SAC, "lidar")])
def test_training_with_vec_normalize_shows_in_the_zip(tmp_path, algorithm, sensor):
    def trained(envs, name):
        model = model_of(algorithm, env=envs).learn(8)
        model.save(tmp_path / name)
        return model

    trained(VecNormalize(environment(sensors=sensor)), "normalised.zip")
    with pytest.raises(InputError, match="was trained with VecNormalize"):
        resolve(tmp_path / "normalised.zip")
    envs = environment(sensors=sensor)
    assert_same_actions(trained(envs, "plain.zip"), envs, resolve(tmp_path / "plain.zip"))
    envs = environment(sensors=sensor)
    model = trained(VecNormalize(envs, norm_obs=False), "rewards.zip")
    assert_same_actions(model, envs, resolve(tmp_path / "rewards.zip", norm_obs=False))
