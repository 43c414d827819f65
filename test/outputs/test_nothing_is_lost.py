"""A run overwrites nothing of the user's, and status 0 means that all its files are whole."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.command import preparing, tournament
from support.needs import ROOT
from support.runs import pace_cars, results, write_tournament

from tournament_worker.outputs.outbox import Outbox
from tournament_worker.race.record import RULES_VERSION
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow

HEAT = "s1-m1-h1"
OWN = "entrants/Car 1.4"
SIMTRACE = f"{OWN}/sim-trace/evaluation/{HEAT}/evaluation-simtrace/0-iteration.csv"
METRICS = f"{OWN}/metrics/evaluation/{HEAT}.json"
VIDEO = f"{OWN}/mp4/{HEAT}/camera-pip/0-video.mp4"
REPLAY = f"heats/{HEAT}/replay.js"
FILMED = {"video": "all", "race": {"time_limit_s": 1}}


def run(folder, out="out", engine="local", **options):
    flags = ("--engine", engine, "--workers", 1)
    return tournament("run", "race.yaml", "--out", out, *flags, cwd=folder, **options)


def verify(folder, status):
    return tournament("verify", folder / "out", "--heat", "s1-m1-h2", status=status).stdout


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("league")
    write_tournament(folder, **FILMED)
    run(folder)
    return folder


@pytest.fixture
def league(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


@pytest.mark.parametrize(
    "own", ["report.html", "standings.csv", ".outbox/letter.txt", "entrants/Ada/model.onnx"]
)
def test_a_users_own_files_are_never_touched(tmp_path, own):
    write_tournament(tmp_path)
    open_store(str(tmp_path)).write(own, b"mine")
    before = contents(tmp_path)
    assert f"already holds {own.split('/')[0]}" in run(tmp_path, ".", status=2).stderr
    assert contents(tmp_path) == before


def test_other_files_may_share_the_folder_even_in_its_outbox(league):
    open_store(str(league / "out")).write(".outbox/letter.txt", b"mine")
    run(league)
    assert (league / "out/.outbox/letter.txt").read_bytes() == b"mine"
    run(league, ".")
    assert results(league) == results(league / "out")


@pytest.mark.parametrize(
    ("model", "out"), [(".", "."), (".", "results"), ("policy.pt", "."), ("../link", ".")]
)
def test_nothing_is_written_into_a_models_folder(tmp_path, model, out):
    folder = shutil.copytree(ROOT / "config/models/falcon", tmp_path / "ada")
    (tmp_path / "link").symlink_to(folder)
    write_tournament(folder, entrants=[{"name": "Ada", "model": model}])
    before = contents(folder)
    assert "in the folder of the model 'Ada'" in run(folder, out, status=2).stderr
    assert contents(folder) == before


DAMAGE = {
    "deleted": Path.unlink,
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-2]),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("checksums", [True, False])
def test_damaged_files_fail_verify_and_the_same_command_makes_them_again(
    original, league, damage, checksums
):
    keys = [SIMTRACE, METRICS, VIDEO, REPLAY, "report.html", "standings.csv"]
    for key in keys:
        DAMAGE[damage](league / "out" / key)
    if not checksums:
        keys.append(f"heats/{HEAT}/SHA256SUMS")
        (league / "out" / keys[-1]).unlink()
    problems = verify(league, 1).splitlines()
    assert sorted(line.partition(" is missing or damaged")[0] for line in problems) == sorted(keys)
    run(league)
    for key in keys:
        assert (league / "out" / key).read_bytes() == (original / "out" / key).read_bytes(), key
    assert "Verified" in verify(league, 0)


@pytest.mark.parametrize(
    ("name", "damage"),
    [("steps.npz", "deleted"), ("steps.npz", "truncated"), ("record.json", "zeroed")],
)
def test_a_heat_that_is_not_whole_is_raced_again(original, league, name, damage):
    DAMAGE[damage](league / "out/heats" / HEAT / name)
    record = (league / "out/heats" / HEAT / "record.json").read_bytes()
    assert f"{name} is missing or damaged" in verify(league, 1)
    assert f"heat {HEAT} are damaged; racing it again" in run(league).stderr
    assert results(league / "out") == results(original / "out")
    kept = contents(league / "out/superseded/damaged-1")
    assert kept[f"heats/{HEAT}/record.json"] == record
    assert kept[SIMTRACE] == (original / "out" / SIMTRACE).read_bytes()
    verify(league, 0)


def test_the_heats_that_a_damaged_one_led_to_are_raced_again_too(tmp_path):
    write_tournament(tmp_path, format="knockout", entrants=pace_cars(1.2, 1.3, 1.4, 1.5))
    run(tmp_path)
    before = results(tmp_path / "out")
    (tmp_path / "out/heats" / HEAT / "steps.npz").unlink()
    assert "Resuming with 3 heats" in run(tmp_path).stderr
    kept = sorted(path.name for path in (tmp_path / "out/superseded/damaged-1/heats").iterdir())
    assert kept == [HEAT, "s1-m3-h1", "s1-m3-h2"]
    assert results(tmp_path / "out") == before


def test_a_lost_track_is_named_and_restored(league):
    shutil.rmtree(league / "out/tracks")
    assert "is missing, or is not the track that was raced" in verify(league, 1)
    run(league)
    verify(league, 0)


def test_a_rendered_video_is_kept_whole_too(league):
    (path, _) = tournament("render", league / "out", HEAT, "--view", "top").stdout.splitlines()
    tournament("report", league / "out")
    Path(path).unlink()
    assert "camera-topview/0-video.mp4 is missing" in verify(league, 1)
    run(league)
    assert Path(path).exists()


def test_an_unfinished_run_does_not_verify(league):
    shutil.rmtree(league / "out/heats" / HEAT)
    tournament("report", league / "out")
    assert "unfinished, with 1 of 2 heats" in verify(league, 1)


@pytest.mark.parametrize("engine", ["local", "ros"])
def test_a_failed_video_fails_the_run_but_costs_no_result(original, tmp_path, engine):
    write_tournament(tmp_path, **FILMED)
    broken = preparing(tmp_path, "tournament_worker", "sys.modules['av'] = None")
    assert "could not be made" in run(tmp_path, engine=engine, status=1, env=broken).stderr
    assert results(tmp_path / "out")["standings"] == results(original / "out")["standings"]
    assert VIDEO in verify(tmp_path, 1)
    run(tmp_path, engine=engine)
    assert results(tmp_path / "out") == results(original / "out")
    assert (tmp_path / "out" / VIDEO).read_bytes() == (original / "out" / VIDEO).read_bytes()


def raced_under(store, heat, version):
    record = json.loads(store.read(f"heats/{heat}/record.json"))
    record["fingerprint"]["rules"] = version
    store.write(f"heats/{heat}/record.json", json.dumps(record).encode())
    return json.dumps(record).encode()


def test_heats_of_older_rules_are_kept_and_raced_again_on_s3(original, tmp_path, minio):
    write_tournament(tmp_path, **FILMED)
    store = open_store(minio.bucket())
    run(tmp_path, store.location)
    simtrace, old = store.read(SIMTRACE), raced_under(store, HEAT, 1)
    assert "1 heats were raced under version 1" in run(tmp_path, store.location).stderr
    assert store.read(f"superseded/rules-1/heats/{HEAT}/record.json") == old
    assert store.read(f"superseded/rules-1/{SIMTRACE}") == simtrace
    new = json.loads(store.read(f"heats/{HEAT}/record.json"))
    assert new["fingerprint"]["rules"] == RULES_VERSION
    assert results(store.location) == results(original / "out")


def test_heats_of_newer_rules_are_left_alone(league):
    raced_under(open_store(str(league / "out")), HEAT, RULES_VERSION + 1)
    before = contents(league / "out/heats")
    assert "Upgrade" in run(league, status=2).stderr
    assert contents(league / "out/heats") == before


def test_an_older_output_resumes_though_the_new_rules_read_its_file_otherwise(tmp_path):
    """Version 1 took `Oval` for another track's name, and gave this network the v5 car."""
    shutil.copytree(ROOT / "test/fixtures/entrants/continuous", tmp_path / "ada")
    keys = {"entrants": ["ada", *pace_cars(1)], "track": "Oval"}
    write_tournament(tmp_path, race={"time_limit_s": 0.2, "car": "v5"}, **keys)
    run(tmp_path)
    plan = tmp_path / "out/tournament.yaml"
    text = plan.read_text().replace(f"  rules_version: {RULES_VERSION}\n", "")
    plan.write_text(text.replace("[oval]", "[Oval]").replace(" oval: {", " Oval: {"))
    for heat in (HEAT, "s1-m1-h2"):
        raced_under(open_store(str(tmp_path / "out")), heat, 1)
    write_tournament(tmp_path, race={"time_limit_s": 0.2, "car": "v6"}, **keys)
    assert "race.car was 'v5' and is 'v6'" in run(tmp_path, status=2).stderr
    write_tournament(tmp_path, race={"time_limit_s": 0.2}, **keys)
    assert "(car v5)" in run(tmp_path).stdout
    shutil.rmtree(tmp_path / "out/heats/s1-m1-h2")
    run(tmp_path)
    assert results(tmp_path / "out")["car"] == "v6"
    verify(tmp_path, 0)


def test_every_byte_and_name_of_a_heat_is_on_the_disk_before_its_record(tmp_path, monkeypatch):
    out, synced, fsync = tmp_path / "out", set(), os.fsync
    keys = [SIMTRACE, f"heats/{HEAT}/steps.npz", f"heats/{HEAT}/record.json"]

    def spy(descriptor):
        """Notes what a power cut would now leave: the file, or the names in the folder."""
        path = Path(f"/proc/self/fd/{descriptor}").readlink()
        names = [*path.iterdir()] if path.is_dir() else []
        if not (out / keys[-1]).exists():
            synced.update([path.stat().st_ino, *names])
        else:
            synced.update(f"after {name}" for name in names)
        fsync(descriptor)

    upload = Outbox(str(out)).new_upload()
    upload.add(dict.fromkeys(keys, b"content"))
    upload.seal(keys)
    monkeypatch.setattr(os, "fsync", spy)
    upload.deliver(open_store(str(out)))
    assert {(out / key).stat().st_ino for key in keys} <= synced
    for key in keys[:-1]:
        assert {out / part for part in (key, *Path(key).parents[:-1])} <= synced
    assert f"after {out / keys[-1]}" in synced
