"""The package's two settings files: each key is honoured, or refused by its name."""

import re
from pathlib import Path

import numpy as np
import pytest
from support.deepracer_gym import CONTINUOUS, Driver, packaged, params, schedule_of

from tournament_worker.base.errors import InputError
from tournament_worker.learning.serving.deepracer_gym.settings import read_schedule
from tournament_worker.track.builtin import builtin_waypoints


def test_no_files_mean_the_packages_own():
    own = read_schedule(packaged("agent_params.json"), "oval", packaged("environment_params.yaml"))
    usual = read_schedule(track="oval")
    assert (usual.first.order, usual.first.sources) == (own.first.order, own.first.sources)
    assert usual.first.metadata.action_space == own.first.metadata.action_space
    assert (usual.advance, usual.alternates) == (own.advance, own.alternates) == (0.05, True)


@pytest.mark.parametrize("key", ["NUMBER_OF_OBSTACLES", "NUMBER_OF_BOT_CARS"])
def test_a_key_that_a_file_lacks_has_the_packages_value(tmp_path, key):
    text = Path(packaged("environment_params.yaml")).read_text()
    (tmp_path / "whole.yaml").write_text(re.sub(f"{key}:.*", f'{key}: "3"', text))
    whole = read_schedule(None, "oval", str(tmp_path / "whole.yaml")).first.order.race
    assert whole.obstacles.count + whole.bots.count == 3
    assert schedule_of(tmp_path, **{key: "3"}).first.order.race.model_dump() == whole.model_dump()


def test_the_race_keys_are_honoured(tmp_path):
    schedule = schedule_of(
        tmp_path,
        RACE_TYPE="OBJECT_AVOIDANCE",
        NUMBER_OF_OBSTACLES="2",
        RANDOMIZE_OBSTACLE_LOCATIONS="false",
        MIN_DISTANCE_BETWEEN_OBSTACLES="25",
        NUMBER_OF_BOT_CARS="1",
        BOT_CAR_SPEED="0.4",
        NUMBER_OF_RESETS="4",
        OFF_TRACK_PENALTY="1",
        MAX_RESETS_AFTER_CRASH="2",
        IS_CONTINUOUS="true",
        NUMBER_OF_TRIALS="2",
    )
    race, driver = schedule.first.order.race, Driver(schedule)
    assert (race.max_resets, race.off_track_penalty_s, race.mercy_resets) == (4, 1, 2)
    assert (race.laps, race.time_limit_s) == (2, 360)
    seen = params(driver.send(2))
    assert seen["objects_speed"] == [0, 0, 0.4]
    assert seen["objects_distance"][0] == pytest.approx(seen["track_length"] / 4, abs=0.02)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ENABLE_DOMAIN_RANDOMIZATION": "true"}, "line 1: ENABLE_DOMAIN_.* cannot be honoured"),
        ({"RACE_TYPE": "HEAD_TO_MODEL"}, "RACE_TYPE cannot be honoured"),
        ({"WORLD_NAME": ""}, "WORLD_NAME is empty"),
        (CONTINUOUS, "action_space belongs in the agent settings"),
        ({"RACE_TYPE": "RALLY"}, "must be one of TIME_TRIAL"),
        ({"CHANGE_START_POSTION": "false"}, "Did you mean CHANGE_START_POSITION"),
        ({"ALTERNATE_DRIVING_DIRECTON": "false"}, "Did you mean ALTERNATE_DRIVING_DIRECTION"),
        ({"CHANGE_START_POSITION": "sometimes"}, "must be true or false"),
        ({"ROUND_ROBIN_ADVANCE_DIST": "5"}, "ADVANCE_DIST is a fraction of the lap"),
        ({"ROUND_ROBIN_ADVANCE_DIST": "nan"}, "ADVANCE_DIST is a fraction of the lap"),
        ({"MIN_DISTANCE_BETWEEN_OBSTACLES": "100"}, "is a percentage of the lap"),
        ({"NUMBER_OF_BOT_CARS": "1", "BOT_CAR_SPEED": "9"}, "line 2: BOT_CAR_SPEED"),
        ({"NUMBER_OF_OBSTACLES": "90"}, "has room for"),
    ],
)
def test_track_settings_that_cannot_be_honoured_are_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        schedule_of(tmp_path, **keys)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ({"sensor": ["FRONT_FACING_CAMERA", "SECTOR_LIDAR"]}, "cannot read the sensor SECTOR_"),
        ({"version": 1}, "cannot read the sensor observation"),
        ({"sensors": ["FRONT_FACING_CAMERA"]}, "Did you mean sensor"),
        ({"action_spaces": []}, "Did you mean action_space"),
        (CONTINUOUS | {"colour": "grey"}, "expects this camera's frames in rgb"),
        (["LIDAR"], "holds no keys"),
    ],
)
def test_agent_settings_that_the_client_cannot_use_are_refused(tmp_path, agent, message):
    with pytest.raises(InputError, match=f"agent_params.json.*{message}"):
        schedule_of(tmp_path, agent)


def test_agent_settings_are_completed_as_the_client_completes_them(tmp_path):
    config = schedule_of(tmp_path, {"Action_Space": CONTINUOUS["action_space"]}).first
    assert (list(config.sources), config.order.race.car) == (["LIDAR", "STEREO_CAMERAS"], "v6")


def test_the_keys_of_deepracers_own_trainer_are_ignored(tmp_path):
    agent = {"neural_network": "TRANSFORMER", "training_algorithm": "dqn"}
    assert schedule_of(tmp_path, agent).first.metadata == read_schedule(track="oval").first.metadata


@pytest.mark.parametrize(("agent", "reach_m"), [(None, 2), ({"lidar_reach_m": 1.25}, 1.25)])
def test_the_lidar_reaches_as_far_as_the_containers(tmp_path, agent, reach_m):
    replies = Driver(schedule_of(tmp_path, agent, NUMBER_OF_OBSTACLES=6)).episode()
    ranges_m = np.array([reply["_next_state"]["LIDAR"] for reply in replies])
    assert ranges_m.max() == reach_m
    assert ((ranges_m > 1) & (ranges_m < reach_m)).any()


def test_the_track_comes_from_the_flag_the_file_or_the_package(tmp_path, caplog):
    def served(*arguments):
        return read_schedule(None, *arguments).first.order.track.name

    (tmp_path / "mine").mkdir()
    for name in ("reInvent2019_wide", "Loop_cw"):
        np.save(tmp_path / "mine" / f"{name}.npy", builtin_waypoints("kidney"))
    file = str(tmp_path / "track.json")
    keys = '{"WORLD_NAME": "Loop", "TRACK_DIRECTION_CLOCKWISE": true, "TRACK_DIR": "mine"}'
    (tmp_path / "track.json").write_text(keys)
    assert served(None, file) == served(file) == "Loop_cw"
    assert served("hairpin", file) == "hairpin"
    assert served("reInvent2019_wide", file) == "reInvent2019_wide"
    assert served(None, None, str(tmp_path / "mine")) == "reInvent2019_wide"
    assert not caplog.text
    assert served() == "oval"
    assert "reInvent2019_wide, is not included, so oval is served" in caplog.text
    with pytest.raises(InputError, match="DeepRacer's tracks are not included"):
        served(packaged("environment_params.yaml"))


def test_an_open_track_keeps_its_start_and_says_so(tmp_path, caplog):
    np.save(tmp_path / "straight.npy", builtin_waypoints("oval")[:18])
    assert read_schedule(track=str(tmp_path / "straight.npy")).advance == 0
    assert "CHANGE_START_POSITION has no effect" in caplog.text
