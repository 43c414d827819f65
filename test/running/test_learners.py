"""Learners through the real commands: they improve, and nothing but their pairing shapes them."""

import csv
import shutil

import pytest
import yaml
from support.command import tournament
from support.learners import IMPRESSIONABLE
from support.needs import ROOT
from support.runs import Run, assert_all_end, digests, pace_cars, results, write_tournament

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "config/examples/learner.yaml"
LOCAL = ("--engine", "local", "--workers", 1, "--allow-code")
LEARNER = {"name": "Learner", "model": "learner.py", "learns": True}

END_ITS_HOST_IN_THE_THIRD_HEAT = """
import itertools, pathlib, psutil

def reset(self, seed, heats=itertools.count(1), died=pathlib.Path({mark!r})):
    if next(heats) == 3 and not died.exists():
        died.touch()
        warden = psutil.Process().parent()
        warden.parent().kill()

Policy.reset = reset
"""
"""Its host is the worker or the simulator node. It needs `--unconfined` to signal that."""


def short(folder, source=IMPRESSIONABLE, **keys):
    (folder / "learner.py").write_text(source)
    usual = {"entrants": [LEARNER, *pace_cars(1.2)], "repeats": 2, "race": {"time_limit_s": 1}}
    return write_tournament(folder, **usual | keys)


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calm")
    tournament("run", short(folder), "--out", folder / "out", *LOCAL)
    return folder / "out"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    out = tmp_path_factory.mktemp("example") / "out"
    tournament("run", EXAMPLE, "--out", out, *LOCAL)
    return out


def test_the_shipped_learner_improves_over_each_pairing_and_starts_each_afresh(example):
    for match in ("m1", "m2"):
        heats = [heat["cars"] for heat in results(example)["heats"] if match in heat["id"]]
        runs = [car for cars in heats for car in cars if car["name"] == "Learner"]
        assert runs[0]["total_time_s"] > 2 * max(run["total_time_s"] for run in runs[-4:])
        assert [run["position"] for run in (*runs[:2], *runs[-4:])] == [2, 2, 1, 1, 1, 1]
    assert "not independent trials" in results(example)["notes"][0]


def test_a_killed_run_resumes_to_the_same_digests(example, tmp_path):
    file = shutil.copytree(EXAMPLE.parent, tmp_path / "examples") / EXAMPLE.name
    file.write_text(EXAMPLE.read_text().replace("repeats: 6", "repeats: 1"))
    arguments = (file, "--out", tmp_path / "out", *LOCAL)
    with Run(tmp_path / "log", *arguments) as run:
        run.wait_until(lambda: run.heats_done, "a heat")
        family = run.family()
    assert_all_end(family)
    assert "Resuming with" in tournament("run", *arguments, "--workers", 2).stderr
    resumed = digests(tmp_path / "out")
    assert len(resumed) == 4
    assert resumed.items() < digests(example).items()


@pytest.mark.parametrize("engine", ["local", "ros"])
def test_the_death_of_its_host_costs_a_learner_nothing(calm, tmp_path, engine):
    source = IMPRESSIONABLE + END_ITS_HOST_IN_THE_THIRD_HEAT.format(mark=str(tmp_path / "died"))
    flags = ("--out", tmp_path / "out", "--engine", engine, "--allow-code", "--unconfined")
    done = tournament("run", short(tmp_path, source), *flags)
    assert "racing its heats again" in done.stderr
    assert results(tmp_path / "out")["heats"] == results(calm)["heats"]


def test_ray_fills_a_gap_in_a_pairing(calm, tmp_path):
    out = shutil.copytree(calm, tmp_path / "out")
    for heat in (2, 4):
        shutil.rmtree(out / f"heats/s1-m1-h{heat}")
    done = tournament("run", short(tmp_path), "--out", out, *LOCAL, "--engine", "ray")
    assert "Racing 2 earlier heats again" in done.stderr
    assert results(out) == results(calm)


def test_one_heat_verifies_by_itself(calm):
    done = tournament("verify", calm, "--heat", "s1-m1-h3", "--allow-code")
    assert "4 heats are whole, and 1 reruns match" in done.stdout


def test_only_heats_with_the_same_past_are_reused(calm, tmp_path):
    def reused(name, source, **keys):
        out = tmp_path / name
        tournament("run", short(tmp_path, **keys), "--out", out, "--reuse", source, *LOCAL)
        return [heat["reused"] for heat in results(out)["heats"]]

    # The oval's second seed now comes after two heats on another track.
    assert reused("tracks", calm, track=["oval", "kidney"]) == [True] * 2 + [False] * 6
    broken = shutil.copytree(calm, tmp_path / "broken")
    shutil.rmtree(broken / "heats/s1-m1-h2")
    renamed = [LEARNER | {"name": "Pupil"}, *pace_cars(1.2)]
    seeding = [car["name"] for car in results(calm)["heats"][0]["cars"]]
    seeding[seeding.index("Learner")] = "Pupil"
    assert reused("mended", broken, entrants=renamed, seeding=seeding) == [True] + [False] * 3
    assert digests(tmp_path / "mended") == digests(calm)


def test_a_sweep_starts_each_bucket_afresh(tmp_path):
    file = short(tmp_path, (EXAMPLE.parent / "learner.py").read_text(), entrants=[LEARNER])
    buckets = ("--parameter", "grip", "--values", 1, 1.1, "--episodes", 2)
    tournament("sweep", file, "--out", tmp_path / "out", *buckets, *LOCAL[2:])
    with (tmp_path / "out/episodes.csv").open(encoding="utf-8-sig") as rows:
        first, second, afresh, _ = (float(row["completion"]) for row in csv.DictReader(rows))
    assert afresh == pytest.approx(first, rel=0.02)
    assert second > 1.05 * first


def test_check_tries_the_hooks_and_refuses_what_cannot_learn(tmp_path):
    misspelt = IMPRESSIONABLE.replace("on_reward", "on_rewards")  # And alone, it has no rival.
    said = tournament("check", short(tmp_path, misspelt), "--allow-code").stdout
    assert "has no on_reward and has on_result" in said
    assert "To Learner: learner.py: it loses what it had learned" in said
    assert "IndexError at learner.py:15" in said

    for model in ("builtin:centerline", str(ROOT / "config/models/falcon")):
        keys = {"track": "oval", "entrants": [{"model": model, "learns": True}]}
        (tmp_path / "other.yaml").write_text(yaml.safe_dump(keys))
        done = tournament("check", tmp_path / "other.yaml", status=2)
        assert f"`learns: true` is for a Python entrant, and {model} is not one" in done.stderr
