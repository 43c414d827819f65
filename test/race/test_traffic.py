"""Where obstacles and bots stand, how bots move, and a grid that they are in the way of."""

import numpy as np
import pytest
from support.car import V5
from support.racing import EXACT, batch_of, order_of, pace_car, race

from tournament_worker.base.parsing.yaml_text import dump_yaml
from tournament_worker.race.grid import nearest_distance_m
from tournament_worker.spec.reader import import_settings, read_tournament
from tournament_worker.track.library import load_track

JOB = "WORLD_NAME: oval\nMODEL_S3_BUCKET: club\nMODEL_S3_PREFIX: ada\n"


def shares_of_the_lap(rules):
    """Of the car, then the traffic: from waypoint 0, in the driving direction."""
    batch = batch_of(order_of(pace_car(), conditions=EXACT).model_copy(update={"race": rules}))
    places_m = [nearest_distance_m(batch.track, body["x"], body["y"]) for body in batch.bodies[0]]
    return np.array(places_m) / batch.track.length_m


@pytest.fixture
def imported(tmp_path):
    def imported(settings):
        (tmp_path / "job.yaml").write_text(JOB + settings)
        (tmp_path / "cup.yaml").write_text(dump_yaml(import_settings(str(tmp_path / "job.yaml"))))
        return read_tournament(str(tmp_path / "cup.yaml")).race

    return imported


@pytest.mark.parametrize("reverse", [False, True])
def test_an_imported_box_stands_at_its_share_from_waypoint_0(imported, reverse):
    boxes = "OBJECT_POSITIONS: ['0.5,1', '0.1,-1']"
    rules = imported(f"{boxes}\nSTART_POSITION_OFFSET: 0.25\nREVERSE_DIR: {reverse}")
    assert shares_of_the_lap(rules) == pytest.approx([0.25, 0.5, 0.1], abs=0.002)


@pytest.mark.parametrize(
    "traffic",
    [
        "NUMBER_OF_OBSTACLES: 3",
        "NUMBER_OF_OBSTACLES: 3\nRANDOMIZE_OBSTACLE_LOCATIONS: true\nREVERSE_DIR: true",
        "NUMBER_OF_BOT_CARS: 2",
        "NUMBER_OF_BOT_CARS: 2\nRANDOMIZE_BOT_CAR_LOCATIONS: true",
    ],
)
def test_the_start_offset_moves_no_imported_traffic(imported, traffic):
    moved = shares_of_the_lap(imported(traffic + "\nSTART_POSITION_OFFSET: 0.4"))
    np.testing.assert_array_equal(moved[1:], shares_of_the_lap(imported(traffic))[1:])


def test_a_tournament_files_traffic_moves_with_the_start_line():
    rules = order_of(start_offset=0.25, obstacles={"positions": [[0.5, "inner"]]}).race
    assert shares_of_the_lap(rules) == pytest.approx([0.25, 0.75], abs=0.002)


def test_bots_in_both_lanes_hold_their_speed_along_the_centre_line():
    bots = {"positions": [[0.2, "inner"], [0.2, "outer"]], "speed_mps": 0.8}
    (heat,) = race(order_of(pace_car(0.1), bots=bots, time_limit_s=12))
    track, path = load_track(heat.record.order.track), heat.trials[0].traffic
    along_m = np.array([[nearest_distance_m(track, x, y) for x, y, _ in row] for row in path])
    expected_m = 0.2 * track.length_m + 0.8 * V5.step_s * np.arange(len(path))
    assert np.abs(along_m - expected_m[:, None]).max() < 0.03
    inner_m, outer_m = np.hypot(*np.diff(path[..., :2], axis=0).T).sum(axis=1)
    assert outer_m > 1.1 * inner_m


@pytest.mark.parametrize("kind", ["obstacles", "bots"])
def test_the_grid_moves_back_from_traffic_that_stands_on_it(kind):
    traffic = {kind: {"positions": [[0.1, "outer"]]}, "traffic_from": "waypoint_0"}
    cars = pace_car(1.0), pace_car(0.9)
    (heat,) = race(order_of(*cars, start_offset=0.1, conditions=EXACT, **traffic))
    assert heat.trials[0].cars[0]["distance_m"] == pytest.approx([-1, -1.75], abs=0.01)
    assert [car.status for car in heat.record.cars] == ["finished"] * 2
    assert not [incident for incident in heat.record.incidents if incident.step < 5]


def test_with_no_clear_place_for_the_grid_a_car_crashes_at_once():
    wall = {"positions": [[at, "outer"] for at in np.linspace(0, 1, 60).tolist()]}
    (heat,) = race(order_of(pace_car(1.0), pace_car(0.9), obstacles=wall, time_limit_s=0.2))
    assert [(one.slot, one.step, one.hit) for one in heat.record.incidents] == [(0, 1, "obstacle")]
