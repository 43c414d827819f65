import math

import numpy as np
import pytest
import shapely
from support.car import V5
from support.f1tenth import CAR, outlines

from tournament_worker.sim.builtin.dynamics import Fleet
from tournament_worker.sim.protocol import BODY, CONTROL
from tournament_worker.track.barriers import bundled

ROOM = shapely.box(-30, -4, 30, 4, ccw=False)
both_models = pytest.mark.parametrize("vehicle", [CAR, V5], ids=["f1tenth", "v5"])


def drive(vehicle, poses, commands, held=(), room=ROOM):
    """(steps, cars) rows. `commands` is (steps, cars, 2)."""
    fleet = Fleet(vehicle, len(poses), bundled([np.array(room.exterior.coords)]))
    bodies = np.array([[(*pose, 0, 0, True) for pose in poses]], BODY)
    path = np.zeros((len(commands), len(poses)), BODY)
    for step, row in enumerate(commands):
        controls = [[(slot not in held, *command, 0) for slot, command in enumerate(row)]]
        fleet.step(bodies, np.array(controls, CONTROL))
        path[step] = bodies[0]
    return path


@both_models
def test_a_faster_car_pushes_a_slower_one_along(vehicle):
    commands, poses = [[(0, 3), (0, 0.5)]] * 2 * vehicle.control_rate_hz, [(0, 0, 0), (1, 0, 0)]
    pushed = drive(vehicle, poses, commands)
    alone = drive(vehicle, [(0, 2, 0), poses[1]], commands)
    assert pushed["x"][-1, 1] > alone["x"][-1, 1] + 0.2
    assert pushed["x"][-1, 0] < alone["x"][-1, 0] - 0.5
    assert np.diff(pushed["x"]).min() > vehicle.body.length_m - 0.01


@both_models
def test_a_wall_stops_a_car_and_leaves_its_heading(vehicle):
    path = drive(vehicle, [(0, 0, 1.2)], [[(0, 3)]] * 4 * vehicle.control_rate_hz)
    assert shapely.contains(ROOM, outlines(path, vehicle.body)).all()
    assert shapely.distance(ROOM.exterior, outlines(path[-1, 0], vehicle.body)) < 0.03
    assert abs(path["speed"][-1, 0]) < 0.3
    assert path["yaw"][-1, 0] == pytest.approx(1.2, abs=0.15)


def test_a_car_backs_away_from_a_wall():
    path = drive(CAR, [(0, 3, math.pi / 2)], [[(0, 2)]] * 80 + [[(0, -2)]] * 60)
    assert path["y"][79, 0] > 3.7 > 2 > path["y"][-1, 0]


def test_cars_that_meet_head_on_at_top_speed_stop_each_other():
    path = drive(CAR, [(-28, 0, 0), (28, 0, math.pi)], [[(0, 20), (0, 20)]] * 140)
    assert path["speed"].max() > 17
    assert path["x"][-1] == pytest.approx([-0.29, 0.29], abs=0.01)


def test_a_blow_to_the_tail_turns_a_car():
    path = drive(CAR, [(0, 0, 0), (0.6, -1.2, math.pi / 2)], [[(0, 2), (0, 3)]] * 40)
    assert path["yaw"][-1, 0] < -0.02


def test_a_held_car_does_not_give_way():
    path = drive(CAR, [(0, 0, 0), (2, 0, 0)], [[(0, 5), (0, 5)]] * 60, held={1})
    assert path["x"][-1] == pytest.approx([1.42, 2], abs=0.01)


@both_models
def test_a_crowd_in_a_small_room_stays_out_of_the_walls_and_each_other(vehicle):
    room, random = shapely.box(-2, -1, 2, 1, ccw=False), np.random.default_rng(1)
    poses = [(x, y, 0) for x in (-1.5, -0.5, 0.5, 1.5) for y in (-0.5, 0.5)]
    commands = random.uniform([-0.4, -4], [0.4, 4], (15, 8, 2)).repeat(20, axis=0)
    bodies = outlines(drive(vehicle, poses, commands.tolist(), room=room), vehicle.body)
    assert shapely.contains(room, bodies).all()
    first, second = np.triu_indices(8, 1)
    assert (shapely.distance(bodies[:, first], bodies[:, second]) < 1e-3).sum() > 100
    shared_m2 = shapely.area(shapely.intersection(bodies[:, first], bodies[:, second]))
    assert shared_m2.max() < 0.005 * vehicle.body.length_m
