"""Gazebo's entity states: their logic, and their services wherever `gazebo_msgs` is installed."""

import math
import os

import numpy as np
import pytest
from geometry_msgs.msg import Quaternion
from support.observer import Observer
from support.racing import batch_of, order_of, pace_car
from support.runs import Run, pace_cars, write_tournament

from tournament_worker.nodes.entities import Entities, RefusedError, State, pose_of, yaw_of
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.race.heat import Heat
from tournament_worker.storage.locations import open_store
from tournament_worker.track.projection import pose_at

DOMAIN = 222
ORDER = {"obstacles": 2, "bots": 1, "time_limit_s": 1}


class World:
    def __init__(self):
        self.order = order_of(pace_car(1.0), pace_car(1.2), **ORDER)
        self.batch = batch_of(self.order)
        cars = ["racecar_0", "racecar_1", "racecar_2"]
        self.entities = Entities(self.batch, cars)

    def step(self, steps=1):
        for _ in range(steps):
            self.entities.apply_moves()
            self.batch.step(np.tile([0.0, 1.0], (1, 2, 1)), np.full((1, 2), -1))


@pytest.fixture
def world():
    return World()


def test_every_body_has_a_name_and_a_velocity_in_the_world(world):
    world.step(10)
    states = world.entities.states()
    assert list(states) == ["racecar_0", "racecar_1", "obstacle_0", "obstacle_1", "bot_car_0"]
    body, car = world.batch.bodies[0, 0], states["racecar_0"]
    assert (car.x, car.y) == (body["x"], body["y"])
    ahead, left = world.batch.simulator.velocities(0)[0]
    assert ahead == body["speed"]
    assert math.hypot(car.vx, car.vy) == pytest.approx(math.hypot(ahead, left))
    assert body["speed"] > 0.3
    assert math.atan2(car.vy, car.vx) == pytest.approx(body["yaw"] + math.atan2(left, ahead))


def test_a_move_shows_at_once_and_is_recorded_as_an_intervention(world):
    world.step(3)
    pose = pose_at(world.batch.track.ribbon, 0.9, -0.5)
    world.entities.move("racecar_1", pose, "world")
    assert world.entities.get("racecar_1", "") == pytest.approx(State(*pose))
    world.step()
    assert world.entities.get("racecar_1", "") == pytest.approx(State(*pose))
    world.step(11)
    assert world.entities.get("racecar_1", "").x != pytest.approx(pose[0]), "it drives on"

    heat = Heat(world.order)
    heat.add(world.batch.result(0))
    assert [(i.rule, i.slot, i.step, i.penalty_s) for i in heat.finish().record.incidents] == [
        ("intervention", 1, 4, 0)
    ]


def test_a_pose_may_be_relative_to_another_body(world):
    world.entities.move("racecar_0", (1.0, 1.0, math.pi / 2), "")
    world.entities.move("racecar_1", (0.5, 0.25, math.pi / 4), "racecar_0")
    assert world.entities.get("racecar_1", "")[:3] == pytest.approx((0.75, 1.5, 0.75 * math.pi))
    relative = world.entities.get("racecar_1", "racecar_0")
    assert relative[:3] == pytest.approx((0.5, 0.25, math.pi / 4))


@pytest.mark.parametrize(
    ("name", "pose", "frame", "message"),
    [
        ("racecar_2", (0, 0, 0), "", "there is no 'racecar_2', only racecar_0, racecar_1, "),
        ("racecar_0", (0, 0, 0), "map", "there is no 'map'"),
        ("obstacle_0", (0, 0, 0), "", "not a car that is racing"),
        ("racecar_0", (1e300, 0, 0), "", "outside the walls"),
        ("racecar_0", (math.nan, 0, 0), "", "outside the walls"),
        ("racecar_0", (0, 0, math.nan), "", "not a number"),
    ],
)
def test_an_impossible_move_is_refused(world, name, pose, frame, message):
    before = world.entities.states()
    with pytest.raises(RefusedError, match=message):
        world.entities.move(name, pose, frame)
    assert world.entities.states() == before


def test_a_car_that_is_out_cannot_be_brought_back(world):
    world.batch.forfeit(0, 0, "gave up")
    with pytest.raises(RefusedError):
        world.entities.move("racecar_0", (0, 0, 0), "")
    world.step()
    assert "racecar_0" not in world.entities.states()


def test_headings_survive_as_quaternions_of_any_length():
    assert yaw_of(pose_of(State(yaw=-2.5)).orientation) == pytest.approx(-2.5)
    assert yaw_of(Quaternion(z=3.0, w=3.0)) == pytest.approx(math.pi / 2)
    assert yaw_of(Quaternion(w=0.0)) == 0


def test_the_topic_and_the_services(tmp_path):
    services = pytest.importorskip("gazebo_msgs.srv", reason="gazebo_msgs comes only with ROS 2")
    from gazebo_msgs.msg import EntityState, ModelStates

    race = {"obstacles": 1, "time_limit_s": 3}
    file = write_tournament(tmp_path, format="time_trial", entrants=pace_cars(1.0), race=race)
    arguments = (file, "--out", tmp_path / "out", "--time-scale", 1)
    environment = os.environ | {"ROS_DOMAIN_ID": str(DOMAIN)}
    with Observer(DOMAIN) as observer, Run(tmp_path / "log", *arguments, env=environment) as run:

        def call(kind, service, **request):
            client = observer.node.create_client(kind, f"/gazebo/{service}_entity_state")
            observer.until(client.service_is_ready, service)
            future = client.call_async(kind.Request(**request))
            observer.until(future.done, service)
            return future.result()

        states = observer.listen(ModelStates, "/gazebo/model_states")
        observer.until(lambda: len(states) > 3, "model states")
        observer.call("/gazebo/pause_physics")
        assert states[0].name == ["racecar", "obstacle_0"]
        there = EntityState(name="racecar", pose=pose_of(State(1.25, 0.125, 0.25)))
        assert call(services.SetEntityState, "set", state=there).success
        assert call(services.GetEntityState, "get", name="racecar").state == there
        assert not call(services.GetEntityState, "get", name="nobody").success
        assert not call(services.SetEntityState, "set", state=EntityState(name="nobody")).success
        observer.call("/gazebo/unpause_physics")
        observer.until(lambda: any(s.pose[0] == there.pose for s in states), "the move")
        run.finish()
    stored = StoredOutput(open_store(str(tmp_path / "out")))
    assert "intervention" in [i.rule for i in stored.record(stored.heat_ids()[0]).incidents]
