"""`tournament fidelity --model`, on traces of races that were run here."""

import argparse
import csv
import functools
import io
import json

import numpy as np
import pytest
from support.command import tournament
from support.entrants import RECORDED
from support.needs import ROOT
from support.racing import entrant, order_of, race

from tournament_worker.base.errors import InputError
from tournament_worker.cli import fidelity
from tournament_worker.fidelity import comparison
from tournament_worker.fidelity.episodes import episodes_on, is_training, spans
from tournament_worker.fidelity.laps import median_s, whole_laps
from tournament_worker.fidelity.trace import parse_trace, read_trace
from tournament_worker.outputs.simtrace import simtrace
from tournament_worker.track.library import load_track, resolve_track

FALCON, HERON = (str(ROOT / "config" / "models" / name) for name in ("falcon", "heron"))
PACE_CAR = "builtin:centerline"


@functools.cache
def raced(model, speed=None, **rules):
    """A heat's result for its one car, and its simtrace."""
    driver = entrant(model, **({"speed": speed} if speed else {}))
    (heat,) = race(order_of(driver, seed=7, **rules))
    return heat.record.cars[0], simtrace(heat.record, heat.trials, 0).decode()


def edited(text, **columns):
    """Each keyword is a function of a row."""
    rows, out = list(csv.DictReader(io.StringIO(text))), io.StringIO()
    writer = csv.DictWriter(out, rows[0])
    writer.writeheader()
    writer.writerows(row | {key: new(row) for key, new in columns.items()} for row in rows)
    return out.getvalue()


@pytest.fixture
def check(tmp_path, capsys):
    def run(text, model, *flags, track="oval"):
        (tmp_path / "trace.csv").write_text(text)
        parser = argparse.ArgumentParser()
        fidelity.add_arguments(parser)
        words = [str(tmp_path / "trace.csv"), "--model", model, *["--track", track] * bool(track)]
        assert fidelity.main(parser.parse_args([*words, *flags])) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.slow
def test_the_command_prints_json_and_ends_with_the_verdict(tmp_path):
    car, text = raced(HERON, laps=2)
    (tmp_path / "trace.csv").write_text(text)
    done = tournament("fidelity", tmp_path / "trace.csv", "--model", HERON, "--track", "oval")
    found = json.loads(done.stdout)
    assert (found["outcome"], found["best_car"], found["notes"]) == ("same", "v5", [])
    assert found["action_agreement"] > 0.99 > 0.5 > found["chance_agreement"]
    assert found["home_lap_s"] == pytest.approx(np.median(car.lap_times_s), abs=0.005)
    assert found["lap_s"] == pytest.approx(found["home_lap_s"], rel=0.02)
    assert done.stderr.endswith(found["verdict"] + "\n")
    assert found["verdict"].endswith("The best race.car is v5.")


@pytest.mark.slow
@pytest.mark.parametrize("model", [FALCON, PACE_CAR], ids=["camera", "state"])
def test_it_finds_the_car_the_direction_and_the_start(check, model):
    rules = {"car": "v6", "reverse": True, "start_offset": 0.3, "continuous": False, "laps": 2}
    found = check(raced(model, track="kidney", **rules)[1], model, track="kidney")
    assert (found["car"], found["reverse"], found["training"]) == ("v6", True, False)
    assert found["action_agreement"] > 0.99
    assert (found["home_laps"], found["outcome"]) == (2, "same")


@pytest.mark.slow
def test_stereo_and_lidar_are_shown_too_and_penalties_do_not_count(check):
    model = str(RECORDED / "checkpoints" / "continuous")
    text = raced(model, time_limit_s=12)[1]
    found = check(text, model)
    assert "pause" in text
    assert found["poses"] == text.count("in_progress")
    assert found["action_agreement"] > 0.95
    assert (found["home_lap_s"], found["outcome"]) == (None, "unclear")
    assert "no whole lap" in found["verdict"]


@pytest.mark.slow
def test_another_model_does_not_agree(check):
    found = check(raced(HERON, laps=2)[1], FALCON)
    assert found["action_agreement"] < 0.4
    assert (found["foreign_actions"], found["outcome"]) == (0, "different")
    found = check(raced(FALCON)[1], HERON)
    assert found["action_agreement"] < 0.05
    assert "not in its action space" in found["verdict"]


def test_the_same_actions_with_other_lap_times_are_different(check):
    slower = edited(raced(PACE_CAR)[1], tstamp=lambda row: float(row["tstamp"]) * 1.25)
    found = check(slower, PACE_CAR, "--car", "v5")
    assert (found["action_agreement"], found["outcome"]) == (1, "different")
    assert found["lap_s"] == pytest.approx(found["home_lap_s"] / 1.25, rel=0.01)
    assert "faster here" in found["verdict"]


def test_the_same_laps_with_many_other_actions_are_unclear(check):
    def steer(row):
        return float(row["steer"]) + 4 * (float(row["steps"]) % 3 == 0)

    found = check(edited(raced(PACE_CAR)[1], steer=steer), PACE_CAR, "--car", "v5")
    assert found["action_agreement"] == pytest.approx(2 / 3, abs=0.01)
    assert found["outcome"] == "unclear"


def test_sampled_actions_of_a_training_are_no_evidence_against_a_model(check):
    noise = np.random.default_rng(0)
    first, second = raced(PACE_CAR)[1], raced(PACE_CAR, start_offset=0.4)[1]
    text = edited(
        first + second.partition("\n")[2], steer=lambda r: float(r["steer"]) + noise.normal(0, 6)
    )
    found = check(text, PACE_CAR, "--car", "v5")
    assert (found["training"], found["home_laps"], found["outcome"]) == (True, 2, "unclear")
    assert 0.25 < found["action_agreement"] < 0.5  # 38% of the noise is within 3 degrees.


def test_a_long_trace_is_shown_only_in_part(check, monkeypatch):
    monkeypatch.setattr(comparison, "MOST_ROWS", 50)
    found = check(raced(PACE_CAR, laps=2, continuous=False)[1], PACE_CAR)
    assert (found["poses"], found["home_laps"]) == (49, 2)
    assert "were shown to the model" in found["notes"][-1]


@pytest.mark.parametrize(
    ("change", "track", "message"),
    [
        (str, "kidney", "not driven on kidney: .*track_len is 16.19 m"),
        (
            lambda text: edited(text, X=lambda r: float(r["X"]) + 2),
            "oval",
            "% of its poses are off",
        ),
        (lambda text: text.replace(",progress,", ",done_so_far,"), "oval", "no column progress"),
        (lambda text: edited(text, steps=lambda r: float(r["steps"]) // 2), "oval", "several cars"),
        (str, None, "go together"),
    ],
)
def test_a_trace_that_cannot_be_compared(check, change, track, message):
    with pytest.raises(InputError, match=message):
        check(change(raced(PACE_CAR)[1]), PACE_CAR, track=track)


def laps_of(trace):
    lap_m = trace.track_length_m[0]
    return [lap for rows in spans(trace) for lap in whole_laps(trace, rows, lap_m)]


def test_laps_leave_out_penalties_and_a_lap_whose_start_is_lost():
    car, text = raced(PACE_CAR, speed=3.5, laps=3)
    laps = laps_of(parse_trace(text.encode(), "trace"))
    assert all(lap.incidents for lap in laps)
    with_penalties_s = [lap.time_s + 2 * lap.incidents for lap in laps]
    assert with_penalties_s == pytest.approx(car.lap_times_s, abs=0.02)
    header, *rows = text.splitlines()
    cut = laps_of(parse_trace("\n".join([header, *rows[30:]]).encode(), "trace"))
    assert [lap.time_s for lap in cut] == pytest.approx([lap.time_s for lap in laps[1:]])


@pytest.mark.parametrize(
    ("name", "track", "training"),
    [
        ("2021_americas_v4", "AmericasGeneratedInclStart", False),
        ("2022_reinvent_drfc_v4", "reinvent_base", False),
        ("2026_spain_harmonic_v6", "Spain_track", False),
        ("fs_june_v5_TRAINING", "FS_June2020", True),
    ],
)
def test_real_traces_fit_their_tracks_and_deepracers_own_lap_times(shared, name, track, training):
    folder = shared / "simtrace" / name
    trace = read_trace(str(folder / "0-iteration.csv"))
    episodes = episodes_on(
        load_track(resolve_track(track, ".", str(shared / "bundle/routes"))), trace
    )
    assert is_training(trace, episodes) == training
    assert not any(episode.reverse for episode in episodes)
    if not training:
        metrics = json.loads((folder / "metrics.json").read_text())["metrics"]
        clean_ms = [m["elapsed_time_in_milliseconds"] for m in metrics if not m["reset_count"]]
        assert median_s(laps_of(trace)) == pytest.approx(np.median(clean_ms) / 1000, abs=0.15)
