"""The rules that DeepRacer's settings can switch on."""

from types import SimpleNamespace

import pytest
from support.racing import Puppets, entrant, order_of, pace_car, race

from tournament_worker.outputs.simtrace import simtrace
from tournament_worker.race.steps import Status

INNER = 0.5


def crash(puppets, at_m):
    """Drive into the obstacle there, and serve the penalty. Returns where the car is put."""
    (row,) = puppets.put(puppets.at(at_m - 0.7, INNER))
    for along_m in (0.6, 0.5, 0.4, 0.3):
        if row["status"] == Status.IN_PROGRESS:
            (row,) = puppets.put(puppets.at(at_m - along_m, INNER))
    assert row["status"] == Status.CRASHED
    return puppets.put()[0]["distance_m"]


@pytest.mark.parametrize(
    ("mercy", "places_m", "counts"),
    [
        ({}, [-1, -1, -1], "000"),
        ({"mercy_resets": 3}, [-1, -1, 1], "123"),
        ({"mercy_resets": 2, "reset_ahead_m": 0.6}, [-1, 0.6, -1], "121"),
    ],
)
def test_mercy_puts_a_car_past_the_obstacle_that_it_keeps_hitting(mercy, places_m, counts):
    puppets = Puppets(obstacles={"positions": [(0.12, "inner")]}, collision_penalty_s=0, **mercy)
    at_m = 0.12 * puppets.track.length_m
    assert [crash(puppets, at_m) - at_m for _ in places_m] == pytest.approx(places_m, abs=0.02)
    trace = simtrace(
        SimpleNamespace(order=puppets.order), [puppets.batch.result(0).steps], 0
    ).decode()
    rows = [line.split(",") for line in trace.splitlines() if ",crashed," in line]
    assert "".join(row[-2] for row in rows) == counts


def test_mercy_never_lifts_a_car_over_the_line():
    puppets = Puppets(obstacles={"positions": [(0.97, "inner")]}, mercy_resets=1, reset_ahead_m=2)
    lap_m = puppets.track.length_m
    puppets.drive((0, 0.97 * lap_m - 0.8))
    assert lap_m - 0.1 < crash(puppets, 0.97 * lap_m) < lap_m
    assert puppets.batch.racing[0]


@pytest.mark.parametrize("steps", [3, 15, 40])
def test_the_reverse_count(steps):
    puppets = Puppets(reverse_steps=steps)
    puppets.drive((0, 2))
    statuses = [puppets.put(puppets.at(2 - 0.02 * i))[0]["status"] for i in range(1, steps + 1)]
    assert statuses == [Status.IN_PROGRESS] * (steps - 1) + [Status.REVERSED]


def test_the_first_car_that_is_done_may_end_the_race():
    (heat,) = race(order_of(pace_car(1.5), pace_car(1), done_condition="any"))
    quick, slow = heat.record.cars
    assert (quick.status, slow.reason, slow.position) == (
        "finished",
        "another car ended the race",
        2,
    )
    assert heat.record.sim_seconds == pytest.approx(quick.total_time_s, abs=0.07)

    rash = entrant("builtin:straight", speed=2)
    (heat,) = race(order_of(rash, pace_car(1), done_condition="any", max_resets=0))
    assert [(car.status, car.position) for car in heat.record.cars] == [("dnf", 1), ("dnf", 2)]


def test_a_forfeit_ends_nobody_elses_race():
    absent = pace_car(2).model_copy(update={"unloadable": "it is missing"})
    (heat,) = race(order_of(absent, pace_car(1.5), done_condition="any"))
    assert [car.status for car in heat.record.cars] == ["forfeit", "finished"]
