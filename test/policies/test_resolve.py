"""Finding models: checkpoints, archives, globs, names, waiting and S3."""

import hashlib
import io
import json
import shutil
import tarfile
import threading
import zipfile

import numpy as np
import pytest
from support.car import V5
from support.entrants import RECORDED, act_together, resolve, resolve_all, write_index

from tournament_worker.base.errors import InputError
from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.sources import archives
from tournament_worker.policies.sources.globs import expand
from tournament_worker.storage.locations import open_store

GRAPH = (RECORDED / "first_version" / "model.pb").read_bytes()
LATER_GRAPH = GRAPH + b"\x22\x00"  # An empty `versions` field: the same graph, with another hash.
FOREVER_S = 10_000


@pytest.fixture
def model(tmp_path):
    folder = tmp_path / "ada" / "model"
    folder.mkdir(parents=True)
    shutil.copy(RECORDED / "first_version" / "model_metadata.json", folder)
    (folder / "model_9.pb").write_bytes(GRAPH)
    (folder / "model_10.pb").write_bytes(LATER_GRAPH)
    (folder / "10_Step-50.ckpt.index").touch()
    write_index(folder, "9_Step-40.ckpt", "10_Step-50.ckpt")
    return folder


@pytest.mark.parametrize(
    ("wanted", "name", "content"),
    [
        ("best", "9_Step-40.ckpt", GRAPH),
        ("Last", "10_Step-50.ckpt", LATER_GRAPH),
        ("9_Step-40.ckpt", "9_Step-40.ckpt", GRAPH),
        ("10", "10_Step-50.ckpt", LATER_GRAPH),
        ("model_9.pb", "model_9.pb", GRAPH),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_chosen_checkpoint_is_recorded_with_its_hash(model, tmp_path, wanted, name, content):
    [entrant] = resolve_all({"model": "ada", "checkpoint": wanted}, base=tmp_path)
    assert (entrant.name, entrant.model, entrant.checkpoint) == ("ada", "ada", name)
    assert entrant.sha256 == hashlib.sha256(content).hexdigest()


def test_another_checkpoint_is_never_raced(model):
    (model / "model_9.pb").unlink()
    with pytest.raises(
        InputError, match=r"model_9.pb\) for the checkpoint 9_Step-40.*has model_10.pb"
    ):
        resolve_all(model, wait_s=FOREVER_S)
    (model / "deepracer_checkpoints.json").unlink()
    (model / ".coach_checkpoint").write_text("10_Step-50.ckpt\r\n")
    with pytest.raises(InputError, match=r"records no best checkpoint.*Set checkpoint.*last"):
        resolve_all(model, wait_s=FOREVER_S)
    assert resolve(model, "last").checkpoint == "10_Step-50.ckpt"


@pytest.mark.parametrize("best", [None, "", {"name": None}])
def test_the_last_checkpoint_does_not_stand_in_for_the_best(model, best):
    index = {"best_checkpoint": best, "last_checkpoint": {"name": "10_Step-50.ckpt"}}
    (model / "deepracer_checkpoints.json").write_text(json.dumps(index))
    (model / ".coach_checkpoint").write_text("10_Step-50.ckpt")
    with pytest.raises(InputError, match="records no best checkpoint"):
        resolve(model)


def test_last_is_the_newest_though_an_evaluation_left_its_pointer_at_the_best(model):
    (model / "deepracer_checkpoints.json").unlink()
    (model / ".coach_checkpoint").write_text("9_Step-40.ckpt")
    assert resolve(model, "last").sha256 == hashlib.sha256(LATER_GRAPH).hexdigest()


def test_the_first_version_has_no_best_checkpoint_but_its_only_one(model):
    (model / "deepracer_checkpoints.json").unlink()
    (model / "checkpoint").write_text('model_checkpoint_path: "10_Step-50.ckpt"')
    with pytest.raises(InputError, match="records no best checkpoint"):
        resolve(model)
    (model / "model_9.pb").unlink()
    assert resolve(model).checkpoint == "model_10.pb"


def test_a_car_archive_does_not_pass_its_best_checkpoint_for_the_last(model):
    (model / "agent").mkdir()
    (model / "model_9.pb").rename(model / "agent/model.pb")
    (model / "model_10.pb").unlink()
    assert resolve(model).sha256 == hashlib.sha256(GRAPH).hexdigest()
    with pytest.raises(InputError, match="only the best checkpoint"):
        resolve(model, "last")


@pytest.mark.parametrize("form", ["gztar", "zip", "tar"])
def test_archives_at_any_depth(model, tmp_path, form):
    deep = shutil.copytree(model, tmp_path / "packed" / "my models" / "ada" / "model")
    (deep / "._model_9.pb").write_bytes(b"macOS")
    (tmp_path / "upload").mkdir()
    archive = shutil.make_archive(tmp_path / "upload" / "ada", form, tmp_path / "packed")
    assert resolve(archive).asset == resolve(tmp_path / "upload").asset == resolve(model).asset


@pytest.mark.parametrize("name", ["../model.pb", "/model.pb", "a/../../model.pb"])
def test_a_member_outside_the_archive_is_refused(tmp_path, name):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), b"")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="outside the archive"):
            resolve(path)


def test_a_zip_may_list_its_own_root(model, tmp_path):
    path = shutil.make_archive(tmp_path / "ada", "zip", model)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(zipfile.ZipInfo("/"), b"")
    assert resolve(path).asset == resolve(model).asset


def test_a_deeper_model_is_passed_over_only_within_the_same_entry(model, tmp_path):
    shutil.copytree(model, tmp_path / "ada" / "backup" / "model")
    assert resolve(tmp_path).checkpoint == "9_Step-40.ckpt"
    shutil.copytree(model, tmp_path / "bo" / "second try" / "model")
    with pytest.raises(InputError, match="several models: ada/model, bo/second try/model"):
        resolve(tmp_path)


def test_a_wrong_pick_from_a_download_is_named_at_once(model, tmp_path):
    with pytest.raises(InputError, match="Name the model's folder"):
        resolve(model / "model_metadata.json")
    for name in ("model.tar.gz", "logs.tar.gz", "model_metadata.json"):
        (tmp_path / name).touch()
    shutil.rmtree(model)
    with pytest.raises(InputError, match=r"several archives: logs.tar.gz, model.tar.gz\. [^.]*\.$"):
        resolve_all(tmp_path, wait_s=1)


def test_sizes_are_limited(model, tmp_path):
    header = tarfile.TarInfo("model.pb")
    header.size = archives.ARCHIVE_LIMIT_BYTES + 1
    (tmp_path / "bomb.tar").write_bytes(header.tobuf())
    with (model / "model_9.pb").open("wb") as file:
        file.truncate(2**30 + 1)
    for path in (tmp_path / "bomb.tar", model):
        with pytest.raises(InputError, match="limit of"):
            resolve(path)


def test_a_glob_enters_each_match_under_its_folders_name(model, tmp_path):
    shutil.copytree(model, tmp_path / "李 [2]" / "model")
    (tmp_path / "Thumbs.db").touch()
    for pattern in ("*", "*/model", "*/model/model_9.pb"):
        assert [e.name for e in resolve_all(pattern, base=tmp_path)] == ["ada", "李 [2]"]
    assert [e.model for e in resolve_all("李 [2]", base=tmp_path)] == ["李 [2]"]
    with pytest.raises(InputError, match="duplicate name 'ada'"):
        resolve_all("*", {"model": "builtin:random", "name": "ada"}, base=tmp_path)
    with pytest.raises(InputError, match="holds several models"):
        resolve(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "files", "names"),
    [
        ("*/*.pb", ["ada/fast.pb", "bo/slow.pb", "__MACOSX/ada.pb"], ["ada", "bo"]),
        ("*/*.pb", ["ada/fast.pb", "ada/slow.pb"], ["fast", "slow"]),
        ("*/*.pb", ["ada/1.pb", "ada/2.pb", "bo/1.pb"], ["ada/1.pb", "ada/2.pb", "bo/1.pb"]),
        ("*/*", ["red/ada/1.pb", "white/bo/1.pb"], ["ada", "bo"]),
        ("*/*", ["ada/final/1.pb", "bo/final/1.pb"], ["ada", "bo"]),
    ],
)
def test_a_glob_takes_the_names_that_tell_its_matches_apart(tmp_path, pattern, files, names):
    for file in files:
        open_store(str(tmp_path)).write(file, b"")
    assert list(expand(pattern, str(tmp_path), (".pb",)).names.values()) == names


@pytest.mark.slow
def test_a_checkpoint_that_arrives_late_is_waited_for(model, caplog):
    (model / ".lock").touch()
    (model / "model_9.pb").rename(model / "upload")
    with pytest.raises(InputError, match=r"Waited 0.1 s"):
        resolve_all(model, wait_s=0.1)
    threading.Timer(0.3, (model / "upload").rename, [model / "model_9.pb"]).start()
    assert resolve_all(model, wait_s=60)[0].checkpoint == "9_Step-40.ckpt"
    assert "waiting up to 60 s for ada" in caplog.text


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"model": "nowhere"}, "nowhere does not exist"),
        ({"model": "letters"}, "holds no checkpoint .* It has a.txt"),
        ({"model": "no*"}, "matches no model"),
        ({"model": "builtin:centreline"}, "Did you mean 'centerline'"),
        (
            {"model": "builtin:random", "options": {"sped": 1}},
            "sped is an unknown key. Did you mean",
        ),
        ({"model": "builtin:random", "options": {"speed": 9}}, "options: speed"),
    ],
)
def test_a_plain_mistake_fails_at_once(tmp_path, entry, message):
    (tmp_path / "training").mkdir()
    (tmp_path / "letters").mkdir()
    (tmp_path / "letters" / "a.txt").touch()
    with pytest.raises(InputError, match=message):
        resolve_all("training", entry, base=tmp_path, wait_s=FOREVER_S)


def test_an_unloadable_model_can_be_entered_as_a_forfeit(model, tmp_path):
    (model / "model_9.pb").write_bytes(GRAPH[:100])
    [entrant] = resolve_all("ada", base=tmp_path, unloadable="forfeit")
    assert entrant.unloadable.startswith("ada/model/model_9.pb is not a whole")


def test_models_on_s3(model, tmp_path, minio):
    league = f"s3://{minio.bucket().removeprefix('s3://')}/league"
    store = open_store(league)
    for path in model.iterdir():
        store.write(f"ada/model/{path.name}", path.read_bytes())
    store.write(
        "bo.zip", (tmp_path / shutil.make_archive(tmp_path / "bo", "zip", model)).read_bytes()
    )
    entrants = resolve_all("*", {"model": "ada/model/model_9.pb", "name": "file"}, base=league)
    assert [entrant.name for entrant in entrants] == ["ada", "bo", "file"]
    assert {entrant.asset for entrant in entrants} == {resolve(model).asset}


def test_baselines():
    straight, random = resolve("builtin:straight", speed="2"), resolve("builtin:random")
    nothing = {"lidar": np.zeros((3, 64))}
    assert act_together(straight, **nothing).commands.tolist() == [[0, 2]] * 3
    drawn = act_together(random, **nothing).commands
    assert len(set(drawn[:, 0])) == 3
    alone = load_policy(random, V5)
    alone.begin(0, seed=2)
    assert alone.act(np.arange(1), {}, 1).commands.tolist() == [drawn[2].tolist()]


def test_a_ros_entrant_needs_the_ros_engine_and_its_command_needs_permission():
    entry = {"model": "ros:", "options": {"sensors": ["lidar"], "command": "drive --name 'A B'"}}
    with pytest.raises(InputError, match="--allow-code"):
        resolve_all(entry, allow_code=False)
    [entrant] = resolve_all(entry)
    assert (entrant.sensors, entrant.options["command"]) == (("lidar",), ["drive", "--name", "A B"])
    with pytest.raises(InputError, match="--engine ros"):
        load_policy(entrant, V5)
