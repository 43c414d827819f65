import pytest

from tournament_worker.base.suggestions import meant_key, near_miss

KNOWN = [
    *("seed", "laps", "repeats", "timed", "max_resets", "max_speed_mps", "time_limit_s"),
    *("start_yaw_deg", "DR_EVAL_NUMBER_OF_TRIALS", "LOWER_LANE_CHANGE_TIME"),
]


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("lap", "laps"),
        ("sede", "seed"),
        ("maxSpeed", "max_speed_mps"),
        ("speed", "max_speed_mps"),
        ("resets", "max_resets"),
        ("time-limt", "time_limit_s"),
        ("maxrestes", "max_resets"),
        ("NUMBER_OF_TRAILS", "DR_EVAL_NUMBER_OF_TRIALS"),
        ("DR_EVAL_NUM_OF_TRIALS", "DR_EVAL_NUMBER_OF_TRIALS"),
        ("LOWER_LANECHANGE_TIME", "LOWER_LANE_CHANGE_TIME"),
        ("DR_EVAL_NUMBER_OF_RESETS", None),
        ("UPPER_LANE_CHANGE_TIME", None),
        ("min_speed_mps", None),
        ("max_speed_kmh", None),
        ("start_yaw_rad", None),
        ("max_laps", None),
        ("time", None),
        ("?", None),
    ],
)
def test_advice_never_leads_to_a_key_of_another_meaning(key, meant):
    assert meant_key(key, KNOWN) == meant


def test_a_key_that_only_resembles_a_missing_one_is_not_renamed_to_it():
    assert "Did you mean action_space?" in near_miss("acton_space", ["action_space"])
    assert "Did you mean" not in near_miss("action_space_id", ["action_space"])
    assert near_miss("trainer", ["action_space"]) is None
