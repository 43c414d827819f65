"""`tournament run`: refusals, resuming, stopping and the rarer outputs."""

import json
import os
import pstats
import shutil
import signal

import av
import pytest
from support.command import tournament
from support.entrants import bad_entrant
from support.needs import ROOT
from support.runs import Run, assert_all_end, digests, pace_cars, results, write_tournament

pytestmark = pytest.mark.slow

LOCAL = ("--engine", "local", "--workers", 1)


def run(file, out, *flags, status=0):
    return tournament("run", file, "--out", out, *LOCAL, *flags, status=status)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"race": {"lapz": 2}}, ["race.yaml", "lapz", "laps"]),
        ({"track": "ovel"}, ["race.yaml", "ovel", "oval"]),
        ({"entrants": [{"model": "nowhere"}, *pace_cars(1)]}, ["race.yaml", "nowhere"]),
        ({"race": {"obstacles": 90}}, ["race.yaml", "race.obstacles", "fewer"]),
    ],
)
@pytest.mark.parametrize("engine", ["local", "ros"])
def test_bad_input_gets_one_message_and_leaves_nothing(tmp_path, keys, words, engine):
    file = write_tournament(tmp_path, **keys)
    done = tournament("run", file, "--out", tmp_path / "out", "--engine", engine, status=2)
    (message,) = done.stderr.splitlines()
    assert all(word in message for word in words), message
    assert not (tmp_path / "out").exists()


def test_cuda_is_refused_where_onnx_runtime_lacks_it(tmp_path):
    file = write_tournament(tmp_path, device="cuda")
    assert "onnxruntime-gpu" in tournament("check", file, status=2).stderr


def test_check_reports_a_model_that_is_not_ready_without_waiting_for_it(tmp_path):
    (tmp_path / "empty").mkdir()
    file = write_tournament(tmp_path, entrants=[{"model": "empty"}])
    (message,) = tournament("check", file, status=2).stderr.splitlines()
    assert "empty" in message


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    file = write_tournament(tmp_path, entrants=[{"name": "Zoë", "model": "builtin:straight"}])
    done = tournament("check", file, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert r"Zo\xeb" in done.stdout


def test_a_second_run_races_only_what_is_missing(tmp_path):
    file, out = write_tournament(tmp_path), tmp_path / "out"
    run(file, out)
    before = results(out)
    kept, lost = sorted((out / "heats").iterdir())
    written = (kept / "record.json").stat().st_mtime_ns
    shutil.rmtree(lost)
    write_tournament(tmp_path, entrants=pace_cars(1.2, 1.4))
    assert "Resuming with 1 heats" in run(file, out).stderr
    assert (kept / "record.json").stat().st_mtime_ns == written
    assert results(out) == before


def test_a_changed_file_or_model_is_refused_by_name(tmp_path):
    shutil.copytree(ROOT / "config/models/falcon", tmp_path / "ada")
    entrants, race = [{"model": "ada"}], {"time_limit_s": 1}
    file, out = write_tournament(tmp_path, entrants=entrants, race=race), tmp_path / "out"
    run(file, out)
    before = results(out)
    write_tournament(tmp_path, entrants=entrants, race=race | {"laps": 2})
    assert "race.laps was 1 and is 2" in run(file, out, status=2).stderr
    write_tournament(tmp_path, entrants=entrants, race=race)
    shutil.copytree(ROOT / "config/models/heron", tmp_path / "ada", dirs_exist_ok=True)
    assert "entrants.ada has changed (ada" in run(file, out, status=2).stderr
    assert results(out) == before


def test_the_flag_and_then_the_variable_replace_the_files_simulator(tmp_path, monkeypatch):
    file = write_tournament(tmp_path, simulator="gazebo", race={"time_limit_s": 1})
    out = tmp_path / "out"
    monkeypatch.setenv("TOURNAMENT_SIMULATOR", "gazebo")
    run(file, out, "--simulator", "builtin")
    records = [json.loads(path.read_text()) for path in out.glob("heats/*/record.json")]
    assert [record["order"]["simulator"] for record in records] == ["builtin"] * 2
    tournament("verify", out, "--workers", 1)
    write_tournament(tmp_path, race={"time_limit_s": 1})
    refusal = run(file, out, status=2).stderr
    assert "simulator was 'builtin' and is 'gazebo'" in refusal or "needs Gazebo" in refusal


def test_a_users_own_tournament_yaml_is_never_overwritten(tmp_path):
    file = write_tournament(tmp_path, "tournament.yaml")
    text = file.read_text()
    assert "not written by a run" in run(file, tmp_path, status=2).stderr
    assert file.read_text() == text


def test_a_resume_on_other_software_warns(tmp_path):
    file, out = write_tournament(tmp_path), tmp_path / "out"
    run(file, out)
    kept, lost = sorted((out / "heats").glob("*/record.json"))
    record = json.loads(kept.read_text())
    record["fingerprint"]["software"]["numpy"] = "1.0"
    kept.write_text(json.dumps(record))
    kept.with_name("SHA256SUMS").unlink()  # By that, the record would count as damaged.
    lost.unlink()
    assert "numpy was 1.0" in run(file, out).stderr


@pytest.mark.parametrize(
    ("engine", "number", "status"),
    [
        ("local", signal.SIGINT, 130),
        ("local", signal.SIGKILL, -9),
        ("ros", signal.SIGTERM, 130),
        ("ros", signal.SIGKILL, -9),
    ],
)
def test_a_live_output_is_refused_and_a_stopped_run_leaves_no_process(
    tmp_path, engine, number, status
):
    file = write_tournament(
        tmp_path, entrants=[bad_entrant("hangs"), *pace_cars(1)], race={"decision_timeout_s": 600}
    )
    arguments = file, "--out", tmp_path / "out", "--allow-code", "--engine", engine
    with Run(tmp_path / "log", *arguments) as live:
        racer = "nodes.policy" if engine == "ros" else "running.engines.worker"
        live.wait_until(
            lambda: any(p.children() for p in live.members(racer)), "the entrant's start"
        )
        assert (
            "in use by another run" in run(file, tmp_path / "out", "--allow-code", status=2).stderr
        )
        family = live.family()
        live.process.send_signal(number)
        live.finish(status)
    assert_all_end(family)
    assert results(tmp_path / "out")["complete"] is False


def test_odd_names_stay_text_and_stay_inside_the_output(tmp_path):
    names = ["../../up", "<b>=1+1</b>", "赛车 Ελλάδα", "..", "x" * 150]
    entrants = [{"name": name, "model": "builtin:straight"} for name in names]
    file = write_tournament(
        tmp_path, entrants=entrants, format="time_trial", video="all", race={"time_limit_s": 0.2}
    )
    out = tmp_path / "a" / "out"
    run(file, out)
    cars = [heat["cars"][0] for heat in results(out)["heats"]]
    assert sorted(car["name"] for car in cars) == sorted(names)
    for key in (key for car in cars for key in (car["simtrace"], car["metrics"], car["videos"][0])):
        assert (out / key).is_file()
        assert (out / key).resolve().is_relative_to(out / "entrants")
    assert len(list((out / "entrants").iterdir())) == len(names)


@pytest.mark.parametrize(("engine", "process"), [("local", "worker-0"), ("ros", "simulator")])
def test_profiles_and_the_plain_views_come_on_request(tmp_path, engine, process):
    views = ["pip", "chase", "top"]
    file = write_tournament(
        tmp_path, entrants=pace_cars(1), video="all", views=views, race={"time_limit_s": 1}
    )
    tournament("run", file, "--out", tmp_path / "out", "--engine", engine, "--profile")
    videos = results(tmp_path / "out")["heats"][0]["cars"][0]["videos"]
    assert [key.split("/")[-2] for key in videos] == [
        "camera-pip",
        "camera-45degree",
        "camera-topview",
    ]
    pictures = set()
    for key in videos:
        with av.open(tmp_path / "out" / key) as container:
            pictures.add(next(container.decode(video=0)).to_ndarray().tobytes())
    assert len(pictures) == 3
    profile = pstats.Stats(str(tmp_path / "out" / "profile" / f"{process}.pstats"))
    assert "step" in profile.get_stats_profile().func_profiles
    assert "cumulative" in (tmp_path / "out" / "profile" / f"{process}.txt").read_text()


def test_a_reward_function_fills_the_reward_column_and_changes_no_result(tmp_path):
    (tmp_path / "reward.py").write_text(
        "def reward_function(params):\n    return len(params) + 1 / (20 - params['steps'])\n"
    )
    race = {"time_limit_s": 2}
    run(write_tournament(tmp_path, entrants=pace_cars(1), race=race), tmp_path / "plain")
    file = write_tournament(
        tmp_path, entrants=pace_cars(1), race=race | {"reward_function": "reward.py"}
    )
    assert "--allow-code" in run(file, tmp_path / "out", status=2).stderr
    assert "ZeroDivisionError" in run(file, tmp_path / "out", "--allow-code").stderr
    trace = tmp_path / "out" / results(tmp_path / "out")["heats"][0]["cars"][0]["simtrace"]
    rewards = [float(line.split(",")[8]) for line in trace.read_text().splitlines()[1:]]
    assert rewards == pytest.approx(
        [0] + [27 + 1 / (20 - step) for step in range(2, 20)] + [0] * 12
    )
    assert digests(tmp_path / "out") == digests(tmp_path / "plain")
