import itertools
import math

import numpy as np
import pytest
from support.f1tenth import CAR

from tournament_worker.base.errors import InputError
from tournament_worker.sim.builtin.dynamics import Fleet
from tournament_worker.sim.protocol import BODY, CONTROL
from tournament_worker.spec.conditions import LIMITS
from tournament_worker.vehicles.library import read_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

AS_THE_GYM = read_vehicle(
    b"extends: f1tenth\ncontrol_rate_hz: 100\nphysics_substeps: 1", "gym.yaml"
)


def drive(commands, vehicle=CAR, delay_s=0.0, **factors):
    """The car's row after each (steering, speed)."""
    fleet, bodies, path = Fleet(vehicle, 1), np.zeros((1, 1), BODY), np.zeros(len(commands), BODY)
    fleet.reset(0, **factors)
    for step, command in enumerate(commands):
        fleet.step(bodies, np.array([[(True, *command, delay_s)]], CONTROL))
        path[step] = bodies[0, 0]
    return path


@pytest.mark.parametrize(
    "name", ["brake_in_turn", "crawl_full_lock", "slalom", "step_steer", "straight_brake"]
)
def test_at_the_gyms_step_it_follows_the_gyms_car(shared, name):
    file = shared / f"f1tenth/reference/open_loop_{name}.csv"
    theirs = np.genfromtxt(file, delimiter=",", names=True)[1:]
    ours = drive(theirs[["cmd_steer", "cmd_speed"]].tolist(), AS_THE_GYM)
    assert np.hypot(ours["x"] - theirs["x"], ours["y"] - theirs["y"]).max() < 1e-5
    assert ours["speed"] == pytest.approx(theirs["speed"], abs=1e-9)


@pytest.mark.parametrize("speed", [-0.4, -1, -2])
def test_in_reverse_it_turns_as_its_wheels_point(speed):
    end = drive([(0.2, speed)] * 200)[-1]
    assert end["speed"] == pytest.approx(speed, rel=0.01)
    assert end["yaw_rate"] == pytest.approx(speed * math.tan(0.2) / CAR.body.wheelbase_m, rel=0.1)


def test_steering_acts_two_substeps_late_and_speed_at_once():
    path = drive([(0.3, 0.4)] * 3, AS_THE_GYM)
    assert path["speed"][0] > 0
    assert list(path["yaw"] > 0) == [False, False, True]


def test_a_command_delay_shifts_the_whole_drive():
    commands = [(0.2, 3)] * 20 + [(-0.3, 1)] * 20
    assert drive(commands, delay_s=0.05)[2:]["x"] == pytest.approx(drive(commands)[:-2]["x"])


def test_a_car_that_has_stopped_reports_no_turning():
    end = drive([(0.4, 6)] * 60 + [(0.4, 0)] * 60)[-1]
    assert (end["speed"], end["yaw_rate"]) == pytest.approx((0, 0), abs=1e-6)


def test_conditions_change_the_turn_and_the_acceleration():
    def speed(**factors):
        return drive([(0, 8)] * 10, **factors)["speed"][-1]

    def yaw_rate(**factors):
        return drive([(0.1, 6)] * 160, **factors)["yaw_rate"][-1]

    assert speed(motor=0.5) == pytest.approx(speed() / 2) == speed(mass=2)
    assert yaw_rate(grip=0.5) < 0.9 * yaw_rate()


def test_no_commands_or_conditions_make_it_diverge():
    random, names = np.random.default_rng(0), ("grip", "mass", "motor")
    for factors in itertools.product(*(LIMITS[name] for name in names)):
        commands = random.uniform([-1, -5], [1, 20], (12, 2)).repeat(20, axis=0)
        path = drive(commands.tolist(), **dict(zip(names, factors, strict=True)))
        assert np.hypot(np.diff(path["x"]), np.diff(path["y"])).max() < 0.55
        assert np.abs(path["yaw_rate"]).max() <= 50


def test_the_vehicle_survives_being_stored():
    assert Vehicle.model_validate_json(CAR.model_dump_json()) == CAR


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("dynamics: {grip: -1}", "line 2: dynamics.grip is -1; it must be greater than 0"),
        ("dynamics: {slip_mps: 1}", "line 2: dynamics.slip_mps is an unknown key"),
        ("dynamics: {yaw_inertia_kgm2: 0.001}", "yaw_inertia_kgm2 must be 0.0108 or more"),
        ("control_rate_hz: 10", "it drives 2.0 m between decisions"),
    ],
)
def test_a_bad_figure_is_named(keys, message):
    with pytest.raises(InputError, match=message):
        read_vehicle(f"extends: f1tenth\n{keys}".encode(), "mine.yaml")
