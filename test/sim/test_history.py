"""How old each sensor's view of the bodies is."""

import dataclasses
import math

import numpy as np
import pytest
from support.gazebo import world_on

from tournament_worker.sim.history import History
from tournament_worker.sim.protocol import BODY, CONTROL, Kind
from tournament_worker.vehicles.library import read_vehicle


class Run:
    """Two arenas in which a car and a bot go east at 1 m/s, so that x tells the time."""

    def __init__(self, keys=""):
        self.vehicle = read_vehicle(f"extends: v6\n{keys}".encode(), "car.yaml")
        world = dataclasses.replace(world_on("oval", Kind.CAR, Kind.BOT), vehicle=self.vehicle)
        self.history, self.bodies = History(world, 2), np.zeros((2, 2), BODY)
        self.bodies["speed"] = 1
        for arena in range(2):
            self.history.begin(arena, self.bodies)

    def step(self, steps=1, driving=True):
        for _ in range(steps):
            self.bodies["x"] += self.vehicle.step_s
            self.history.step(self.bodies, np.array([[(driving, 0, 0, 0)]] * 2, CONTROL))
        return self

    def seen(self, sensor, axis="x"):
        return self.history.seen_by(self.vehicle.sensors[sensor], self.bodies)[axis]


@pytest.mark.parametrize("rate_hz", [5, 15, 30, 100])
def test_a_sensors_age_is_in_seconds_at_any_control_rate(rate_hz):
    run = Run(f"control_rate_hz: {rate_hz}")
    for step in range(1, rate_hz + 1):
        now_s = run.step().bodies["x"][0, 0]
        assert run.seen("camera") == pytest.approx(max(now_s - 0.06, 0))
        assert run.seen("lidar") == pytest.approx(10 * step // rate_hz / 10)
        assert run.seen("topdown") == pytest.approx(now_s)


def test_a_lidar_without_a_rate_scans_at_every_step():
    run = Run("lidars: {lidar: {rate_hz: null}}").step(4)
    assert (run.seen("lidar") == run.bodies["x"]).all()
    assert run.history.scans(run.vehicle.lidars["lidar"]).tolist() == [4, 4]


def test_no_sensor_looks_back_across_a_reset():
    run = Run("cameras: {camera: {delay_s: 0.2}}").step(15)
    run.bodies["x"][:, 0] = 5
    run.step(driving=False).step()
    assert run.seen("camera")[0] == pytest.approx([5 + 1 / 15, 17 / 15 - 0.2])


def test_a_new_trial_in_one_arena_leaves_the_other_alone():
    run = Run().step(4)
    run.bodies["x"][0] = 7
    run.history.begin(0, run.bodies)
    assert run.step().seen("lidar")[:, 0] == pytest.approx([7, 0.3])


def test_a_heading_turns_the_short_way_round():
    run = Run()
    for yaw in (3.1, -3.1):
        run.bodies["yaw"] = yaw
        run.step()
    assert run.seen("camera", "yaw") == pytest.approx(3.1 + 0.1 * (math.tau - 6.2))
