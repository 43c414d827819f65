"""Numbers that read as a track but are none are refused, with their row."""

import numpy as np
import pytest
from support.racing import entrant, order_of, race
from support.runs import write_tournament

from tournament_worker.base.errors import InputError
from tournament_worker.competition.plan import make_plan
from tournament_worker.track.builtin import LAYOUTS, builtin_waypoints
from tournament_worker.track.library import load_track, resolve_track

CIRCUIT = builtin_waypoints("circuit")[:-1]


def centre_line(waypoints):
    widths = np.hypot(*(waypoints[:, 2:4] - waypoints[:, 4:6]).T) / 2
    return np.column_stack([waypoints[:, :2], widths, widths])


def load(path, table):
    np.save(path, table) if path.suffix == ".npy" else np.savetxt(path, table, delimiter=",")
    return load_track(resolve_track(str(path), ".", None))


@pytest.mark.parametrize(
    "columns",
    [
        lambda yaw: (yaw, 1.2 + 0 * yaw),
        lambda yaw: (yaw % (2 * np.pi) + 1e-6, 1.2 + 0 * yaw),
        lambda yaw: (np.unwrap(yaw) + 10, 1.2 + 0 * yaw),
        lambda yaw: (np.degrees(yaw) % 360 + 1e-6, 1.2 + 0 * yaw),
        lambda yaw: (1.2 + 0 * yaw, (90 - np.degrees(yaw)) % 360),
        lambda yaw: (np.sin(yaw / 2), np.cos(yaw / 2)),
    ],
    ids=["signed", "to 2 pi", "unwrapped", "degrees", "compass", "quaternion"],
)
@pytest.mark.parametrize("share", [1, 0.4])
def test_a_driven_line_is_refused_for_any_range_of_yaw(tmp_path, columns, share):
    points = CIRCUIT[: int(share * len(CIRCUIT)), :2]
    yaw = np.angle(np.gradient(points @ [1, 1j]))
    yaw += np.random.default_rng(0).normal(0, 0.05, len(yaw))
    with pytest.raises(InputError, match=r"lap\.csv, from line 1 on, is a driven line"):
        load(tmp_path / "lap.csv", np.column_stack([points, *columns(yaw)]))


@pytest.mark.parametrize("columns", [(0.05, 1.2), (1.2, 0.1 + np.arange(len(CIRCUIT)) / 15)])
def test_a_log_without_a_heading_is_refused_too(tmp_path, columns):
    table = np.column_stack(np.broadcast_arrays(*CIRCUIT[:, :2].T, *columns))
    with pytest.raises(InputError, match="looks like a driven line"):
        load(tmp_path / "lap.csv", table)


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("lost", [0.03, 0.1, 0.2, 0.3])
def test_no_loop_that_lost_its_last_rows_races_as_an_open_track(tmp_path, name, lost):
    waypoints = builtin_waypoints(name)
    with pytest.raises(InputError, match="lost its last rows"):
        load(tmp_path / "cut.npy", waypoints[: int((1 - lost) * len(waypoints))])


def moved(rows, column, by_m):
    waypoints = CIRCUIT.copy()
    waypoints[rows, column] += by_m
    return waypoints


def shifted(rows):
    return moved(rows, np.s_[::2], 20)


@pytest.mark.parametrize(
    ("waypoints", "row", "words"),
    [
        (shifted(40), 40, "far from the points before and after"),
        (shifted(0), 0, "far from the points before and after"),
        (shifted(-1), len(CIRCUIT) - 1, "far from the points before and after"),
        (moved(np.s_[40:44], np.s_[1::2], 20), 40, "jumps sideways"),
        (moved(40, 3, 9), 40, "times as wide"),
        (CIRCUIT[np.argsort(CIRCUIT[:, 0])], None, "driving order"),
        (CIRCUIT[:-8], len(CIRCUIT) - 9, "lost its last rows"),
        (CIRCUIT[: len(CIRCUIT) * 3 // 4], None, "lost its last rows"),
        (np.vstack([CIRCUIT, CIRCUIT]), len(CIRCUIT), "second lap"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_centre_line_is_refused_with_its_row(tmp_path, waypoints, row, words):
    line, index = (r"\d+", r"\d+") if row is None else (row + 1, row)
    with pytest.raises(InputError, match=rf"a\.csv, line {line}: .*{words}"):
        load(tmp_path / "a.csv", centre_line(waypoints))
    with pytest.raises(InputError, match=rf"a\.npy, waypoint {index} .*{words}"):
        load(tmp_path / "a.npy", waypoints)


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("every", [1, 4, 9])
def test_sound_tracks_pass_however_coarse(tmp_path, name, every):
    assert load(tmp_path / "a.csv", centre_line(builtin_waypoints(name)[:-1:every])).closed


def test_a_track_that_ends_near_its_start_may_be_declared_open(tmp_path):
    np.save(tmp_path / "sprint.npy", CIRCUIT[:-20])
    plan = make_plan(str(write_tournament(tmp_path, track="sprint.npy", track_open=True)))
    assert not load_track(plan.tracks["sprint.npy"]).closed


@pytest.mark.slow
def test_the_whole_grid_of_an_open_track_is_on_the_road(tmp_path):
    np.save(tmp_path / "strip.npy", [[x, 0, x, 0.5, x, -0.5] for x in range(13)])
    cars = [entrant("builtin:straight", f"car {slot}") for slot in range(4)]
    (heat,) = race(order_of(*cars, track=tmp_path / "strip.npy", obstacles=1, time_limit_s=0.5))
    (trial,) = heat.trials
    assert trial.cars["x"][0] == pytest.approx([2.25, 1.5, 0.75, 0], abs=0.021)
    assert trial.traffic[0, 0, 0] == pytest.approx(2.25 + 2)
    np.save(tmp_path / "short.npy", [[x, 0, x, 0.5, x, -0.5] for x in range(5)])
    with pytest.raises(InputError, match=r"lower race\.grid_gap_m"):
        make_plan(str(write_tournament(tmp_path, track="short.npy", race={"grid_gap_m": 3})))
