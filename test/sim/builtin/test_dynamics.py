import itertools
import math

import numpy as np
import pytest
from support.car import V5

from tournament_worker.sim.builtin.dynamics import Fleet, replay
from tournament_worker.sim.protocol import BODY, CONTROL, SCRIPT
from tournament_worker.spec.conditions import LIMITS
from tournament_worker.vehicles.library import builtin_vehicle

every_car = pytest.mark.parametrize("name", ["v4", "v5", "v6"])
LOCK = math.radians(30)
ALIGNED = {"steering_offset_rad": 0.0}
AT_ONE_MPS = {"v4": 1.052, "v5": 1.054, "v6": 1.029}
"""The speeds of DeepRacer's traces under a steady command. Version 6's is that of its wheels."""


def drive(name, commands, grip=1.0, mass=1.0, motor=1.0, fleet=None, **figures):
    """The car's row after each (steering, speed, delay)."""
    if fleet is None:
        vehicle = builtin_vehicle(name)
        dynamics = vehicle.dynamics.model_copy(update=figures)
        fleet = Fleet(vehicle.model_copy(update={"dynamics": dynamics}), 1)
        fleet.reset(0, grip, mass, motor)
    bodies, path = np.zeros((1, 1), BODY), np.zeros(len(commands), BODY)
    for step, command in enumerate(commands):
        fleet.step(bodies, np.array([[(True, *command)]], CONTROL))
        path[step] = bodies[0, 0]
    return path


def wild_commands(seed, count=90, delay_s=0.0):
    random = np.random.default_rng(seed)
    return random.uniform([-LOCK, 0.1, delay_s - 0.15], [LOCK, 4, delay_s + 0.15], (count, 3))


@every_car
def test_a_car_told_to_stand_does_not_creep(name):
    path = drive(name, [(LOCK, 0, 0)] * 30)
    assert not any(path[field].any() for field in ("x", "y", "yaw"))


@every_car
def test_it_pulls_away_straight_and_settles_near_the_command(name):
    path = drive(name, [(0, 1, 0)] * 30, **ALIGNED)
    assert (np.diff(path["speed"]) > -1e-9).all()
    assert path["speed"][0] < 0.6
    assert path["speed"][14:] == pytest.approx(AT_ONE_MPS[name], abs=0.015)
    assert not path["y"].any()


@every_car
def test_its_wheels_are_mounted_so_that_it_pulls_a_little_to_the_left(name):
    end, vehicle = drive(name, [(0, 1, 0)] * 60)[-1], builtin_vehicle(name)
    bicycle = end["speed"] * vehicle.dynamics.steering_offset_rad / vehicle.body.wheelbase_m
    assert 0.3 * bicycle < end["yaw_rate"] < bicycle < 0.1


def test_the_surplus_of_speed_peaks_at_a_slow_pace_and_never_reorders_speeds():
    commands = np.array([-0.7, 0.02, 0.3, 0.7, 1, 1.5, 3])
    figures = {"slow_surplus": 0.5, "speed_gain": 1.0, **ALIGNED}
    speeds = np.array([drive("v5", [(0, c, 0)] * 45, **figures)["speed"][-1] for c in commands])
    assert (np.diff(speeds) > 0).all()
    assert (speeds / commands)[[0, 1, 3, 6]] == pytest.approx([1.5, 1.03, 1.5, 1.01], abs=0.01)


@pytest.mark.parametrize(
    ("factor", "tighter"), [("side_slip_factor", True), ("front_side_slip_factor", False)]
)
def test_softer_rear_tyres_tighten_a_turn_and_softer_front_ones_widen_it(factor, tighter):
    stiff, soft = (drive("v6", [(0.1, 2, 0)] * 30, **{factor: f})["yaw_rate"][-1] for f in (1, 2))
    assert (soft > stiff) == tighter
    assert soft != pytest.approx(stiff, rel=0.05)


@every_car
def test_full_throttle_ends_at_the_wheel_joints_limit(name):
    assert drive(name, [(0, 4, 0)] * 90)["speed"][-1] == pytest.approx(3.6, abs=0.01)


@every_car
def test_left_and_right_mirror_each_other(name):
    commands = wild_commands(1)
    left, right = (drive(name, commands * [side, 1, 1], **ALIGNED) for side in (1, -1))
    assert (left["x"] == right["x"]).all()
    assert (left["y"] == -right["y"]).all()


@every_car
def test_scrubbing_tyres_turn_wider_than_a_bicycle_but_inside_a_metre(name):
    end = drive(name, [(LOCK, 1, 0)] * 90)[-1]
    assert V5.body.wheelbase_m / math.tan(LOCK) < end["speed"] / end["yaw_rate"] < 0.75


@every_car
def test_it_recovers_from_a_spin(name):
    end = drive(name, [(LOCK, 4, 0)] * 60 + [(0, 1, 0)] * 60, **ALIGNED)[-1]
    assert (end["speed"], end["yaw_rate"]) == pytest.approx((AT_ONE_MPS[name], 0), abs=0.02)


@every_car
def test_it_is_stable_at_every_limit_of_the_conditions(name):
    limits = [LIMITS[key] for key in ("grip", "mass", "motor", "command_delay_s")]
    for grip, mass, motor, delay_s in itertools.product(*limits):
        path = drive(name, wild_commands(2, delay_s=delay_s), grip, mass, motor)
        moves_m = np.hypot(np.diff(path["x"]), np.diff(path["y"]))
        assert moves_m.max() <= 1.1 * 3.6 * motor * V5.step_s
        assert np.abs(path["yaw"]).max() <= math.pi
        steady = drive(name, [(0, 1, delay_s)] * 150, grip, mass, motor, **ALIGNED)
        assert (np.diff(steady["speed"]) > -1e-9).all()  # No chatter, however stiff the tyres.


@every_car
@pytest.mark.parametrize("handling", [{"grip": 0.5}, {"mass": 2.0}, {"motor": 0.8}])
def test_each_handicap_slows_the_start(name, handling):
    commands = [(0, 2, 0)] * 15
    assert drive(name, commands, **handling)["x"][-1] < drive(name, commands)["x"][-1] - 0.01


@every_car
def test_delay_acts_smoothly_and_stops_at_zero(name):
    def reach(delay_s):
        return drive(name, [(0, 1, delay_s)] * 30)["x"][-1]

    losses = -np.diff([reach(delay_s) for delay_s in np.arange(0, 0.02, 0.001)])
    assert (losses > 0).all()
    assert losses.mean() == pytest.approx(0.001, rel=0.2)
    assert reach(0) - reach(0.5) == pytest.approx(0.5 * AT_ONE_MPS[name], abs=0.01)
    assert reach(-0.2) == reach(-1) > reach(0)


def test_a_car_forgets_everything_when_it_is_reset_or_held():
    expected = drive("v4", wild_commands(3))
    fleet = Fleet(builtin_vehicle("v4"), 1)
    fleet.reset(0, grip=0.3)
    drive("v4", wild_commands(4, delay_s=0.4), fleet=fleet)
    fleet.reset(0)
    assert (drive("v4", wild_commands(3), fleet=fleet) == expected).all()

    bodies = np.array([[(1, 2, 3, 4, 5, True)]], BODY)
    fleet.step(bodies, np.array([[(False, LOCK, 4, 0)]], CONTROL))
    assert bodies[0, 0].tolist() == (1, 2, 3, 0, 0, True)
    assert (drive("v4", wild_commands(3), fleet=fleet) == expected).all()


def test_a_car_moves_the_same_in_any_batch_and_leaves_other_bodies_alone():
    fleet, bodies = Fleet(builtin_vehicle("v5"), 6), np.zeros((3, 3), BODY)
    fleet.reset(3, grip=0.7)
    bodies["speed"][:, 2] = 0.2
    for commands in zip(*(wild_commands(car) for car in range(6)), strict=True):
        fleet.step(bodies, np.array([(True, *each) for each in commands], CONTROL).reshape(3, 2))
    assert bodies[1, 1] == drive("v5", wild_commands(3), grip=0.7)[-1]
    assert bodies[2, 0] == drive("v5", wild_commands(4))[-1]
    assert bodies[0, 2].tolist() == (0, 0, 0, 0.2, 0, False)


def test_tables_of_the_wrong_size_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        Fleet(builtin_vehicle("v5"), 2).step(np.zeros((1, 1), BODY), np.zeros((1, 2), CONTROL))


def test_a_replay_is_the_car_that_races():
    commands = wild_commands(5) * [1, 1, 0]
    script = np.array([(V5.step_s, True, *command[:2]) for command in commands], SCRIPT)
    path = drive("v6", commands)
    assert replay(builtin_vehicle("v6"), script).tolist() == [
        list(pose) for pose in path[["x", "y", "yaw"]].tolist()
    ]
