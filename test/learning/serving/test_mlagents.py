"""`serve mlagents`, driven by ML-Agents' own client."""

import json
import pickle
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import peers
from support.command import tournament
from support.entrants import resolve
from support.mlagents import serve, write_export
from support.racing import race

from tournament_worker.base.errors import InputError
from tournament_worker.learning.practice import Practice
from tournament_worker.policies.stamp import STANDARD_ACTIONS

pytestmark = pytest.mark.slow

FIRST, SECOND = "Racer?team=0", "Racer?team=1"
RESET, STRAIGHT, CRAWL, SWERVE = ["reset"], [0, 0], [0, -1], [1, 1]


@pytest.fixture
def train(tmp_path):
    """Serves one plan of `mlagents_trainer.py`, and returns what the client saw."""

    def run(plan, *flags, server=serve, **keys):
        script, seen = Path(__file__).with_name("mlagents_trainer.py"), tmp_path / "seen.pickle"
        command = [peers.python_of("mlagents"), script, json.dumps([keys, plan]), seen]
        with subprocess.Popen(command, env=peers.ENVIRONMENT, stdout=subprocess.PIPE) as client:
            try:
                server("--port", int(client.stdout.readline()), *flags)
                assert client.wait(120) == 0
            finally:
                client.kill()
        return pickle.loads(seen.read_bytes())

    return run


@pytest.fixture
def begun(monkeypatch):
    """The order of each episode that starts, after the one that warms up."""
    orders, begin = [], Practice.begin

    def noting(self, arena, seed, conditions):
        orders.append(self.config.order.model_copy(update={"seed": seed, "conditions": conditions}))
        begin(self, arena, seed, conditions)

    monkeypatch.setattr(Practice, "begin", noting)
    return lambda: orders[1:]


def endings(seen, team=FIRST):
    """The step, the agent, the reward and whether it was interrupted."""
    keys = ("agent_id", "reward", "interrupted")
    return [
        (step, *ending)
        for step, each in enumerate(seen)
        for ending in zip(*(each[team]["terminals"][key].tolist() for key in keys), strict=True)
    ]


@pytest.fixture
def _dead_proxy(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for name in ("grpc_proxy", "https_proxy", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        yield


@pytest.mark.usefixtures("_dead_proxy")
def test_the_command_needs_only_a_port(train):
    window = {"width": 84, "height": 84, "quality_level": 5, "target_frame_rate": -1}
    engine = ["send", "engine", "set_configuration_parameters", window | {"time_scale": 100}]

    def command(*flags):
        assert tournament("serve", "mlagents", *flags).stdout == ""

    seen = train([engine, RESET, ["step", 40, [SWERVE]], RESET], server=command)
    usual = {"RAYS": (65,), "STATE": (30,), "STAMP_1": (11,), "STAMP_2": (7,)}
    assert list(seen[0]) == [FIRST]
    assert seen[0][FIRST]["sensors"] == [*usual.items()]
    assert seen[0][FIRST]["action_spec"] == (2, ())
    for each in seen:  # ML-Agents' PettingZoo wrappers need each agent in only one of the two.
        agents = [*each[FIRST]["decisions"]["agent_id"], *each[FIRST]["terminals"]["agent_id"]]
        assert sorted(agents) == [*range(16)]
    assert {agent for _, agent, _, _ in endings(seen)} == set(range(16))
    for step, agent, reward, interrupted in endings(seen):
        assert reward < -1.5
        assert not interrupted
        last, fresh = seen[step][FIRST]["terminals"], seen[step + 1][FIRST]["decisions"]
        row, last_row = list(fresh["agent_id"]).index(agent), list(last["agent_id"]).index(agent)
        assert (fresh["reward"][row], fresh["obs"][1][row, 0]) == (0, -1)  # At rest.
        assert last["obs"][1][last_row, 6] > 1  # Beyond the border.
    assert (seen[4][FIRST]["decisions"]["reward"] > 0).all()
    assert (seen[-1][FIRST]["decisions"]["obs"][1][:, 0] == -1).all()


def test_an_episode_that_lasts_is_interrupted_and_a_reward_function_pays(train, tmp_path):
    (tmp_path / "reward.py").write_text(
        "def reward_function(params):\n    return params['steps']\n"
    )
    bearing = np.zeros((30 + 11 + 7, 2))
    bearing[10, 0] = 3
    np.save(tmp_path / "follow.npy", bearing)
    flags = ("--track", "oval", "--sensor", "state", "--reward-function", tmp_path / "reward.py")
    seen = train([RESET, ["step", 250, [str(tmp_path / "follow.npy")]]], *flags, num_areas=2)
    ((step, _, reward, interrupted), _) = endings(seen)
    assert (reward, interrupted) == (step + 1, True)


def test_a_learner_that_retires_waits_for_the_others(train):
    seen = train([RESET, ["step", 100, [STRAIGHT]]], "--learners", 2, "--envs", 1)
    (first_step, first, *_), (last_step, last, *_) = endings(seen)[:2]
    asked = [sorted(each[FIRST]["decisions"]["agent_id"]) for each in seen]
    assert first_step < last_step
    assert asked[first_step:last_step] == [[last]] * (last_step - first_step)
    assert asked[last_step : last_step + 2] == [[], sorted([first, last])]


def test_the_last_reward_says_which_team_won(train):
    plan = [RESET, ["step", 150, [SWERVE, CRAWL]]]
    seen = train(plan, "--teams", 2, "--learners", 4, "--envs", 2, "--track", "oval")
    losers, winners = endings(seen, FIRST), endings(seen, SECOND)
    assert {ending[1:] for ending in losers} == {(agent, -1, False) for agent in (0, 2, 4, 6)}
    assert {ending[1:] for ending in winners} == {(agent, 1, False) for agent in (1, 3, 5, 7)}
    assert [step for step, *_ in losers] == [step for step, *_ in winners]
    groups = [sorted(seen[0][team]["decisions"]["group_id"]) for team in (FIRST, SECOND)]
    assert groups == [[1, 1, 3, 3], [2, 2, 4, 4]]


def test_teams_take_turns_at_the_front_and_can_draw(train, tmp_path):
    seen = train([RESET, RESET], "--teams", 2, "--envs", 1)
    sees_ahead = [[each[team]["decisions"]["obs"][1][0, 24] > 0 for team in each] for each in seen]
    assert sorted(sees_ahead) == [[False, True], [True, False]]
    (tmp_path / "ghosts.yaml").write_text(
        "track: oval\nentrants: [builtin:straight]\nrace: {contact: none}\n"
        "conditions: {command_jitter_s: 0}\n"
    )
    flags = ("--teams", 2, "--envs", 1, "--tournament", tmp_path / "ghosts.yaml")
    seen = train([RESET, ["step", 30, [SWERVE, SWERVE]]], *flags)
    assert endings(seen, FIRST)[0][2:] == endings(seen, SECOND)[0][2:] == (0, False)


def parameter(kind, **keys):
    return ["send", "parameters", f"set_{kind}", keys]


def test_parameters_set_the_conditions_and_a_lesson_changes_the_next_episodes(train, begun):
    plan = [
        parameter("float_parameter", key="command_jitter_s", value=0.05),
        parameter("uniform_sampler_parameters", key="grip", min_value=0.7, max_value=0.8, seed=1),
        parameter("gaussian_sampler_parameters", key="mass", mean=2, st_dev=0.01, seed=2),
        parameter(
            "multirangeuniform_sampler_parameters",
            key="motor",
            intervals=[[0.8, 0.9], [1.2, 1.3]],
            seed=3,
        ),
        RESET,
        parameter("float_parameter", key="grip", value=1.5),
        ["step", 40, [SWERVE]],
    ]
    train(plan)
    drawn = [order.conditions.draw(order.seed, 0, 1) for order in begun()]
    assert len({one.grip for one in drawn[:16] if 0.7 <= one.grip <= 0.8}) == 16
    assert {one.grip for one in drawn[16:]} == {1.5}
    assert {one.command_jitter_s for one in drawn} == {0.05}
    assert 0.005 < np.std([one.mass - 2 for one in drawn]) < 0.02
    assert {int(one.motor * 10) for one in drawn} == {8, 12}


def test_the_seeds_decide_the_episodes(train):
    def seen(*flags, seed=1, sampler=1):
        grip = {"key": "grip", "min_value": 0.5, "max_value": 1, "seed": sampler}
        plan = [parameter("uniform_sampler_parameters", **grip), RESET, ["step", 5, [SWERVE]]]
        return train(plan, "--envs", 1, *flags, seed=seed)[-1][FIRST]["decisions"]["obs"][
            1
        ].tolist()

    assert seen() == seen("--seed", 1, seed=2) not in (seen(seed=2), seen(sampler=2))


def test_a_bad_message_stops_the_trainer_too(train):
    def refusing(*flags):
        with pytest.raises(InputError, match=r"environment_parameters.*gripp.*mean 'grip'"):
            serve(*flags)

    plan = [parameter("float_parameter", key="gripp", value=1), RESET]
    assert train(plan, "--envs", 1, server=refusing) == ["stopped"]


OWN = {
    "sensor": ["STEREO_CAMERAS", "SECTOR_LIDAR"],
    "colour": "rgb",
    "version": 2,
    "action_space": [{"steering_angle": 5 * turn, "speed": 1 + turn / 9} for turn in range(-3, 4)],
}
F1TENTH = "track: circuit\nentrants: [builtin:straight]\nrace: {car: f1tenth}\n"


@pytest.mark.parametrize(
    ("flags", "shapes", "listed", "car"),
    [
        ("--opponent builtin:centerline", [(65,), (30,), (11,), (7,)], [], "v5"),
        (
            "--sensor lidar --sensor camera --actions discrete",
            [(1, 120, 160), (64,), (11,), (7,)],
            STANDARD_ACTIONS["discrete"],
            "v5",
        ),
        (
            "--model-metadata own.json --out run",
            [(8,), (6, 120, 160), (11,), (13,)],
            OWN["action_space"],
            "v2",
        ),
        (
            "--tournament f1.yaml --sensor lidar --sensor rays",
            [(65,), (108,), (11,), (13,)],
            [],
            "f1tenth",
        ),
    ],
)
def test_an_export_races_as_it_trained(
    train, begun, tmp_path, monkeypatch, capsys, flags, shapes, listed, car
):
    monkeypatch.chdir(tmp_path)
    Path("own.json").write_text(json.dumps(OWN))
    Path("f1.yaml").write_text(F1TENTH)
    export = tmp_path / "run/Racer/Racer-500.onnx"
    np.save("weights.npy", write_export(export, shapes, len(listed)))
    seen = train([RESET, ["step", 20, ["weights.npy"]]], "--envs", 1, *flags.split())
    assert [shape for _, shape in seen[0][FIRST]["sensors"]] == shapes
    if printed := capsys.readouterr().out:
        export.with_name("model_metadata.json").write_text(printed)
    assert bool(printed) == (car == "f1tenth")

    entrant, order = resolve(export), begun()[0]
    assert entrant.trained_on == order.race.car == car
    assert entrant.version == resolve(tmp_path / "run").version
    rules = order.race.model_copy(update={"time_limit_s": 1.5})
    grid = (*order.entrants[:-1], entrant)
    (heat,) = race(order.model_copy(update={"entrants": grid, "race": rules}))
    steps = min([20, *(step for step, *_ in endings(seen))])
    rows = heat.trials[0].cars[1 : steps + 1, -1]
    actions = np.array([each[FIRST]["actions"][0] for each in seen[:steps]])
    if listed:
        expected = [list(listed[choice].values()) for (choice,) in actions]
    else:
        expected = actions.clip(-1, 1) * [30, 1] + [0, 1.5]
    assert steps > 10
    np.testing.assert_allclose(rows[["steering_deg", "throttle_mps"]].tolist(), expected, atol=0.02)
