"""A zip is found wherever other weights would be, and a damaged one is refused."""

import hashlib
import io
import json
import shutil
import zipfile

import pytest
from support.entrants import UNIT_RANGES, follower, resolve, resolve_all, write_files
from support.sb3 import model_of, repacked, zip_of

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources import sb3_zips
from tournament_worker.storage.locations import open_store

METADATA = json.dumps({"action_space": UNIT_RANGES, "version": 6})


@pytest.fixture(scope="module")
def zips():
    return [zip_of(model_of(seed=seed)) for seed in range(4)]


def packed(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def which(entrant, zips):
    return [hashlib.sha256(one).hexdigest() for one in zips].index(entrant.sha256)


def test_it_races_however_it_is_handed_in(tmp_path, zips):
    files = {"ada.zip": zips[0], "bo": zips[0], "cy/out/PPO.ZIP": zips[0]}
    files |= {"cy/logs.zip": packed(log="1"), "di.zip": packed(**{"di/ppo.zip": zips[0]})}
    write_files(tmp_path, files | {"ed/ppo.zip": zips[0], "evaluations.npz": ""})
    shutil.make_archive(tmp_path / "flo", "gztar", tmp_path / "ed")
    shutil.unpack_archive(tmp_path / "ada.zip", tmp_path / "gus")
    shutil.make_archive(tmp_path / "hal", "zip", tmp_path, "gus")
    entrants = resolve_all("*", base=tmp_path)
    assert [one.name for one in entrants] == ["ada", "bo", "cy", "di", "ed", "flo", "gus", "hal"]
    assert {(one.kind, one.asset) for one in entrants} == {("sb3", entrants[0].asset)}
    assert [which(one, zips) for one in entrants[:6]] == [0] * 6
    assert resolve(tmp_path / "gus/policy.pth").asset == entrants[0].asset


def test_metadata_may_lie_beside_it_or_in_it(tmp_path, zips):
    metadata = {"model_metadata.json": METADATA}
    write_files(tmp_path / "a", {"ppo.zip": zips[0], **metadata})
    write_files(tmp_path, {"b.zip": repacked(zips[0], **metadata)})
    entrants = resolve_all("a/*", "b.zip", base=tmp_path)
    assert [one.trained_on for one in entrants] == ["v6", "v6"]


def test_beside_code_of_its_name_it_is_that_codes_weights(tmp_path, zips):
    write_files(tmp_path, {"ada.py": "open('ada.zip').close()\n" + follower(), "ada.zip": zips[0]})
    write_files(tmp_path, {"bo.zip": zips[1]})
    found = [(one.name, one.kind) for one in resolve_all("*", base=tmp_path)]
    assert found == [("ada", "python"), ("bo", "sb3")]


@pytest.mark.parametrize(("best", "series"), [("", ""), ("best/", "checkpoints/")])
def test_the_callbacks_checkpoints(tmp_path, zips, best, series):
    names = [f"{series}a2c_{steps}_steps.zip" for steps in (900, 1000)]
    files = dict(zip([*names, f"{best}best_model.zip", "a2c.zip"], zips, strict=True))
    write_files(tmp_path, files | {f"{series}a2c_replay_buffer_900_steps.pkl": ""})
    wanted = ("900", "last", "best", "a2c", "a2c_900_steps", "a2c_1000_steps.zip")
    assert [which(resolve(tmp_path, name), zips) for name in wanted] == [0, 1, 2, 3, 0, 1]
    write_files(tmp_path, {f"{series}a2c_1100_steps.zip": zips[0][:500]})
    entry = {"name": "Ada", "model": str(tmp_path), "checkpoint": "all"}
    entrants = resolve_all(entry, unloadable="forfeit")
    labels = [one.name.removeprefix("Ada ") for one in entrants]
    assert labels == ["900", "1000", "1100", "a2c", "best_model"]
    assert [one.name for one in entrants if one.unloadable] == ["Ada 1100"]
    (tmp_path / best / "best_model.zip").unlink()
    with pytest.raises(InputError, match=r"no checkpoint 'best'.*a2c_900_steps\.zip"):
        resolve(tmp_path)


def test_it_races_from_s3(minio, zips):
    store = open_store(minio.bucket())
    store.write("ada/best_model.zip", zips[0])
    store.write("ada/rl_model_8_steps.zip", zips[1])
    store.write("bo.zip", zips[2])
    entries = ["*", {"name": "last", "model": "ada", "checkpoint": "last"}]
    assert [which(one, zips) for one in resolve_all(*entries, base=store.location)] == [0, 2, 1]


def test_a_folder_of_several_teams_is_refused(tmp_path, zips):
    write_files(tmp_path, {"ada/best_model.zip": zips[0], "bo/ppo.zip": zips[1]})
    with pytest.raises(InputError, match="several models: ada, bo"):
        resolve(tmp_path)


@pytest.mark.parametrize("name", ["vec_normalize.pkl", "rl_model_vecnormalize_8_steps.pkl"])
def test_statistics_beside_it_are_not_passed_over(tmp_path, zips, name):
    write_files(tmp_path, {"rl_model_8_steps.zip": zips[0], name: "a pickle"})
    for model in (tmp_path, tmp_path / "rl_model_8_steps.zip"):
        with pytest.raises(InputError, match=f"has {name} beside it.*norm_obs"):
            resolve(model)
        assert resolve(model, norm_obs=False).kind == "sb3"


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda whole: whole[: len(whole) // 2], "not a whole zip"),
        (lambda whole: whole[:99] + b"?" + whole[100:], "not a whole zip"),
        (lambda whole: repacked(whole, data=b"{"), "`data` is damaged"),
        (lambda whole: repacked(whole, data=b"[" * 10**5), "`data` is damaged"),
        (lambda whole: repacked(whole, **{"policy.pth": b""}), r"`policy\.pth` is damaged"),
        (lambda _: b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
    ],
)
def test_a_damaged_zip_is_refused(tmp_path, zips, damage, words):
    write_files(tmp_path, {"a.zip": damage(zips[0])})
    with pytest.raises(InputError, match=words):
        resolve(tmp_path / "a.zip")


@pytest.mark.parametrize(
    "key", ["policy_class", "policy_kwargs", "observation_space", "action_space"]
)
def test_data_of_another_form_is_refused(tmp_path, zips, key):
    def edits(entry):
        yield from (7, "text", [1])
        for inner in sorted(entry.keys() & {"__module__", "_shape", "low", "high"}):
            yield from (entry | {inner: wrong} for wrong in (None, "?", [], [-1], [10**30]))

    for edit in edits(json.loads(sb3_zips.read_members(zips[0], "")[0])[key]):
        write_files(tmp_path, {"a.zip": repacked(zips[0], data=lambda d, e=edit: d | {key: e})})
        with pytest.raises(InputError):
            resolve(tmp_path / "a.zip")


def test_a_member_past_its_limit_is_refused_by_its_stated_size(tmp_path, zips):
    size = zipfile.ZipFile(io.BytesIO(zips[0])).start_dir + 24
    write_files(tmp_path, {"a.zip": zips[0][:size] + b"\0\0\0\x20" + zips[0][size + 4 :]})
    with pytest.raises(InputError, match=r"a\.zip/data is larger than the limit of 256 MiB"):
        resolve(tmp_path / "a.zip")
