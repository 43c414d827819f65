import argparse
import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest
from support.car import V5
from support.command import tournament
from support.needs import ROOT
from support.racing import EXACT, order_of, pace_car, race
from support.traces import CARS, errors_m, misses_m

from tournament_worker.base.errors import InputError
from tournament_worker.cli import fidelity
from tournament_worker.fidelity.trace import read_trace
from tournament_worker.fidelity.windows import misses, script_of, window_starts
from tournament_worker.outputs.simtrace import simtrace
from tournament_worker.sim.builtin.dynamics import replay
from tournament_worker.sim.protocol import SCRIPT
from tournament_worker.vehicles.library import builtin_vehicle

HEADER = (
    "episode,steps,X,Y,yaw,steer,throttle,action,reward,done,all_wheels_on_track,progress,"
    "closest_waypoint,track_len,tstamp,episode_status,pause_duration"
)


def logged(rows=61, statuses=(), speed_scale=1.0):
    """The simtrace of a v5 car with uneven stamps, and commands that need clamping."""
    names = [{0: "prepare", **dict(statuses)}.get(row, "in_progress") for row in range(rows)]
    draws = np.random.default_rng(0).uniform([-40, 0, 0.04], [40, 2, 0.09], (rows, 3))
    script = np.zeros(rows, SCRIPT)
    script["duration_s"], script["driving"] = draws[:, 2], np.equal(names, "in_progress")
    script["steering_rad"] = np.radians(draws[:, 0].clip(-30, 30))
    script["speed_mps"] = draws[:, 1].clip(0.1) * speed_scale
    # As in DeepRacer, the pose is read before the row's step, and the stamp after it.
    poses = np.vstack([np.zeros(3), replay(V5, script)])
    stamps, lines = 1.6e9 + np.cumsum(draws[:, 2]), [HEADER]
    for row, (status, stamp, (steer, speed, _)) in enumerate(
        zip(names, stamps, draws, strict=True)
    ):
        place, yaw = 3 - 2j + complex(*poses[row, :2]) * np.exp(3j), poses[row, 2] + 3
        x, y = place.real, place.imag
        lines.append(
            f"0,{row + 1}.0,{x + 0.14 * np.cos(yaw)},{y + 0.14 * np.sin(yaw)},{np.degrees(yaw)},"
            f"{steer},{speed},[{steer} {speed}],1.0,False,True,1.5,2,17.7,{stamp},{status},0.0"
        )
    return "\n".join(lines) + "\n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "trace.csv").write_bytes(text.encode())
        return str(tmp_path / "trace.csv")

    return save


@pytest.fixture
def measure(saved, capsys):
    def run(text, *flags):
        parser = argparse.ArgumentParser()
        fidelity.add_arguments(parser)
        assert fidelity.main(parser.parse_args([saved(text), "--car", "v5", *flags])) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_the_built_in_car_follows_deepracers(shared):
    errors = {name: errors_m(shared / "simtrace", name, replay) for name in CARS}
    assert [len(each) for each in errors.values()] == [624, 206, 136, 123, 26, 588, 155, 239]
    assert np.median(np.concatenate(list(errors.values()))) <= 0.1
    assert max(np.median(each) for each in errors.values()) <= 0.15


def test_the_wrong_profile_shows(shared):
    assert (
        np.median(errors_m(shared / "simtrace", "2026_spain_harmonic_v6", replay, car="v4")) > 0.25
    )


def test_the_published_table_is_that_of_the_committed_profiles(shared):
    errors = {f"`{name}`": errors_m(shared / "simtrace", name, replay) for name in CARS}
    errors["All"] = np.concatenate(list(errors.values()))
    page = (ROOT / "docs" / "fidelity.md").read_text().splitlines()
    for name, each in errors.items():
        cells = next(line for line in page if line.startswith(f"| {name} |")).split("|")
        assert int(cells[3]) == len(each)
        assert float(cells[4]) == pytest.approx(np.median(each), abs=0.001)


@pytest.mark.slow
def test_the_script_fits_cars_that_move_as_the_committed_ones(shared):
    """The traces leave the shortest lags open, so the figures themselves vary by processor."""
    folder = shared / "simtrace"
    command = [sys.executable, ROOT / "scripts" / "fit_car.py", folder, "--quick"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    figures = json.loads(printed[printed.index("{") :])
    for name, car in CARS.items():
        dynamics = builtin_vehicle(car).dynamics.model_copy(update=figures[car])
        fitted = misses_m(folder, name, replay, V5.model_copy(update={"dynamics": dynamics}))
        committed = misses_m(folder, name, replay, builtin_vehicle(car))
        assert np.median(np.abs(fitted - committed)) <= 0.015, name


def test_the_command_finds_no_error_in_the_cars_own_trace(saved):
    result = json.loads(tournament("fidelity", saved(logged()), "--car", "v5").stdout)
    assert result["windows"] == 9
    assert result["p90_error_m"] < 1e-4


def test_a_penalty_stops_the_car_and_breaks_the_windows(saved, measure):
    text = logged(81, {27: "off_track", 28: "pause", 29: "pause"})
    assert window_starts(read_trace(saved(text))).tolist() == [5, 10, 35, 40, 45, 50, 55, 60, 65]
    assert measure(text)["p90_error_m"] < 1e-4


def test_a_stamp_that_does_not_rise_breaks_the_windows(saved):
    trace = read_trace(saved(logged()))
    trace.stamps_s[27] = trace.stamps_s[26]
    assert window_starts(trace).tolist() == [5, 10, 30, 35, 40, 45]


def test_a_prediction_uses_no_later_pose(saved):
    trace = read_trace(saved(logged()))
    later = np.arange(61) > 20
    moved = dataclasses.replace(trace, x=trace.x + 0.5 * later, yaw_rad=trace.yaw_rad + later)
    miss = misses(moved, V5.body, replay(V5, script_of(moved, V5.limits)), np.array([20]))
    assert abs(miss[0]) == pytest.approx(0.5, abs=1e-4)


def test_early_models_speeds_are_scaled_by_their_metadata(measure, tmp_path):
    metadata = tmp_path / "model_metadata.json"
    actions = [{"steering_angle": 0, "speed": 1}]
    metadata.write_text(json.dumps({"action_space": actions, "sensor": ["FRONT_FACING_CAMERA"]}))
    text = logged(speed_scale=0.035 / 0.0277)
    assert measure(text)["median_error_m"] > 0.1
    assert measure(text, "--metadata", str(metadata))["median_error_m"] < 1e-4


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: "Evaluation of Ada\n\n" + text,
        lambda text: "".join(line.rsplit(",", 1)[0] + "\n" for line in text.splitlines()),
        lambda text: text.replace(",0.0\n", ",0.0,0,1.7e9\n").replace("n\n", "n,counter,wall\n"),
        lambda text: text.replace("X,Y,yaw,steer,throttle", "x,y,yaw,steering_angle,speed"),
        lambda text: text.replace(" ", ", "),
    ],
    ids=["bom-crlf", "semicolons", "title", "16-columns", "19-columns", "renamed", "comma"],
)
def test_traces_are_read_as_users_save_them(measure, resave):
    assert measure(resave(logged())) == measure(logged())


@pytest.mark.parametrize(
    "form",
    [
        "SIM_TRACE_LOG:ROW\n",
        "[python3-9] [INFO] [17.5]: SIM_TRACE_LOG:ROW\r\n1, 2, 3 \0\r\n",
        "\x1b[0mrobomaker.1 | SIM_TRACE_LOG:ROW\x1b[0m\n",
        '1609459200000,"SIM_TRACE_LOG:ROW"\n',
        '{"log":"SIM_TRACE_LOG:ROW\\n","stream":"stdout"}\n',
        "SIM_TRACE_LOG:ROW\n\nINFO:markov:SIM_TRACE_LOG:ROW\n",
    ],
    ids=["bare", "prefixed", "coloured", "cloudwatch", "docker", "doubled"],
)
def test_a_whole_log_gives_what_its_simtrace_gives(measure, form):
    rows = logged().replace(" ", ", ").splitlines()[1:]
    log = "0.1, 0.2\nprint('SIM_TRACE_LOG:%s')\n" + "".join(form.replace("ROW", r) for r in rows)
    assert measure(log + "shutting down") == measure(logged())


@pytest.mark.slow
def test_the_simtrace_of_a_race_replays_exactly(measure):
    """The car leaves the road again and again, so there are penalties as well as two starts."""
    settings = {"laps": 2, "continuous": False, "time_limit_s": 12, "off_track_penalty_s": 0.5}
    (heat,) = race(order_of(pace_car(3.0), conditions=EXACT, car="v5", **settings))
    text = simtrace(heat.record, heat.trials, 0).decode()
    assert text.count("prepare") == 2
    assert "pause," in text
    assert measure(text)["p90_error_m"] < 1e-4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lambda: "", "trace.csv"),
        (lambda: logged(18), "has no window"),
        (lambda: logged().replace("tstamp", "time"), "has no column tstamp"),
        (lambda: logged()[:-20], "line 62: episode_status is empty"),
        (lambda: logged().replace("0,9.0,", "0,nan,"), "line 10: steps is 'nan'"),
        (lambda: logged().replace("0,9.0,", "0,1e999,"), "line 10: steps is inf"),
    ],
)
def test_a_bad_trace_gets_a_message(measure, text, message):
    with pytest.raises(InputError, match=message):
        measure(text())
