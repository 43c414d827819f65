"""DeepRacer models that have no frozen graph, against the TensorFlow that saved them."""

import contextlib
import hashlib
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.damage import damaged
from support.entrants import RECORDED, SEEN, raw_output, resolve, resolve_all, write_index
from support.racing import order_of, race

from tournament_worker.base.errors import InputError
from tournament_worker.policies.assumptions import assumptions
from tournament_worker.policies.sources.files import NotReadyError
from tournament_worker.policies.sources.opening import open_model
from tournament_worker.policies.sources.tensorflow_files import read_checkpoint
from tournament_worker.policies.translators.checkpoint.variables import Variables
from tournament_worker.storage.locations import open_store

SAVED = RECORDED / "checkpoints"
FIRST = "3_Step-40.ckpt"
DATA = ".data-00000-of-00001"


@pytest.fixture
def copy(tmp_path):
    def copy(name, *without):
        ignore = shutil.ignore_patterns(*without)
        return shutil.copytree(SAVED / name, tmp_path / "ada" / "model", ignore=ignore)

    return copy


def assert_drives_as(entrant, name, checkpoint=FIRST):
    expected = np.load(SAVED / f"{name}-{checkpoint.removesuffix('.ckpt')}.npy")
    assert entrant.checkpoint == checkpoint
    assert np.ptp(expected, axis=0).max() > 0.01
    np.testing.assert_allclose(raw_output(entrant, SEEN), expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("without", [(), ("*.meta",)], ids=["with meta", "without meta"])
@pytest.mark.parametrize("name", ["discrete", "plain", "continuous", "sac"])
def test_outputs_match_tensorflow(copy, name, without):
    entrant = resolve(copy(name, *without), "3")
    assert_drives_as(entrant, name)
    assert any("no .meta" in line for line in assumptions(entrant)) == bool(without)


@pytest.mark.parametrize(
    ("wanted", "checkpoint"),
    [
        ("best", FIRST),
        ("last", "9_Step-90.ckpt"),  # Its agent was renamed, which left no network in its graph.
        ("12", "12_Step-130.ckpt"),
        ("12_Step-130", "12_Step-130.ckpt"),
    ],
)
def test_the_wanted_checkpoint_races(copy, wanted, checkpoint):
    model = copy("discrete")
    write_index(model, FIRST, "9_Step-90.ckpt")
    entrant = resolve(model.parent, wanted)
    assert_drives_as(entrant, "discrete", checkpoint)
    assert entrant.sha256 == hashlib.sha256((model / (checkpoint + DATA)).read_bytes()).hexdigest()


def test_no_other_checkpoint_stands_in(copy):
    model = copy("discrete")
    for wanted in ("1", "3_Step-41.ckpt"):
        with pytest.raises(InputError, match=r"It has 12_Step-130.ckpt, 3_Step-40.ckpt, 9_Step-90"):
            resolve(model, wanted)
    with pytest.raises(InputError, match="no checkpoint 'best'"):
        resolve(model)


@pytest.mark.parametrize("pointer", [None, FIRST])
def test_a_frozen_graph_is_preferred_but_does_not_hide_a_later_checkpoint(copy, pointer):
    model = copy("discrete")
    graph = shutil.copy(RECORDED / "first_version" / "model.pb", model / "model_3.pb")
    if pointer:
        (model / ".coach_checkpoint").write_text(pointer)
    assert resolve(model, "3").sha256 == hashlib.sha256(graph.read_bytes()).hexdigest()
    assert resolve(model, "last").checkpoint == "12_Step-130.ckpt"


def test_a_car_archive_races_its_graph_for_best_and_a_checkpoint_for_last(copy):
    model = copy("discrete")
    write_index(model, FIRST, "12_Step-130.ckpt")
    (model / "agent").mkdir()
    shutil.copy(RECORDED / "first_version" / "model.pb", model / "agent")
    archive = shutil.make_archive(model.parent / "car", "gztar", model)
    assert resolve(archive).checkpoint == "model.pb"
    assert_drives_as(resolve(archive, "last"), "discrete", "12_Step-130.ckpt")


def test_a_checkpoints_name_may_hold_a_date(copy):
    model = copy("discrete", "9_*", "12_*")
    for file in model.glob("3_*"):
        file.rename(model / file.name.replace("Step-40", "Step-20210614_181502"))
    name = "3_Step-20210614_181502.ckpt"
    (model / "checkpoint").write_text(f'model_checkpoint_path: "/opt/ml/{name}"')
    assert resolve(model).checkpoint == resolve(model, "last").checkpoint == name
    graph = shutil.copy(RECORDED / "first_version" / "model.pb", model / "model_3.pb")
    assert resolve(model, "last").sha256 == hashlib.sha256(graph.read_bytes()).hexdigest()


@pytest.mark.slow
def test_it_races_from_s3_and_a_missing_shard_is_worth_a_wait(minio):
    place = minio.bucket() + "/ada"
    store, last = open_store(place), f"{FIRST}.data-00001-of-00002"
    for file in (SAVED / "sac").iterdir():
        store.write(f"model/{file.name}", file.read_bytes())
    (heat,) = race(order_of(resolve(place), time_limit_s=1))
    assert heat.record.cars[0].distance_m > 0.2
    store.delete(f"model/{last}")
    with pytest.raises(NotReadyError, match=f"{last} is missing"):
        read_checkpoint(open_model(place, ".", ()), f"model/{FIRST}")


def flipped(content):
    return bytes([*content[:20], content[20] ^ 1, *content[21:]])


def pointer(content):
    return b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"


def halved(content):
    return content[: len(content) // 2]


def anothers(suffix):
    return lambda content: (SAVED / "continuous" / (FIRST + suffix)).read_bytes()


@pytest.mark.parametrize(
    ("suffix", "change", "message"),
    [
        *((suffix, None, "is missing") for suffix in (".index", DATA)),
        *((suffix, pointer, "is a Git LFS pointer") for suffix in (".index", DATA, ".meta")),
        *((suffix, halved, "is .*cut short") for suffix in (".index", DATA, ".meta")),
        *((suffix, lambda _: b"", "is .*cut short") for suffix in (".index", DATA, ".meta")),
        (".index", flipped, "is damaged.*checksum"),
        (DATA, flipped, "is damaged.*checksum"),
        (DATA, anothers(DATA), "is damaged, or belongs to another"),
        (".meta", anothers(".meta"), "needs the variable .* belong together"),
    ],
)
def test_a_bad_file_is_named_at_once(copy, suffix, change, message):
    file = copy("plain") / (FIRST + suffix)
    file.write_bytes(change(file.read_bytes())) if change else file.unlink()
    with pytest.raises(InputError, match=f"{file.name} {message}"):
        resolve_all(file.parent, wait_s=10_000)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"neural_network": "DEEP_CONVOLUTIONAL_NETWORK_SHALLOW"}, "4 convolutions .* not 3"),
        ({"neural_network": "DEEP_CONVOLUTIONAL_NETWORK_DEEP"}, r"shape \(5, 5, 1, 2\), not \(8"),
        ({"neural_network": "DEEP_CONVOLUTIONAL_MINE"}, "strides .* are not known"),
        ({"sensor": ["FRONT_FACING_CAMERA", "LIDAR"]}, "no layers for LIDAR"),
        ({"action_space": [{"steering_angle": 0, "speed": 1}]}, "belong"),
    ],
)
def test_without_a_graph_the_metadata_must_fit_the_variables(copy, changes, message):
    file = copy("plain", "*.meta") / "model_metadata.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))
    with pytest.raises(InputError, match=message):
        resolve(file.parent)


def test_the_metadata_must_name_the_checkpoints_algorithm(copy):
    file = copy("sac") / "model_metadata.json"
    file.write_text(file.read_text().replace('"sac"', '"clipped_ppo"'))
    with pytest.raises(InputError, match="is a sac network"):
        resolve(file.parent)


@given(data=st.data())
def test_a_damaged_index_never_gives_other_weights(data):
    files = {end: (SAVED / "plain" / (FIRST + end)).read_bytes() for end in (".index", DATA)}
    clean = Variables("clean", files)
    with contextlib.suppress(InputError):
        read = Variables("damaged", files | {".index": data.draw(damaged(files[".index"]))})
        assert all(read.tensor(name) == clean.tensor(name) for name in read.shapes)
