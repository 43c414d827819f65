"""Each trainer's folders, from every level that users point to, and what is worth a wait."""

import json
import shutil

import pytest
from support.entrants import RECORDED, resolve, write_files

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources.checkpoints import find_checkpoint
from tournament_worker.policies.sources.every_checkpoint import every_checkpoint
from tournament_worker.policies.sources.files import NotReadyError
from tournament_worker.policies.sources.opening import open_model
from tournament_worker.storage.locations import open_store

EXPORTS = ["Kart-500.onnx", "Kart-1000.onnx"]
BEHAVIOUR = [*EXPORTS, "Kart-500.pt", "Kart-1000.pt", "checkpoint.pt", "events.out.tfevents.1"]
RUNNING = ["results/a/configuration.yaml", *(f"results/a/Kart/{name}" for name in BEHAVIOUR)]
ENDED = [*RUNNING, "results/a/Kart.onnx", "results/a/run_logs/timers.json"]
LEVELS = ["results", "results/a", "results/a/Kart/"]
RLLIB = [f"ars/trial/checkpoint_{n:06}/algorithm_state.pkl" for n in (2, 10)]
NAMED_RLLIB = "checkpoint_final/algorithm_state.pkl"
DATED = ["net_20210614_181502.onnx", "net_20210702_090000.onnx"]
TENSORFLOW = [f"Kart/Kart-50.ckpt.{part}" for part in ("index", "data-00000-of-00001")]
TORCH = ["model_metadata.json", "step_5.pt", "step_9.pt"]


def opened(folder, names, model="."):
    write_files(folder, dict.fromkeys(names, "weights"))
    return open_model(model, str(folder), ())


def assert_gives_each_export(files, last):
    for wanted, name in [
        *((which, last) for which in ("best", "last", "Last")),
        *((name, EXPORTS[0]) for name in ("500", "Kart-500", "kart-500.ONNX", EXPORTS[0])),
    ]:
        assert find_checkpoint(files, wanted).file.rpartition("/")[2] == name
    assert [one.label for one in every_checkpoint(files)] == ["500", "1000"]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    "names",
    [RUNNING, ENDED, [n for n in RUNNING if "checkpoint" not in n], RUNNING[:3]],
    ids=["running", "ended", "no checkpoint.pt", "exports alone"],
)
def test_ml_agents_at_every_level_on_disk_and_packed(tmp_path, names, level):
    last = "Kart.onnx" if names is ENDED and "Kart" not in level else EXPORTS[1]
    assert_gives_each_export(opened(tmp_path, names, level), last)
    top = tmp_path / level
    packed = shutil.make_archive(tmp_path / "packed", "zip", top.parent, top.name)
    assert_gives_each_export(open_model(packed, ".", ()), last)


@pytest.mark.slow
def test_ml_agents_on_s3(minio):
    bucket = open_store(minio.bucket())
    for name in RUNNING:
        bucket.write(name, b"weights")
    for level in LEVELS:
        assert_gives_each_export(open_model(level, bucket.location, ()), EXPORTS[1])


@pytest.mark.slow
def test_the_metadata_of_an_ml_agents_run_is_found_from_its_behaviours_folder(tmp_path):
    actions = {"steering_angle": {"low": -1, "high": 1}, "speed": [0, 1, 2]}
    options = {"sensors": [["lidar", "speed"]], "action_space": actions}
    export = (RECORDED / "unity_hybrid/Racer.onnx").read_bytes()
    metadata = json.dumps({"options": options})
    write_files(tmp_path, {"Kart/Kart-500.onnx": export, "model_metadata.json": metadata})
    assets = {resolve(tmp_path / level).asset for level in (".", "Kart", "Kart/Kart-500.onnx")}
    assert len(assets) == 1


@pytest.mark.parametrize(
    ("names", "wanted", "file"),
    [
        (ENDED, "Kart/Kart-500.onnx", "results/a/Kart/Kart-500.onnx"),
        (ENDED, "Kart\\Kart-500", "results/a/Kart/Kart-500.onnx"),
        ([*RUNNING, "results/a/Bot/Bot-500.onnx"], "Bot-500", "results/a/Bot/Bot-500.onnx"),
        ([*RUNNING, "results/b/Kart/Kart-500.onnx"], "b/Kart/500", "results/b/Kart/Kart-500.onnx"),
        ([*EXPORTS, "Kart.onnx"], "last", "Kart.onnx"),
        (RLLIB, "checkpoint_000002", RLLIB[0]),
        (RLLIB, "000002", RLLIB[0]),
        (RLLIB, "trial/checkpoint_000010/", RLLIB[1]),
        (RLLIB, RLLIB[1], RLLIB[1]),
        (["final.onnx", "checkpoints/step_5.pt"], "step_5", "checkpoints/step_5.pt"),
        (["run/best.pt", "run/step_5.pt", "run/trainer/best.state"], "5", "run/step_5.pt"),
        (["model/model_9.pb", "model/early/model_2.pb"], "2_Step-7", "model/early/model_2.pb"),
        (["model_0.pb"], "0_Step-20210614_181502.ckpt", "model_0.pb"),
        (["model_0.pb"], "0_Step-2021-06-14T18.15.ckpt", "model_0.pb"),
        (DATED, "20210614", DATED[0]),
        (DATED, "20210614_181502", DATED[0]),
        (DATED, "last", DATED[1]),
        (["a-2021-06-14.pt", "a-2021-07-02.pt"], "last", "a-2021-07-02.pt"),
        (["a_14-06-2021.pt", "a_20-06-2021.pt"], "last", "a_20-06-2021.pt"),
        (["a_06-14-2021.pt", "a_07-20-2021.pt"], "last", "a_07-20-2021.pt"),
        (["dec10.pt", "dec20.pt"], "last", "dec20.pt"),
        (["2020-Dec-30.pt", "2021-Jan-02.pt"], "last", "2021-Jan-02.pt"),
        (["net-1.onnx", "net-1.pt", "net-2.pt"], "last", "net-2.pt"),
        (["top.pt", NAMED_RLLIB], "best", "top.pt"),
        (["top.pt", NAMED_RLLIB], "checkpoint_final", NAMED_RLLIB),
        (["a-10002048.pt", "a-20002048.pt"], "last", "a-20002048.pt"),
        (
            [f"checkpoint_2021-0{day}/algorithm_state.pkl" for day in ("6-14", "7-02")],
            "last",
            "checkpoint_2021-07-02/algorithm_state.pkl",
        ),
    ],
)
def test_a_name_is_found_from_above_and_may_hold_a_date(tmp_path, names, wanted, file):
    assert find_checkpoint(opened(tmp_path, names), wanted).file == file


def test_the_folder_of_one_rllib_checkpoint_has_its_name(tmp_path):
    files = opened(tmp_path, RLLIB, "ars/trial/checkpoint_000002")
    assert find_checkpoint(files, "checkpoint_000002").file == "algorithm_state.pkl"
    with pytest.raises(InputError, match="no weights for the checkpoint 10"):
        find_checkpoint(files, "10")


def test_a_zip_of_stable_baselines3_is_found_below_its_export(tmp_path):
    write_files(tmp_path, {"logs/rl_model_500_steps.zip": b"PK\3\4" + bytes(22) + b"\4\0\0\0data"})
    for wanted in ("500", "rl_model_500_steps", "logs/rl_model_500_steps.zip"):
        found = find_checkpoint(opened(tmp_path, ["export.onnx"]), wanted)
        assert found.file == "logs/rl_model_500_steps.zip"


def test_a_pointer_may_name_a_dated_checkpoint_by_a_windows_path(tmp_path):
    write_files(tmp_path, {"checkpoint": r'model_checkpoint_path: "C:\\9\\0_Step-2021_18.ckpt"'})
    files = opened(tmp_path, ["model_0.pb", "0_Step-2021_18.ckpt.index"])
    assert find_checkpoint(files, "last")[1:] == ("model_0.pb", "0_Step-2021_18.ckpt")


def test_dated_checkpoints_are_not_labelled_by_their_time_of_day(tmp_path):
    labels = [one.label for one in every_checkpoint(opened(tmp_path, DATED))]
    assert labels == [name.removesuffix(".onnx") for name in DATED]


@pytest.mark.parametrize(
    ("names", "model", "wanted", "cause", "waits"),
    [
        (RUNNING, "results", "1500", "It has Kart-1000.onnx, Kart-500.onnx", True),
        (RUNNING, "results", "700", "no weights for the checkpoint 700", False),
        (RUNNING, "results", "lats", "no weights for the checkpoint lats", False),
        (ENDED, "results", "1500", "It has Kart-1000.onnx, Kart-500.onnx, Kart.onnx", False),
        (ENDED, "results/a/Kart", "1500", "no weights", False),
        ([*ENDED, "results/a/Bot.onnx"], "results", "last", "It has Bot.onnx, Kart.onnx", False),
        ([*RUNNING, "results/b/Kart/Kart-5.onnx"], "results", "last", "several models", False),
        ([*RUNNING, "results/b/Kart/Kart-500.onnx"], ".", "500", "several checkpoints", False),
        (["a.onnx", "b.onnx"], ".", "best", "Set checkpoint to one of them", False),
        (["a_14-06-2021.pt", "a_02-07-2021.pt"], ".", "last", "Set checkpoint to one", False),
        (["Jun14_1.pt", "Jul02_1.pt"], ".", "last", "Set checkpoint to one", False),
        (["model_9.pb", "backup/model_2.pb"], ".", "2", "no weights for the checkpoint 2", False),
        (TORCH, ".", "7", "no weights", False),
        (TORCH, ".", "12", "no weights", True),
        (TORCH, ".", "best", "no deepracer_checkpoints.json", True),
        (["Kart.nn", "Kart/frozen_graph_def.pb"], ".", "best", "Kart.nn is a Barracuda", False),
        (["Kart.nn", *TENSORFLOW], ".", "best", "Kart.nn is a Barracuda", False),
    ],
)
def test_only_what_may_yet_come_is_waited_for(tmp_path, names, model, wanted, cause, waits):
    with pytest.raises(InputError, match=cause) as refusal:
        find_checkpoint(opened(tmp_path, names, model), wanted)
    assert isinstance(refusal.value, NotReadyError) == waits
