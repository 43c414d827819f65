"""A usual network races in its worker's own process. Only one that might crash it needs a child."""

import contextlib

import numpy as np
import psutil
import pytest
from onnx import TensorProto, helper
from support.car import V5
from support.entrants import UNIT_RANGES, resolve, resolve_all
from support.needs import ROOT
from support.tflite import LiteBuilder, write_linear

from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.network.isolation import steady_onnx, steady_tflite


def needs_a_child(entrant):
    before = set(psutil.Process().children())
    with contextlib.closing(load_policy(entrant, V5)) as policy:
        policy.begin(0, 0)
        seen = {name: np.ones((1, *V5.sensors[name].shape), "u1") for name in entrant.sensors}
        assert not policy.act(np.arange(1), seen, 60).faults
        return bool(set(psutil.Process().children()) - before)


@pytest.mark.slow
def test_usual_networks_need_no_child_process(tmp_path):
    lite = write_linear(tmp_path / "net.tflite", (1, 64), np.eye(2, 64))
    assert not needs_a_child(resolve(lite, sensors=["lidar"], action_space=UNIT_RANGES))
    assert not needs_a_child(*resolve_all(ROOT / "config/models/falcon"))


@pytest.mark.parametrize(
    ("steps", "steady"),
    [
        ("Relu x a; Div a x b; ArgMax b c", True),
        ("Shape x a; Div a a b; Reshape x b c", True),
        ("ArgMax x a; Cast a b; Div b x c", True),
        ("ArgMax x a; Gather x a b; Div b x c", True),
        ("Less x x a; Where a x x b; ReduceMean b c", True),
        ("ArgMax x a; Neg a b; Div a b c", False),
        ("Shape x a; ArgMax x b; Gather a b c; Div c c d", False),
        ("ArgMax x a; CastLike x a b; Div b b c", False),
        ("ArgMax x a; Reshape x a b", False),
        ("NonZero x a", False),
        ("Div a a b; ArgMax x a", False),
    ],
)
def test_an_onnx_graph_is_steady_if_what_it_sees_meets_only_safe_arithmetic(steps, steady):
    nodes = [
        helper.make_node(kind, inputs, [output], to=TensorProto.FLOAT)
        for kind, *inputs, output in map(str.split, steps.split(";"))
    ]
    seen = helper.make_tensor_value_info("x", TensorProto.FLOAT, None)
    model = helper.make_model(helper.make_graph(nodes, "", [seen], []))
    assert steady_onnx.is_steady_graph(model.SerializeToString()) == steady


@pytest.mark.parametrize(
    ("steps", "steady"),
    [
        ("CONV_2D x k a; RESHAPE a k b; DIV b x c", True),
        ("SHAPE x i; DIV i i j; RESHAPE x j a", True),
        ("ARG_MAX x k i; GATHER k i a; SPLIT k a b", True),
        ("CAST x i; DIV k i j", False),
        ("CAST x i; RESHAPE x i a", False),
        ("CAST x i; SPLIT i k a", False),
        ("WHERE x i", False),
    ],
)
def test_so_is_a_tflite_file(tmp_path, steps, steady):
    """`k` is a constant, and `i` and `j` are whole numbers."""
    lite = LiteBuilder()
    named = {"x": lite.input((1,)), "k": lite.constant(np.ones(1, "i4"))}
    for kind, *inputs, output in map(str.split, steps.split(";")):
        named[output] = lite.tensor((1,), "int32" if output in "ij" else "float32")
        lite.add(kind, [named[name] for name in inputs], named[output])
    file = lite.save(tmp_path / "net.tflite", named[output])
    assert steady_tflite.is_steady_graph(file.read_bytes()) == steady
