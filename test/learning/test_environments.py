"""The three environments, against their libraries' own checks and against real heats."""

import contextlib
import json

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.wrappers import FrameStackObservation, RepeatAction
from pettingzoo.test import parallel_api_test, parallel_seed_test

from tournament_worker.base.errors import InputError
from tournament_worker.learning import ENV_ID
from tournament_worker.policies.reward import RewardError

DISCRETE = {
    "version": 5,
    "sensor": ["STEREO_CAMERAS", "SECTOR_LIDAR"],
    "action_space": [{"steering_angle": angle, "speed": 1.0} for angle in (-15, 0, 15)],
}
STRAIGHT = np.zeros(2, np.float32)


@pytest.fixture
def make():
    with contextlib.ExitStack() as stack:
        yield lambda **arguments: stack.enter_context(gymnasium.make(ENV_ID, **arguments))


def parallel_env(**arguments):
    return pettingzoo.make("parallel", ENV_ID, **arguments)


def run(env, action=STRAIGHT, steps=1000, **reset):
    """Each step's reward, terminated, truncated and info, to the end of the episode."""
    env.reset(**{"seed": 1} | reset)
    results = []
    while len(results) < steps and not (results and any(results[-1][1:3])):
        results.append(env.step(action)[1:])
    return results


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {
            "sensors": ["camera", "stereo", "lidar", "topdown", "state"],
            "opponent": "builtin:random",
        },
        {"model_metadata": DISCRETE, "race": {"obstacles": 2, "bots": 1}},
    ],
)
def test_gymnasium_accepts_it(make, arguments):
    check_env(make(**arguments).unwrapped)


@pytest.mark.filterwarnings("error")
def test_pettingzoo_accepts_it():
    race = {"time_limit_s": 8, "max_resets": 1}
    with contextlib.closing(
        parallel_env(learners=3, opponent="builtin:centerline", race=race)
    ) as env:
        parallel_api_test(env, num_cycles=200)
    parallel_seed_test(lambda: parallel_env(sensors=["lidar", "state"], race=race))


def test_learners_leave_one_by_one():
    env = parallel_env(opponent="builtin:centerline", slot=1, race={"max_resets": 0})
    assert list(env.reset(seed=0)[0]) == ["racecar_1", "racecar_2"]
    while len(env.agents) == 2:
        _, rewards, ended, _, infos = env.step({"racecar_1": [1, 0], "racecar_2": [0, -1]})
    assert ended == {"racecar_1": True, "racecar_2": False}
    assert infos["racecar_1"]["status"] == "off_track"
    assert rewards["racecar_1"] < -1.9
    assert list(env.step({"racecar_2": [0, -1]})[0]) == ["racecar_2"]
    with pytest.raises(InputError, match="none for racecar_2"):
        env.step({})


def test_the_native_vector_equals_separate_environments():
    arguments = {
        "opponent": "builtin:random",
        "sensors": ["state", "lidar"],
        "race": {"max_resets": 1, "time_limit_s": 4},
    }
    native = gymnasium.make_vec(ENV_ID, 3, **arguments)
    separate = gymnasium.make_vec(ENV_ID, 3, vectorization_mode="sync", **arguments)
    assert type(native).__name__ == "RaceVectorEnv"
    assert data_equivalence(native.reset(seed=5)[0], separate.reset(seed=5)[0], exact=True)
    native.action_space.seed(0)
    ends = np.zeros(2)
    for _ in range(200):
        actions = native.action_space.sample()
        actions[0] = (1, 0)
        (*ours, infos), (*theirs, their_infos) = native.step(actions), separate.step(actions)
        assert data_equivalence(tuple(ours), tuple(theirs), exact=True)
        assert {k: v.tolist() for k, v in infos.items()} == {
            k: v.tolist() for k, v in their_infos.items()
        }
        ends += np.sum(ours[2:], axis=1)
    assert ends.all(), "both kinds of ending should have been compared"


def test_a_mask_resets_the_same_races_as_in_separate_environments():
    native = gymnasium.make_vec(ENV_ID, 2)
    separate = gymnasium.make_vec(ENV_ID, 2, vectorization_mode="sync")
    mask, actions = np.array([False, True]), np.zeros((2, 2), np.float32)
    with pytest.raises(InputError, match="has not started"):
        native.reset(options={"reset_mask": mask})
    with pytest.raises(InputError, match="2 booleans"):
        native.reset(options={"reset_mask": [1]})

    def observations(envs):
        envs.reset(seed=5)
        seen = [envs.step(actions)[0] for _ in range(9)]
        seen.append(envs.reset(seed=7, options={"reset_mask": mask, "motor": 0.5})[0])
        return np.array(seen + [envs.step(actions)[0] for _ in range(9)])

    ours = observations(native)
    assert ours.tolist() == observations(separate).tolist()
    assert (ours[8] != ours[9]).any(axis=1).tolist() == mask.tolist()


def test_an_incident_costs_its_penalty_and_the_race_goes_on(make):
    results = run(make(race={"time_limit_s": 6}))
    statuses = [info["status"] for *_, info in results]
    off = statuses.index("off_track")
    assert statuses[off + 1 : off + 32] == ["pause"] * 30 + ["in_progress"]
    assert results[off][0] == -2
    assert results[10][0] == pytest.approx(1.5 / 15, abs=0.01)
    assert (len(results), *results[-1][1:3]) == (90, False, True)


def test_options_set_conditions_for_one_episode(make):
    env = make(conditions={"start_yaw_deg": 0})

    def distance_m(**options):
        return run(env, steps=8, options=options)[-1][-1]["distance_m"]

    usual = distance_m()
    assert distance_m(grip=0.3) < distance_m(grip={"uniform": [0.5, 0.6]}) < usual
    assert distance_m() == usual
    with pytest.raises(InputError, match=r"options: gripp is an unknown key. Did you mean 'grip'"):
        distance_m(gripp=1)


def test_a_tournament_file_supplies_the_rules(make, tmp_path):
    (tmp_path / "cup.yaml").write_text(
        "track: chicane\nentrants: [absent]\nrace: {time_limit_s: 1, reward_function: absent.py}"
    )
    env = make(tournament=tmp_path / "cup.yaml")
    assert len(run(env)) == 15
    assert env.reset(seed=3)[1] == make(track="chicane").reset(seed=3)[1]


def test_a_tournaments_second_track_is_found_and_scaled_as_in_its_heats(make, tmp_path):
    np.save(tmp_path / "strip.npy", [[x, 0, x, 4, x, -4] for x in range(0, 40, 10)])
    cup = tmp_path / "cup.yaml"
    cup.write_text("track: [absent.npy, strip.npy]\ntrack_scale: 0.1\nentrants: [absent]")
    *_, finished, _, info = run(make(tournament=cup, track="strip.npy"))[-1]
    assert (finished, info["distance_m"]) == (True, pytest.approx(3, abs=0.15))


def test_a_metadata_file_gives_the_networks_own_inputs(make, tmp_path):
    (tmp_path / "model_metadata.json").write_text(json.dumps(DISCRETE))
    env = make(model_metadata=tmp_path / "model_metadata.json")
    shapes = {key: rows.shape for key, rows in env.reset(seed=0)[0].items()}
    assert shapes == {"SECTOR_LIDAR": (8,), "STEREO_CAMERAS": (2, 120, 160)}
    right, ahead, left = (run(env, choice, steps=10)[-1][-1]["y"] for choice in range(3))
    assert right < ahead < left
    with pytest.raises(InputError, match=r"action: \[3.0\] does not fit"):
        env.step(3)


def test_the_standard_wrappers_stack_and_repeat(make):
    env = FrameStackObservation(RepeatAction(make(sensors="camera"), 3), 2)
    env.reset(seed=1)
    frames, reward, *_, info = env.step(STRAIGHT)
    plain = run(make(sensors="camera"), steps=3)
    assert frames.shape == (2, 120, 160, 3)
    assert (reward, info) == (pytest.approx(sum(step[0] for step in plain)), plain[-1][-1])


def test_it_renders_the_chase_view(make):
    env = make(render_mode="rgb_array")
    env.reset(seed=0)
    start = env.render()
    run(env, steps=70)
    assert (start.shape, start.dtype) == ((480, 640, 3), np.uint8)
    assert (start != env.render()).mean() > 0.1


def test_a_reward_function_starts_afresh_in_each_episode(make, tmp_path):
    (tmp_path / "reward_function.py").write_text(
        "calls = []\n"
        "def reward_function(params):\n"
        "    calls.append(1)\n"
        "    return len(calls) + params['speed'] / (5 - params['steps'])\n"
    )
    env = make(reward_function=tmp_path / "reward_function.py")
    for _ in range(2):
        assert [step[0] for step in run(env, steps=3)] == [1.5, 2.75, 4.5]
    with pytest.raises(RewardError, match="ZeroDivisionError"):
        env.step(STRAIGHT)


def test_an_opponent_that_is_code_needs_permission_and_may_fail(make, tmp_path, caplog):
    (tmp_path / "rival.py").write_text(
        "class Rival:\n"
        "    sensors = ['state']\n"
        "    def act(self, seen): return 0, 1 / (3 - seen['state']['steps'])\n"
        "def make_policy(): return Rival()\n"
    )
    with pytest.raises(InputError, match="allow-code"):
        make(opponent=tmp_path / "rival.py")
    assert len(run(make(opponent=tmp_path / "rival.py", allow_code=True), steps=5)) == 5
    assert "has left the track" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"track": "ovel"}, "oval"),
        ({"sensors": ["camra"]}, "Did you mean 'camera'"),
        ({"sensors": []}, "Choose from"),
        ({"simulator": "unity"}, "one of builtin, gazebo"),
        ({"race": {"lapz": 1}}, "Did you mean 'laps'"),
        ({"conditions": {"grip": 50}}, "keep it from"),
        ({"opponent": "ros:"}, "ROS node"),
        ({"opponent": ["builtin:straight"] * 8}, "at most 8 cars"),
        ({"slot": 1}, "from 0 to 0"),
        ({"model_metadata": {"action_space": []}}, "action_space"),
        ({"reward_function": "absent.py"}, "absent.py"),
    ],
)
def test_bad_arguments_are_explained(make, arguments, message):
    with pytest.raises(InputError, match=message):
        make(**arguments)


@pytest.mark.parametrize("action", [[np.nan, 0], [0, 0, 0], "left", None])
def test_bad_actions_are_explained(make, action):
    env = make().unwrapped
    env.reset()
    with pytest.raises(InputError, match="does not fit"):
        env.step(action)
