import argparse
import csv
import dataclasses
import json
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from support.car import V5
from support.command import tournament
from support.needs import ROOT
from support.racing import EXACT, Puppets, order_of, pace_car, race
from support.traces import CARS, errors_m, misses_m

from tournament_worker.base.errors import InputError
from tournament_worker.cli import fidelity
from tournament_worker.fidelity.trace import read_trace
from tournament_worker.fidelity.windows import misses, script_of, window_starts
from tournament_worker.outputs.simtrace import simtrace
from tournament_worker.race.steps import Status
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
    page = (ROOT / "docs" / "fidelity.md").read_text().splitlines()
    for name, each in errors.items():
        cells = next(line for line in page if line.startswith(f"| {name} |")).split("|")
        assert int(cells[3]) == len(each)
        assert float(cells[4]) == pytest.approx(np.median(each), abs=0.001)


def printed_by(script, *arguments):
    command = [sys.executable, ROOT / "scripts" / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.slow
def test_the_script_fits_a_car_that_moves_as_the_committed_one(shared):
    """The traces leave the shortest lags open, so the figures themselves vary by processor."""
    folder, names = shared / "simtrace", [name for name in CARS if CARS[name] == "v6"]
    printed = printed_by("fit_car.py", "v6", *(folder / n / "0-iteration.csv" for n in names))
    v6 = builtin_vehicle("v6")
    dynamics = v6.dynamics.model_copy(update=json.loads(printed[printed.index("{") :]))
    for name in names:
        fitted = misses_m(folder, name, replay, v6.model_copy(update={"dynamics": dynamics}))
        assert np.median(np.abs(fitted - misses_m(folder, name, replay, v6))) <= 0.015, name
    left_out = re.search(r"\| All .* (\S+) \|$", printed, re.MULTILINE)[1]
    assert float(left_out) <= 0.1


@pytest.mark.slow
def test_the_script_finds_the_committed_camera_delay_by_steering_and_by_stamps(shared):
    trace = shared / "simtrace/2026_spain_harmonic_v6/0-iteration.csv"
    found = [
        int(ms) / 1000 for ms in re.findall(r"(\d+) ms by", printed_by("camera_delay.py", trace))
    ]
    assert found == pytest.approx([builtin_vehicle("v6").cameras["camera"].delay_s] * 2, abs=0.01)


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
    text = logged(speed_scale=0.03 / 0.0277)
    assert measure(text)["median_error_m"] > 0.03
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


def test_a_log_may_end_in_the_middle_of_a_row(saved):
    log = "".join(f"SIM_TRACE_LOG:{row}\n" for row in logged().splitlines()[1:])
    assert len(read_trace(saved(log[:-1])).steps) == 61
    assert len(read_trace(saved(log[:-40])).steps) == 60


def test_the_trainers_log_is_refused_with_the_name_of_the_right_one(tmp_path):
    (tmp_path / "sagemaker.log").write_text("Training> Name=main_level/agent, Worker=0\n")
    with pytest.raises(InputError, match=r"no SIM_TRACE_LOG rows.*robomaker"):
        read_trace(str(tmp_path / "sagemaker.log"))


def test_a_simtrace_of_format_1_still_opens():
    paths = list((ROOT / "test/fixtures/format_1").rglob("0-iteration.csv"))
    assert paths
    for path in paths:
        assert len(read_trace(str(path)).steps) == len(path.read_bytes().splitlines()) - 1


def test_a_row_of_our_simtrace_has_the_answer_to_its_own_pose():
    """The leader's last row has no answer, and its `park` rows have no command."""
    puppets = Puppets(2, done_condition="all")
    batch, places = puppets.batch, np.linspace(0.1, puppets.track.length_m + 1, 100)
    for along_m in places:
        puppets.put(puppets.at(along_m), puppets.at(along_m / 2 - 1))
    steps = batch.result(0).steps
    answered = np.flatnonzero(steps.cars["status"][:, 0] == Status.IN_PROGRESS)[-1] + 1
    steps.cars["steering_deg"][1 : answered + 1, 0] = np.degrees(steps.cars["yaw"][:answered, 0])
    text = simtrace(SimpleNamespace(order=puppets.order), [steps], 0).decode()
    *racing, last, parked = list(csv.DictReader(text.splitlines()))[: answered + 2]
    assert [row["steer"] for row in racing] == [row["yaw"] for row in racing]
    assert (last["episode_status"], last["steer"]) == ("lap_complete", racing[-1]["steer"])
    assert (parked["episode_status"], parked["steer"]) == ("park", "0.0")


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
