"""With its default options, the pace car keeps to the road in every built-in car."""

import numpy as np
import pytest
from support.racing import entrant, order_of, race

from tournament_worker.track.builtin import LAYOUTS
from tournament_worker.track.waypoints import from_centre_line
from tournament_worker.vehicles.library import BUILT_IN, read_vehicle

DEEPRACERS = [car for car in BUILT_IN if car != "f1tenth"]
WEAVER = b"""
extends: v6
dynamics: {delay_s: 0.008, steering_lag_s: 0.48, steering_gain: 1.19, steering_offset_rad: 0,
  drive_lag_s: 0.16, acceleration_mps2: 3.9, grip: 0.24, side_grip: 0.33, slip_mps: 0.13,
  gyration_m: 0.117}
"""
"""Its steering is late and strong, so it swings wider with each wave of the road."""


@pytest.fixture
def waves(tmp_path):
    """Like Tokyo_Training_track: a narrow road, whose short waves lead into a tight bend."""
    share, quarter = np.arange(60) / 60, 0.5 * np.exp(0.5j * np.pi * np.arange(8) / 8)
    half = np.r_[
        np.arange(-2, 0, 0.1),
        4.5 * share + 0.13j * (1 - np.cos(6 * np.pi * share)),
        4.5 + 0.5j - 1j * quarter,
        5 + 1j * np.arange(0.5, 2.45, 0.1),
        4.5 + 2.5j + quarter,
    ]
    line = np.r_[half, 2.5 + 3j - half]
    side_m = np.full(len(line), 0.33)
    waypoints = from_centre_line(np.c_[line.real, line.imag], side_m, side_m, closed=True)
    np.save(tmp_path / "waves.npy", waypoints)
    return tmp_path / "waves.npy"


def mishaps(track, car, own_vehicle=None):
    """Of three seeds in each direction."""
    found = []
    for reverse in (False, True):
        order = order_of(entrant("builtin:centerline"), track=track, car=car, reverse=reverse)
        changes = [{"id": str(seed), "seed": seed, "own_vehicle": own_vehicle} for seed in range(3)]
        for heat in race(*(order.model_copy(update=each) for each in changes)):
            found += [incident.rule for incident in heat.record.incidents]
            found += [one.status for one in heat.record.cars if one.status != "finished"]
    return found


@pytest.mark.parametrize("car", DEEPRACERS)
def test_it_rides_short_waves_into_a_tight_bend(waves, car):
    assert mishaps(waves, car) == []


def test_those_waves_throw_off_a_car_that_weaves(waves):
    assert "off_track" in mishaps(waves, "v4", read_vehicle(WEAVER, "weaver.yaml"))


@pytest.mark.parametrize("car", ["v1", "v4"])
def test_the_cars_with_the_slowest_steering_lap_every_built_in_track(car):
    assert {track: found for track in LAYOUTS if (found := mishaps(track, car))} == {}
