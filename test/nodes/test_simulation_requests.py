"""The meaning of `simulation_interfaces`' requests. They are built here field for field."""

import math
from types import SimpleNamespace as Fields

import numpy as np
import pytest
from geometry_msgs.msg import Twist, Vector3
from std_msgs.msg import Header
from support.racing import batch_of, order_of, pace_car

from tournament_worker.nodes import simulation_requests as requests
from tournament_worker.nodes.entities import Entities, State, pose_of, twist_of
from tournament_worker.nodes.simulation_requests import RequestError

UNSUPPORTED, NOT_FOUND, FAILED, INVALID_POSE, ALREADY = 0, 2, 4, 101, 101
STOPPED, PLAYING, PAUSED, QUITTING = range(4)
ROBOT, DYNAMIC, STATIC = 1, 4, 5
BOX, SPHERE = 1, 3


@pytest.fixture
def entities():
    batch = batch_of(order_of(pace_car(1.0), pace_car(1.2), obstacles=1, bots=1, time_limit_s=1))
    for _ in range(5):
        batch.step(np.tile([0.0, 1.0], (1, 2, 1)), np.full((1, 2), -1))
    return Entities(batch, ["racecar_0", "racecar_1"])


def found(entities, name="", categories=(), tags=(), shape=0, points=()):
    filters = Fields(
        filter=name,
        categories=[Fields(category=category) for category in categories],
        tags=Fields(tags=tags),
        bounds=Fields(type=shape, points=[Vector3(x=x, y=y, z=z) for x, y, z in points]),
    )
    return list(requests.matching(entities, filters))


def put(entities, name="racecar_0", to=(1.0, 1.0), frame="", w=None, **flags):
    state = State(*to)
    wanted = Fields(header=Header(frame_id=frame), pose=pose_of(state), twist=twist_of(state))
    if w is not None:
        wanted.pose.orientation.w = w
    requests.place(entities, Fields(entity=name, state=wanted, **flags))
    return requests.state_of(entities, name)


def code_of(call, *arguments, **keywords):
    with pytest.raises(RequestError, match=r"\w") as raised:
        call(*arguments, **keywords)
    return raised.value.code


def test_filters_apply_together(entities):
    assert found(entities) == ["racecar_0", "racecar_1", "obstacle_0", "bot_car_0"]
    assert found(entities, "car_0$") == ["racecar_0", "bot_car_0"]
    assert found(entities, categories=[STATIC, DYNAMIC]) == ["obstacle_0", "bot_car_0"]
    assert found(entities, "_0", [ROBOT]) == ["racecar_0"]


def test_a_sphere_finds_the_bodies_that_it_touches(entities):
    put(entities, to=(1.0, 1.0, math.pi / 2))
    body = entities.world_spec.vehicle.body
    for centre in (
        (1.0, 1.5 + body.length_m / 2, 0.0),
        (0.5 - body.width_m / 2, 1.0, 0.0),
        (1.0, 1.0, 0.5 + body.height_m),
    ):
        for radius, names in ((0.499, []), (0.501, ["racecar_0"])):
            points = [centre, (radius, 0.0, 0.0)]
            assert found(entities, "racecar_0", shape=SPHERE, points=points) == names


def test_a_filter_that_cannot_be_applied_is_refused(entities):
    assert code_of(found, entities, tags=["red"]) == UNSUPPORTED
    assert code_of(found, entities, shape=BOX) == UNSUPPORTED
    assert code_of(found, entities, "car_[[:digit:]]") == UNSUPPORTED
    assert code_of(found, entities, shape=SPHERE) == FAILED
    assert code_of(found, entities, "(") == FAILED


def test_a_car_is_put_at_rest_in_any_known_frame(entities):
    for frame in ("", "world", "map"):
        assert put(entities, to=(1.0, 1.0, math.pi / 2), frame=frame) == pytest.approx(
            State(1, 1, math.pi / 2)
        )
    for frame in ("racecar_0", "racecar_0/base_link"):
        placed = put(entities, "racecar_1", (0.5, 0.25, math.pi / 4), frame)
        assert placed == pytest.approx(State(0.75, 1.5, 0.75 * math.pi))


def test_the_flags_of_version_2_choose_what_is_set(entities):
    before, moving = requests.state_of(entities, "racecar_0"), (1.0, 1.0, 0.0, 2.0)
    assert twist_of(before) != Twist()
    assert put(entities, set_pose=False, set_twist=False) == before
    assert put(entities, set_pose=False, set_twist=True) == pytest.approx(State(*before[:3]))
    assert put(entities, to=moving, set_pose=True, set_twist=False) == State(1, 1)


def test_an_impossible_move_gets_its_code_and_changes_nothing(entities):
    before = entities.states()
    assert code_of(put, entities, "nobody") == NOT_FOUND
    assert code_of(put, entities, frame="nowhere") == NOT_FOUND
    assert code_of(put, entities, "obstacle_0") == FAILED
    assert code_of(put, entities, to=(1.0, 1.0, 0.0, 2.0)) == FAILED
    for x in (1e300, math.inf, math.nan):
        assert code_of(put, entities, to=(x, 1.0)) == INVALID_POSE
    for w in (0.0, math.inf, math.nan):
        assert code_of(put, entities, w=w) == INVALID_POSE
    assert entities.states() == before


class Race:
    def __init__(self):
        self.held = self.stopped_from_outside = False

    @property
    def paused(self):
        return self.held or self.stopped_from_outside

    def pause(self):
        self.stopped_from_outside = True

    def unpause(self):
        self.stopped_from_outside = False


def test_a_race_is_paused_and_played_and_nothing_else():
    race = Race()
    for target in (PAUSED, PLAYING):
        requests.change_state(race, target)
        assert code_of(requests.change_state, race, target) == ALREADY
        assert code_of(requests.change_state, race, STOPPED) == UNSUPPORTED
        assert code_of(requests.change_state, race, QUITTING) == UNSUPPORTED
        assert race.paused == (target == PAUSED)


def test_a_pause_that_is_asked_for_between_trials_lasts():
    race = Race()
    race.held = True
    assert code_of(requests.change_state, race, PAUSED) == ALREADY
    race.held = False
    assert race.paused
