"""Heats that share their repeated steps end exactly as they do when every step is decided."""

import itertools

import numpy as np
import pytest
from support.entrants import RECORDED
from support.needs import ROOT
from support.networks import PYTHON_ENTRANT
from support.pinned import RANGES, UNITY, listener
from support.racing import entrant, order_of, pace_car, race
from support.worlds import world, write_yard

from tournament_worker.base.errors import TournamentError
from tournament_worker.policies.network.policy import NetworkPolicy
from tournament_worker.policies.protocol import Fault
from tournament_worker.race.sharing.drivers import Known
from tournament_worker.spec.conditions import Conditions
from tournament_worker.track.world.edition import edition_of_car

SHORT = {"time_limit_s": 2.5, "off_track_penalty_s": 0.5, "collision_penalty_s": 0.5}


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    """A change of any pixel shows in the answers of the first three."""
    folder = tmp_path_factory.mktemp("networks")
    sensors = {"camera": "FRONT_FACING_CAMERA", "stereo": "STEREO_CAMERAS", "stack": "topdown"}
    entries = {name: listener(folder, sensor, RANGES) for name, sensor in sensors.items()}
    return {
        **{n: entrant(folder / e["model"], n, **e.get("options", {})) for n, e in entries.items()},
        "with lidar": entrant(RECORDED / "stereo_lidar", "with lidar"),
        "recurrent": entrant(RECORDED / "unity_recurrent", "recurrent", **UNITY),
        "falcon": entrant(ROOT / "config/models/falcon", "falcon"),
    }


def round_robin(*field, seeds=(1,), **settings):
    pairs = itertools.product(seeds, itertools.permutations(field, 2))
    return [
        order_of(*pair, seed=seed, **SHORT | settings).model_copy(update={"id": str(number)})
        for number, (seed, pair) in enumerate(pairs)
    ]


def shared(orders, arenas=None):
    """The heats with short cuts, once they have matched those without."""
    heats = race(*orders, arenas=arenas, known=Known())
    plain = race(*orders)
    assert [heat.record for heat in heats] == [heat.record for heat in plain]
    assert not any(heat.repeated for heat in plain)
    return heats


def computed(heats):
    return sum(heat.record.decisions - heat.repeated for heat in heats)


@pytest.mark.parametrize("arenas", [None, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"contact": "physical"},
        {"obstacles": 2, "bots": 2, "laps": 2, "continuous": False, "time_limit_s": 1.5},
        {"conditions": Conditions(sensor_noise=0.02), "time_limit_s": 1},
        {"contact": "none", "bots": 3},
    ],
    ids=["plain", "physical", "traffic", "noise", "no contact"],
)
def test_camera_networks_share_steps(networks, settings, arenas):
    field = networks["camera"], networks["stereo"], pace_car(1.8)
    assert any(heat.repeated for heat in shared(round_robin(*field, **settings), arenas))


def test_the_same_pose_in_another_light_or_scene_is_another_picture(networks):
    still = {"start_along_m": 0, "start_across_m": 0, "start_yaw_deg": 0}
    looks = [{}, {"lighting": 0.7}, {"colours": 0.5}, {"sensor_noise": 0.02}]
    orders = [
        order_of(networks["camera"], seed=seed, conditions=Conditions(**still, **look), **SHORT)
        for seed, look in enumerate(looks * 2)
    ]
    shared(orders)
    known, palette = Known(), orders[0].palette.model_copy(update={"road": (90, 20, 20)})
    for order in (orders[0], orders[0].model_copy(update={"palette": palette})):
        assert race(order, known=known)[0].record == race(order)[0].record


@pytest.mark.slow
def test_steps_are_shared_in_a_world(networks, tmp_path):
    yard = world(write_yard(tmp_path, edition_of_car("v6")))
    orders = round_robin(networks["camera"], pace_car(), pace_car(1.8), track=yard)
    assert any(heat.repeated for heat in shared(orders, arenas=2))


@pytest.mark.parametrize("name", ["stack", "with lidar", "recurrent"])
@pytest.mark.parametrize("arenas", [None, 2])
def test_networks_with_a_past_or_more_sensors_get_all_that_they_would(networks, name, arenas):
    rivals = pace_car(1.8), pace_car(2.5)
    heats = shared(round_robin(networks[name], *rivals, grid_gap_m=2), arenas)
    assert any(heat.repeated for heat in heats) == (name != "recurrent")


def test_a_car_that_sees_no_rival_is_decided_once_for_all_of_them(networks):
    rivals = [pace_car(speed) for speed in (0.5, 0.6, 0.7)]
    orders = [
        order_of(networks["falcon"], rival, time_limit_s=2).model_copy(update={"id": rival.name})
        for rival in rivals
    ]
    assert computed(shared(orders)) == 30 * (len(rivals) + 1)


@pytest.mark.parametrize("arenas", [None, 1, 5])
@pytest.mark.parametrize("trials", [1, 2])
def test_without_contact_each_entrant_runs_once_for_each_slot_and_seed(networks, arenas, trials):
    field = networks["recurrent"], entrant("builtin:random"), pace_car(), pace_car(3.0)
    settings = {"contact": "none", "laps": trials, "continuous": False, "max_resets": 0}
    heats = shared(round_robin(*field, seeds=(1, 2), obstacles=2, **settings), arenas)
    assert computed(heats) * (len(field) - 1) == sum(heat.record.decisions for heat in heats)


def test_a_run_that_a_rival_may_cut_short_is_not_shared():
    field = pace_car(), pace_car(2.0), entrant("builtin:straight", speed=3)
    orders = round_robin(*field, contact="none", done_condition="any", max_resets=0)
    assert not any(heat.repeated for heat in shared(orders))


@pytest.mark.slow
def test_a_python_entrant_runs_once_too_and_its_fault_counts_in_every_heat():
    faulty = entrant(PYTHON_ENTRANT, "faulty", fault="returns_nan", at_step=5)
    orders = [
        order_of(faulty, pace_car(speed), contact="none", **SHORT).model_copy(
            update={"id": str(speed)}
        )
        for speed in (1.0, 1.1, 1.2)
    ]
    heats = shared(orders, arenas=2)
    assert [heat.record.cars[0].status for heat in heats] == ["forfeit"] * 3
    assert [bool(heat.repeated) for heat in heats] == [False, True, False]


@pytest.mark.parametrize("contact", ["ruled", "none"])
def test_a_missed_deadline_is_not_remembered(networks, monkeypatch, contact):
    orders = round_robin(networks["camera"], pace_car(0.5), pace_car(0.6), contact=contact)[:2]
    act, known = NetworkPolicy.act, Known()

    def too_late(policy, seats, observations, timeout_s):
        actions = act(policy, seats, observations, timeout_s)
        actions.commands[:] = np.pi
        actions.faults = dict.fromkeys(range(len(seats)), Fault("late", timed_out=True))
        return actions

    with monkeypatch.context() as patch:
        patch.setattr(NetworkPolicy, "act", too_late)
        assert all(heat.timed_out for heat in race(*orders, known=known))
    again = race(*orders, known=known)
    assert [heat.record for heat in again] == [heat.record for heat in race(*orders)]


def test_a_run_that_could_not_start_is_not_remembered(networks, monkeypatch):
    order, known = order_of(networks["camera"], pace_car(), contact="none", **SHORT), Known()

    def fail(policy, seat, seed):
        raise TournamentError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(NetworkPolicy, "begin", fail)
        with pytest.raises(TournamentError):
            race(order, known=known)
    assert race(order, known=known)[0].record == race(order)[0].record
