"""What a client is told, request by request."""

import json
import pickle

import msgpack
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support.deepracer_gym import (
    CONTINUOUS,
    LEFT,
    READY,
    STRAIGHT,
    Driver,
    flags,
    follow,
    params,
    schedule_of,
    unpack,
)
from support.entrants import resolve
from support.racing import race

from tournament_worker.base.cache import asset_folder
from tournament_worker.learning.serving.deepracer_gym import episodes
from tournament_worker.learning.serving.deepracer_gym.clients import Clients
from tournament_worker.learning.serving.deepracer_gym.settings import read_schedule
from tournament_worker.policies.network.description import GRAPH_FILE, read_description
from tournament_worker.policies.network.session import Session

FIXED = {"CHANGE_START_POSITION": "false", "ALTERNATE_DRIVING_DIRECTION": "false"}
UNPICKLED = []


@pytest.fixture(scope="module")
def usual():
    return read_schedule(track="oval")


@pytest.mark.parametrize(
    ("keys", "fractions", "reversals"),
    [
        ({}, [0, 0.05, 0.1, 0.15], [False, True, False, True]),
        (FIXED, [0, 0, 0, 0], [False] * 4),
        (
            {"START_POSITION_OFFSET": 0.2, "ROUND_ROBIN_ADVANCE_DIST": 0.4, "REVERSE_DIR": True},
            [0.2, 0.6, 0, 0.4],
            [True, False, True, False],
        ),
    ],
)
def test_starts_move_on_and_directions_alternate(tmp_path, keys, fractions, reversals):
    driver = Driver(schedule_of(tmp_path, **keys))
    for fraction, is_reversed in zip(fractions, reversals, strict=True):
        replies = driver.episode()
        first = params(replies[0])
        assert [params(reply)["steps"] for reply in replies] == list(range(1, len(replies) + 1))
        along_m = fraction * first["track_length"] + 0.14
        assert first["projection_distance"] == pytest.approx(along_m, abs=0.04)
        assert 0 < first["progress"] < 1.5
        assert first["is_reversed"] == is_reversed == (first["waypoints"][1][0] < 0)


def test_a_lap_from_a_moved_start_ends_at_that_start(usual):
    driver = Driver(usual)
    driver.episode()
    first, *between, last = driver.episode(follow)
    assert (flags(last), params(last)["progress"]) == (["lap_complete"], 100)
    assert not any(map(flags, between))
    start_m, end_m = (params(reply)["projection_distance"] for reply in (first, last))
    assert end_m == pytest.approx(start_m - 0.14, abs=0.07)


def test_the_first_incident_ends_an_episode(tmp_path, usual):
    last = Driver(usual).episode(lambda reply: STRAIGHT)[-1]
    assert (flags(last), params(last)["is_offtrack"]) == (["off_track"], True)
    boxes = schedule_of(tmp_path, OBJECT_POSITIONS=["0.1, 1", "0.1, -1"])
    last = Driver(boxes).episode(lambda reply: STRAIGHT)[-1]
    assert (flags(last), params(last)["is_crashed"]) == (["crashed"], True)


def test_with_resets_an_incident_is_reported_and_the_episode_goes_on(tmp_path):
    driver = Driver(schedule_of(tmp_path, NUMBER_OF_RESETS=2, OFF_TRACK_PENALTY=0.2))
    incidents = [reply for reply in driver.episode(lambda reply: STRAIGHT) if flags(reply)]
    assert [reply["_game_over"] for reply in incidents] == [False, False, True]


def test_a_start_near_an_obstacle_is_in_the_free_lane(tmp_path):
    for lane in (1, -1):
        driver = Driver(schedule_of(tmp_path, OBJECT_POSITIONS=[f"0.03, {lane}"]))
        first = params(driver.reply)
        assert first["is_left_of_center"] != first["objects_left_of_center"][0]
        assert first["distance_from_center"] == pytest.approx(first["track_width"] / 4, abs=0.01)
        assert flags(driver.episode(lambda reply: STRAIGHT)[-1]) == ["off_track"]


def test_a_seed_repeats_an_episode_whatever_came_before_it(tmp_path):
    schedule = schedule_of(tmp_path, NUMBER_OF_OBSTACLES=3)

    def second_episode(seed, earlier_action):
        driver = Driver(schedule, seed)
        driver.episode(lambda reply: earlier_action)
        return [
            (params(reply), [values.tobytes() for values in reply["_next_state"].values()])
            for reply in driver.episode()
        ]

    once = second_episode(1, LEFT)
    assert second_episode(1, STRAIGHT) == once
    assert second_episode(2, LEFT)[0][0]["objects_location"] != once[0][0]["objects_location"]


def test_each_client_has_its_own_luck_and_one_that_never_drove_shifts_nobodys(usual):
    def starts(clients):
        return [params(unpack(clients.answer(peer, [READY])))["x"] for peer in (b"one", b"two")]

    visited = Clients(usual, 0)
    visited.answer(b"visitor", [READY])
    visited.leave(b"visitor")
    first, second = starts(Clients(usual, 0))
    assert first != second
    assert starts(visited) == [first, second]


@pytest.mark.slow
def test_a_car_that_is_too_slow_is_truncated_after_180_seconds(tmp_path):
    actions = [{"steering_angle": angle, "speed": 0.1} for angle in (30, 15, 0, -15, -30)]
    agent = {"action_space": actions, "sensor": ["LIDAR"], "version": 6}
    last = Driver(schedule_of(tmp_path, agent, "circuit")).episode(follow)[-1]
    assert (flags(last), params(last)["sim_time"]) == (["time_up"], pytest.approx(180))


def test_an_action_may_be_a_list_of_numpy_numbers(tmp_path):
    half = {b"nd": False, b"type": "<f4", b"data": np.float32(0.5).tobytes()}
    seen = params(Driver(schedule_of(tmp_path, CONTINUOUS)).send([half, -1]))
    assert (seen["steering_angle"], seen["speed"]) == (15, 1)


def test_an_action_from_a_stranger_gets_a_truncation_and_then_a_new_episode(usual):
    clients, action = Clients(usual, 0), [msgpack.packb({"action": 1})]
    cut, fresh = (unpack(clients.answer(b"stranger", action)) for _ in range(2))
    assert (cut["_game_over"], flags(cut), params(cut)["steps"]) == (True, ["time_up"], 2)
    assert (fresh["_game_over"], flags(fresh), params(fresh)["steps"]) == (False, [], 1)


def note_unpickling():
    UNPICKLED.append(True)


class Pickled:
    def __reduce__(self):
        return note_unpickling, ()


def array(dtype, data, kind=b""):
    return {"action": {b"nd": True, b"type": dtype, b"kind": kind, b"shape": [1], b"data": data}}


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        (b"", "malformed"),
        (b"\xc1", "malformed"),
        (READY + READY, "malformed"),
        (b"\x91" * 4000, "malformed"),
        (b"\xdd\xff\xff\xff\xff", "malformed"),
        (b"\x81\xa6action" + b"\x91" * 1000 + b"\x00", "must be a number"),
        (bytes(5000), "5,000 bytes; the limit is 4,096"),
        ([1], "not a known request"),
        ({"reset": 1}, "not a known request"),
        ({"action": "1"}, "must be a number"),
        ({"action": None}, "must be a number"),
        ({"action": 5}, r"[5] is not in Discrete(5)"),
        ({"action": -1}, "is not in Discrete"),
        ({"action": 1.5}, "is not in Discrete"),
        ({"action": float("nan")}, "is not in Discrete"),
        ({"action": [0.1, 0.2]}, "--model-metadata"),
        (array("<i8", b"123"), "malformed"),
        (array("|O", pickle.dumps(Pickled())), "other than plain numbers"),
        (array([["", "|O"]], pickle.dumps(Pickled()), b"O"), "other than plain"),
    ],
    ids=lambda value: f"{value!r:.30}",
)
def test_a_bad_message_is_refused_and_changes_nothing(usual, caplog, message, problem):
    driver = Driver(usual)
    packed = message if isinstance(message, bytes) else msgpack.packb(message)
    assert problem in unpack(driver.clients.answer(b"driver", [packed]))["error"]
    assert problem in caplog.text
    assert params(driver.send(STRAIGHT))["steps"] == 2
    assert not UNPICKLED


_VALUES = st.recursive(
    st.none()
    | st.integers(-9, 2**63)
    | st.floats()
    | st.binary()
    | st.sampled_from(["<f8", "|b1"]),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from([b"nd", b"type", b"data"]), inner)
    ),
)


@given(st.binary() | _VALUES.map(lambda action: msgpack.packb({"action": action})))
def test_any_message_gets_a_step_or_an_error(usual, message):
    reply = unpack(Clients(usual, 0).answer(b"peer", [message]))
    assert ("error" in reply) != ("_next_state" in reply)


class Network(torch.nn.Module):
    """It reads the observations side by side, as Gymnasium's `FlattenObservation` lays them."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.dense = torch.nn.Linear(inputs, outputs)

    def forward(self, *seen):
        return self.dense(torch.cat([part.flatten(1) for part in seen], 1) / 255)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("sensors", [["LIDAR", "STEREO_CAMERAS"], ["FRONT_FACING_CAMERA"]])
def test_a_network_drives_the_same_in_a_heat(tmp_path, monkeypatch, sensors):
    def as_tensors(reply):
        parts = [reply["_next_state"][name] for name in sensors]
        return tuple(torch.tensor(np.moveaxis(part, -1, 0)[None].copy()).float() for part in parts)

    def act(reply):
        inputs = {name: part.numpy() for name, part in zip(sensors, as_tensors(reply), strict=True)}
        return session.run(inputs, 1)["action"][0].tolist()

    agent = CONTINUOUS | {"sensor": sensors, "version": None, "training_algorithm": "sac"}
    schedule = schedule_of(tmp_path, agent, "kidney", NUMBER_OF_OBSTACLES=4)
    monkeypatch.setattr(episodes, "derive_seed", lambda *parts: schedule.first.order.seed)
    driver, folder = Driver(schedule), tmp_path / "entry"
    example = as_tensors(driver.reply)
    torch.manual_seed(0)
    network = Network(sum(part.numel() for part in example), 2)
    if "LIDAR" in sensors:  # Or the many pixels would drown the rays.
        torch.nn.init.normal_(network.dense.weight[:, :64], std=2)
    folder.mkdir()
    torch.onnx.export(
        network,
        example,
        folder / "model.onnx",
        input_names=sensors,
        output_names=["action"],
        dynamo=False,
    )
    (folder / "agent_params.json").write_text(json.dumps(agent))
    entrant = resolve(folder, pixels=255)
    assert entrant.trained_on == schedule.first.order.race.car == "v6"
    graph = (asset_folder(entrant.asset) / GRAPH_FILE).read_bytes()
    session = Session(graph, read_description(entrant.asset))  # Torch rounds in another way.

    served = [params(reply)["steering_angle"] for reply in driver.episode(act)]
    [heat] = race(schedule.first.order.model_copy(update={"entrants": (entrant,)}))
    assert len(set(served)) > 5
    assert heat.trials[0].cars["steering_deg"][:, 0].tolist() == served
