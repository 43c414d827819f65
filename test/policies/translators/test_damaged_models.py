"""A damaged file gives a working entrant or our own error, never a traceback."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.car import V5
from support.entrants import (
    RECORDED,
    TORCH_METADATA,
    UNIT,
    UNIT_RANGES,
    resolve,
    write_torch_entrant,
)

from tournament_worker.base.errors import InputError
from tournament_worker.policies.kinds import load_policy

UNITY = {
    "sensors": [["lidar", "speed"]],
    "action_space": {"steering_angle": UNIT, "speed": [0, 1, 2]},
}
ARS = {"sensors": ["lidar"], "action_space": UNIT_RANGES, "fcnet_hiddens": [8, 4]}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = shutil.copytree(RECORDED, tmp_path_factory.mktemp("damaged") / "models")
    write_torch_entrant(folder / "torch")
    for form in ("gztar", "zip"):
        shutil.make_archive(folder / "packed" / "model", form, folder / "torch")
    return folder


def loads_or_is_refused(path, content, model, options):
    whole = path.read_bytes()
    path.write_bytes(content)
    try:
        entrant = resolve(model, **options)
    except InputError as error:
        assert model.name in str(error)  # noqa: PT017
    else:
        load_policy(entrant, V5).close()
    finally:
        path.write_bytes(whole)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "options", "examples"),
    [
        ("operations/model.pb", {}, 15),
        ("unity_hybrid/Racer.onnx", UNITY, 10),
        ("ars_tanh/algorithm_state.pkl", ARS, 50),
        ("torch/a.pt", {}, 50),
        ("torch/deepracer_checkpoints.json", {}, 50),
        ("packed/model.tar.gz", {}, 50),
        ("packed/model.zip", {}, 50),
    ],
)
def test_damaged_bytes(models, file, options, examples):
    path = models / file
    whole = path.read_bytes()

    @settings(max_examples=examples)
    @given(st.randoms(use_true_random=True))
    def check(random):
        content = bytearray(whole)
        for _ in range(random.randint(1, 3)):
            content[random.randrange(len(content))] = random.randrange(256)
        length = random.randrange(len(content)) if random.random() < 0.2 else None
        loads_or_is_refused(
            path, content[:length], path if "packed" in file else path.parent, options
        )

    check()


@settings(max_examples=200)
@given(st.data())
def test_damaged_metadata(models, data):
    extra = {"version": 5, "training_algorithm": "sac", "lidar_config": {"num_sectors": 8}}
    metadata = part = json.loads(json.dumps(TORCH_METADATA | extra))
    while True:
        key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if not isinstance(part[key], dict | list) or data.draw(st.booleans()):
            break
        part = part[key]
    part[key] = data.draw(JSON)
    folder = models / "torch"
    loads_or_is_refused(folder / "model_metadata.json", json.dumps(metadata).encode(), folder, {})
