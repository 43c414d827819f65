"""The options of `lidar`: which beams a network gets, with what noise, and in what shape."""

import json
import weakref
from contextlib import closing

import numpy as np
import onnx
import pytest
from support.car import LIDAR, V5
from support.entrants import RECORDED, UNIT_RANGES, resolve_all, states
from support.tflite import write_linear

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.policies.assumptions import assumptions
from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.network.description import feeds_misfit
from tournament_worker.policies.network.feeds import Feeder
from tournament_worker.policies.translators.graph_builder import GraphBuilder
from tournament_worker.policies.translators.wiring import Wiring

RAYS = 1080
CAR = V5.model_copy(update={"lidars": {"lidar": LIDAR.model_copy(update={"rays": RAYS})}})
NUMBERED = np.arange(RAYS, dtype=np.float32)[None]
"""Each ray's range is its index."""
SCANS = np.random.default_rng(0).uniform(0, 20, (3, RAYS)).astype(np.float32)


def feeds_of(sensor, shape):
    wiring = validate(Wiring, {"sensors": [sensor], "action_space": UNIT_RANGES}, "options")
    return wiring.feeds({"x": shape}, "net")


def feeder_of(shape, seeds=(0,), **options):
    feeder = Feeder(feeds_of({"lidar": options}, shape), CAR)
    for seat, seed in enumerate(seeds):
        feeder.begin(seat, seed)
    return feeder


def fed(feeder, ranges, seats=(0,)):
    return feeder.inputs(np.array(seats), {"lidar": ranges})["x"]


def enter(model, **options):
    [entrant] = resolve_all({"model": str(model), "options": options}, vehicles={"car": CAR})
    return entrant


def commands(entrant, ranges):
    with closing(load_policy(entrant, CAR)) as policy:
        for seat in range(len(ranges)):
            policy.begin(seat, seed=seat)
        return policy.act(np.arange(len(ranges)), {"lidar": ranges}, 60).commands


@pytest.mark.parametrize("beams", [2, 271, 360, 541, 1080, 1081])
def test_each_beam_is_the_ray_nearest_to_its_even_share_of_the_scan(beams):
    [rays] = fed(feeder_of((beams,), beams=beams), NUMBERED)
    assert np.abs(rays - np.arange(beams) * (RAYS - 1) / (beams - 1)).max() <= 0.5


@pytest.mark.parametrize(
    ("declared", "shape"),
    [
        *((shape, shape) for shape in [(541,), (541, 1), (1, 541), (1, 541, 1)]),
        ((None, 1), (541, 1)),
        ((None, 541), (1, 541)),
    ],
)
def test_a_scan_takes_the_inputs_shape(declared, shape):
    assert fed(feeder_of(declared, beams=541), NUMBERED).shape == (1, *shape)


@pytest.mark.parametrize(("shape", "axis"), [((541, 3), 1), ((3, 541, 1), 0)])
def test_a_second_axis_holds_earlier_scans_oldest_first(shape, axis):
    feeder = feeder_of(shape, beams=541)
    seen = [fed(feeder, NUMBERED + step)[0].take(0, 1 - axis).ravel() for step in range(4)]
    assert np.array(seen).tolist() == [[0, 0, 0], [0, 0, 1], [0, 1, 2], [1, 2, 3]]


def test_a_car_that_has_finished_does_not_keep_its_whole_batch_in_memory():
    feeder = feeder_of((3, 541), seeds=(0, 1, 2), beams=541)
    batch = weakref.ref(fed(feeder, SCANS, seats=(0, 1, 2)).base)
    fed(feeder, SCANS[1:], seats=(1, 2))
    assert batch() is None


def test_a_scan_shares_an_input_with_other_numbers():
    feeder = Feeder(feeds_of([{"lidar": {"beams": 2, "max_m": 10}}, "speed"], (3,)), CAR)
    seen = {"lidar": NUMBERED, "state": states(1, speed=20)}
    assert feeder.inputs(np.arange(1), seen)["x"].tolist() == [[0, 10, 20]]


def test_noise_is_gaussian_has_no_floor_and_comes_before_the_cap():
    feeder, ranges = feeder_of((RAYS,), noise_m=0.5, max_m=10), np.zeros((1, RAYS), np.float32)
    noise = np.concatenate([fed(feeder, ranges) for _ in range(40)])
    assert (noise.mean(), noise.std()) == pytest.approx((0, 0.5), abs=0.01)
    assert (np.abs(noise) > 1).mean() == pytest.approx(0.0455, abs=0.004)
    assert not ranges.any()
    assert (fed(feeder, ranges + 30) == 10).all()
    assert (fed(feeder, ranges + 10) == 10).mean() == pytest.approx(0.5, abs=0.05)


def test_noise_depends_on_the_seed_and_the_step_alone():
    batch, lone = (feeder_of((RAYS,), seeds, noise_m=1) for seeds in ([5, 6, 7], [7]))
    same = SCANS[[0, 0, 0]]
    together = np.array([fed(batch, same, [0, 1, 2]) for _ in range(2)])
    assert len(np.unique(together[:, :, 0])) == 6
    for _ in range(2):
        assert np.array_equal([fed(lone, same[:1])[0] for _ in range(2)], together[:, 2])
        lone.begin(0, 7)


@pytest.mark.parametrize(
    ("sensor", "shape", "advice"),
    [
        ("lidar", (RAYS, 1), None),
        ({"lidar": {"beams": 64}}, (64,), None),
        ("lidar", (1081, 1), "write {lidar: {beams: 1081}}"),
        ({"lidar": {"max_m": 10}}, (64,), "write {lidar: {beams: 64}}"),
        (["lidar", "speed"], (361,), "write {lidar: {beams: 360}}"),
        ("lidar", (None,), "write {lidar: {beams: 1080}}"),
    ],
)
def test_without_beams_the_input_must_have_the_cars_rays(sensor, shape, advice):
    why = feeds_misfit(feeds_of(sensor, shape).values(), CAR)
    assert advice in why if advice else why is None


@pytest.mark.parametrize(
    ("sensor", "message"),
    [
        ({"lidar": {"beams": 540}}, r"a lidar of 540 beams does not fit .* \(1080, 1\)"),
        ({"lidar": {"beams": 1}}, "beams is 1"),
        ({"lidar": {"noise_m": -1}}, "noise_m is -1"),
        ({"lidar": {"max_m": 0}}, "max_m is 0"),
        ({"lidar": {"noise": 1}}, "noise is an unknown key"),
        ("lidr", "Did you mean 'lidar'"),
    ],
)
def test_wrong_options_are_explained(sensor, message):
    with pytest.raises(InputError, match=message):
        feeds_of(sensor, (RAYS, 1))


def write_torch(folder, layers, inputs):
    import torch

    from tournament_worker.policies.torch_network import build_module

    metadata = {"layers": layers, "action_space": UNIT_RANGES}
    (folder / "model_metadata.json").write_text(json.dumps(metadata))
    torch.manual_seed(0)
    module = build_module(metadata, inputs).requires_grad_(False)
    torch.save(module.state_dict(), folder / "net.pt")
    return lambda scans: module(torch.from_numpy(scans)).numpy(), module


@pytest.mark.slow
def test_tflite_onnx_and_torch_get_the_same_scan(tmp_path):
    _, module = write_torch(tmp_path, [{"type": "dense", "units": 2}], 541)
    weights, bias = (parameter.numpy() for parameter in module.parameters())
    graph = GraphBuilder()
    scan = graph.add("Flatten", graph.input("scan", (1, 541)))
    onnx.save(graph.finish(y=graph.dense(scan, weights, np.zeros(2))), tmp_path / "net.onnx")
    write_linear(tmp_path / "net.tflite", (1, 541, 1), weights)
    options = {"beams": 541, "noise_m": 0.05, "max_m": 0.5}
    expected = fed(feeder_of((541,), range(3), **options), SCANS / 20, range(3)) @ weights.T
    for file, offset in (("net.tflite", 0), ("net.onnx", 0), ("net.pt", bias)):
        entrant = enter(tmp_path / file, sensors=[{"lidar": options}], action_space=UNIT_RANGES)
        np.testing.assert_allclose(commands(entrant, SCANS / 20), expected + offset, atol=1e-5)
        assert "lidar (541 beams, noise of 0.05 m, capped at 0.5 m)" in next(assumptions(entrant))
        with pytest.raises(InputError, match=r"write \{lidar: \{beams: 541\}\}"):
            enter(tmp_path / file, sensors=["lidar"], action_space=UNIT_RANGES)


@pytest.mark.slow
def test_a_torch_network_convolves_along_the_scan(tmp_path):
    layers = [
        {"type": "conv1d", "filters": 3, "kernel": 10, "stride": 4, "padding": 2},
        {"type": "max_pool", "kernel": 3},
        {"type": "flatten"},
        {"type": "dense", "units": 2},
        {"type": "tanh"},
    ]
    answer, _ = write_torch(tmp_path, layers, RAYS)
    entrant = enter(tmp_path, sensors=[{"LIDAR": {"Beams": RAYS, "max-m": 30}}])
    scans = SCANS / 20
    np.testing.assert_allclose(commands(entrant, scans), answer(scans[:, None]), atol=1e-5)
    with pytest.raises(InputError, match=r"3\.weight has the shape .* \{lidar: \{beams: N\}\}"):
        enter(tmp_path, sensors=["lidar"])


def test_an_ars_checkpoint_takes_beams_of_a_denser_lidar():
    options = {"action_space": UNIT_RANGES, "fcnet_hiddens": [8, 4]}
    entrant = enter(RECORDED / "ars_tanh", sensors=[{"lidar": {"beams": 64}}], **options)
    recorded = np.load(RECORDED / "rllib.npz")
    dense = recorded["ranges"][:, np.rint(np.linspace(0, 63, RAYS)).astype(int)]
    np.testing.assert_allclose(
        commands(entrant, dense), recorded["ars_tanh"].clip(-1, 1), atol=1e-5
    )


@pytest.mark.parametrize("model", ["ros:", RECORDED.parent / "bad_entrant.py"])
def test_code_is_told_to_pick_its_own_beams(model):
    with pytest.raises(InputError, match="only a model file takes options for its lidar"):
        enter(model, sensors=[{"lidar": {"beams": 541}}])


def test_a_published_network_answers_as_litert_does_by_itself(shared):
    from ai_edge_litert.interpreter import Interpreter

    path = shared / "f1tenth" / "networks" / "medium.tflite"
    space = {"steering_angle": {"low": -57.296, "high": 57.296}, "speed": {"low": -6, "high": 8}}
    entrant = enter(path, sensors=[{"lidar": {"beams": 541, "max_m": 10}}], action_space=space)
    own = Interpreter(str(path))
    own.allocate_tensors()
    scan = SCANS[0, np.rint(np.linspace(0, RAYS - 1, 541)).astype(int)].clip(max=10)
    own.set_tensor(own.get_input_details()[0]["index"], scan.reshape(1, 541, 1))
    own.invoke()
    [(steering_rad, pace)] = own.get_tensor(own.get_output_details()[0]["index"])
    expected = [np.degrees(steering_rad), 1 + 7 * pace]
    np.testing.assert_allclose(commands(entrant, SCANS)[0], expected, atol=1e-3)
