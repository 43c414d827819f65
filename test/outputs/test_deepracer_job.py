"""DeepRacer jobs from their settings to their S3 keys, with the real command and MinIO."""

import io
import json
import re
from pathlib import Path

import pytest
import torch
import yaml
from support.command import tournament
from support.minio import KMS_KEY
from support.runs import pace_cars, write_tournament
from support.runs import results as stored_results

from tournament_worker.policies.sources.archives import unpack
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow

OLD_TOURNAMENT = """\
WORLD_NAME: oval
RACE_TYPE: HEAD_TO_MODEL
NUMBER_OF_TRIALS: '1'
NUMBER_OF_RESETS: '0'
MODEL_S3_BUCKET: &buckets [{bucket}, {bucket}, {bucket}, {bucket}]
MODEL_S3_PREFIX: [ada, bo, ada, bo]
METRICS_S3_BUCKET: *buckets
METRICS_S3_PREFIX: [m/A, m/B, m/C, m/D]
SIMTRACE_S3_BUCKET: *buckets
SIMTRACE_S3_PREFIX: [s/A, s/B, s/C, s/D]
DISPLAY_NAME: [A, B, C, D]
"""
RUN_ENV = """\
DR_LOCAL_S3_BUCKET={bucket}
DR_WORLD_NAME=oval
DR_RACE_TYPE=HEAD_TO_MODEL
DR_EVAL_NUMBER_OF_TRIALS=1
DR_EVAL_CHECKPOINT=best
DR_EVAL_SAVE_MP4=True
DR_LOCAL_S3_MODEL_PREFIX=ada
DR_LOCAL_S3_METRICS_PREFIX=$DR_LOCAL_S3_MODEL_PREFIX/metrics
DR_EVAL_OPP_S3_MODEL_PREFIX=bo
"""
METADATA = {
    "sensor": ["FRONT_FACING_CAMERA"],
    "action_space": {"steering_angle": {"low": -30, "high": 30}, "speed": {"low": 1, "high": 3}},
    "layers": [
        {"type": "avg_pool", "kernel": 40},
        {"type": "flatten"},
        {"type": "dense", "units": 2},
    ],
}


@pytest.fixture
def bucket(minio):
    """Holds two tiny models, `ada` and `bo`, which soon steer off the track."""
    store = open_store(minio.bucket())
    for name, steering in (("ada", 0.5), ("bo", -0.9)):
        weights = io.BytesIO()
        torch.save({"2.weight": torch.zeros(2, 12), "2.bias": torch.tensor([steering, 0])}, weights)
        store.write(f"{name}/model/best.pt", weights.getvalue())
        store.write(f"{name}/model/model_metadata.json", json.dumps(METADATA).encode())
        store.write(
            f"{name}/model/deepracer_checkpoints.json", b'{"best_checkpoint": {"name": "best.pt"}}'
        )
    return store


def leader(heat):
    return min(heat["cars"], key=lambda car: car["position"])["name"]


def test_the_named_keys_of_a_pairing_hold_a_heat_that_its_winner_won(tmp_path):
    """Each wins from the front of the grid, and the second seed is quicker over both heats."""
    entrants = pace_cars(1.2, 1.21)
    slow, quick = (entrant["name"] for entrant in entrants)
    outputs = [{"entrant": name, "metrics": f"../{name}.json"} for name in (slow, quick)]
    job = {"outputs": outputs, "report": "tournament_report.json"}
    keys = {"format": "knockout", "seeding": [slow, quick], "race": {"grid_gap_m": 3}}
    file = write_tournament(tmp_path, entrants=entrants, deepracer=job, **keys)
    tournament("run", file, "--out", tmp_path / "out", "--engine", "local")
    assert [leader(heat) for heat in stored_results(tmp_path / "out")["heats"]] == [slow, quick]
    (race,) = json.loads((tmp_path / "out/tournament_report.json").read_text())["race_results"]
    times_ms = {
        racer["display_name"]: json.loads(Path(racer["metric"]["s3_key"]).read_text())["metrics"][
            0
        ]["elapsed_time_in_milliseconds"]
        for racer in (race["racer1"], race["racer2"])
    }
    assert race["winner"] == min(times_ms, key=times_ms.get) == quick
    assert race["racer2"]["metric"]["s3_key"].endswith(f"/{quick}.json")


def test_a_container_runs_the_old_tournament(bucket, monkeypatch):
    bucket.write("job/cup.yaml", OLD_TOURNAMENT.format(bucket=bucket.bucket).encode())
    monkeypatch.setenv("MODEL_S3_BUCKET", bucket.bucket)
    monkeypatch.setenv("MODEL_S3_PREFIX", "job")
    monkeypatch.setenv("S3_YAML_NAME", "cup.yaml")
    tournament("run", "--engine", "local", "--workers", 1)

    races = json.loads(bucket.read("job/tournament_report.json"))["race_results"]
    pairs = [(race["racer1"]["display_name"], race["racer2"]["display_name"]) for race in races]
    assert pairs == [("A", "B"), ("C", "D"), (races[0]["winner"], races[1]["winner"])]
    assert [race["race_idx"] for race in races] == [0, 1, 2]
    results = json.loads(bucket.read("job/cup-results/results.json"))
    assert results["standings"][0]["name"] == races[2]["winner"]

    racer = races[0]["racer2"]
    won = next(h for h in results["heats"] if leader(h) == races[0]["winner"])
    car = next(car for car in won["cars"] if car["name"] == "B")
    assert racer["model"] == {"s3_bucket": bucket.bucket, "s3_prefix": "bo"}
    assert re.fullmatch(r"m/B/[-0-9a-f]{36}/evaluation_metrics\.json", racer["metric"]["s3_key"])
    copies = {
        racer["metric"]["s3_key"]: car["metrics"],
        racer["simtrace"]["s3_prefix"] + "/evaluation-simtrace/0-iteration.csv": car["simtrace"],
    }
    for copy, own in copies.items():
        assert bucket.read(copy)
        assert bucket.read(copy) == bucket.read(f"job/cup-results/{own}")
    assert len(bucket.sizes("m/")) == len(bucket.sizes("s/")) == 2 * len(results["heats"])


def test_a_run_env_fills_deepracer_for_clouds_keys(bucket, tmp_path):
    (tmp_path / "run.env").write_text(RUN_ENV.format(bucket=bucket.bucket))
    models = bucket.sizes()
    command = ["run", "run.env", "--out", "out", "--engine", "local", "--workers", 1]
    tournament(*command, cwd=tmp_path)

    written = bucket.sizes()
    new = {re.sub(r"\d{14}", "T", key) for key in written.keys() - models.keys()}
    assert new == {
        "ada/evaluation-T/evaluation-simtrace/0-iteration.csv",
        "ada/metrics/evaluation/evaluation-T.json",
        "bo/evaluation-simtrace/0-iteration.csv",
        "bo/metrics/EvaluationMetrics-T.json",
        *(
            f"{name}/mp4/camera-{view}/0-video.mp4"
            for name in ("ada", "bo")
            for view in ("pip", "45degree", "topview")
        ),
    }
    assert len(stored_results(tmp_path / "out")["heats"]) == 1

    tournament(*command, cwd=tmp_path)
    assert bucket.sizes() == written

    before = {bucket.read(key) for key in written}
    bucket.write("ada/mp4/camera-pip/0-video.mp4", b"DeepRacer's own")
    tournament(*command[:3], "again", *command[4:], cwd=tmp_path)
    assert before | {b"DeepRacer's own"} <= {bucket.read(key) for key in bucket.sizes()}
    assert bucket.read("ada/mp4/camera-pip/0-video.mp4") in before


def test_a_real_evaluation_job_on_ros_and_a_second_run_that_loses_nothing(
    shared, minio, monkeypatch
):
    store = open_store(minio.bucket())
    text = (shared / "config/eval_params_console.yaml").read_text()
    job = yaml.safe_load(text)
    prefix, file = job["MODEL_S3_PREFIX"], f"{store.location}/eval_params.yaml"
    text = text.replace("example-bucket", store.bucket).replace("REPLACED", KMS_KEY)
    store.write("eval_params.yaml", text.encode())
    for name, content in unpack((shared / "models/folder_v4.tar.gz").read_bytes(), "").items():
        store.write(f"{prefix}/{name}", content)
    monkeypatch.setenv("TOURNAMENT_TRACK_DIR", str(shared / "bundle/routes"))

    def run(out):
        done = tournament("run", file, "--out", out, "--engine", "ros")
        assert "warning" not in done.stderr
        return {key: store.read(key) for key in store.sizes()}

    out = f"{store.location}/first"
    first = run(out)
    ((car,),) = (heat["cars"] for heat in stored_results(out)["heats"])
    assert (stored_results(out)["car"], car["name"]) == ("v4", job["RACER_NAME"])
    assert len(json.loads(first[job["METRICS_S3_OBJECT_KEY"]])["metrics"]) == 5
    simtrace = f"{job['SIMTRACE_S3_PREFIX']}/evaluation-simtrace/0-iteration.csv"
    assert first[simtrace] == first[f"first/{car['simtrace']}"]
    assert len(store.sizes(f"{job['MP4_S3_OBJECT_PREFIX']}/")) == 3
    tournament("report", out)
    for written in ("first/", job["MP4_S3_OBJECT_PREFIX"]):
        assert minio.keys_used(store.bucket, written) == {KMS_KEY}
    assert "Verified" in tournament("verify", out).stdout

    second = run(f"{store.location}/second")
    assert [key for key in first if first[key] != second[key]] == [simtrace]
    kept = [second[key] for key in second if ".earlier-" in key]
    assert kept == [first[simtrace]]
