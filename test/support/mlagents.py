"""Serves ML-Agents in the test's own process, and makes files like those that it exports."""

import argparse

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tournament_worker.cli import serve_mlagents


def serve(*flags):
    parser = argparse.ArgumentParser()
    serve_mlagents.add_arguments(parser)
    return serve_mlagents.main(parser.parse_args(list(map(str, flags))))


def write_export(path, shapes, choices=0, sampled_by="Clip"):
    """A linear network over all its observations, in order. Returns its weights."""
    names, width = [f"obs_{index}" for index in range(len(shapes))], sum(map(np.prod, shapes))
    weights = np.random.default_rng(0).normal(0, width**-0.5, (width, choices or 2)).astype("f4")
    kind = "discrete" if choices else "continuous"
    action, size = f"deterministic_{kind}_actions", f"{kind}_action_output_shape"
    nodes = [
        *(helper.make_node("Flatten", [name], [f"flat_{name}"]) for name in names),
        helper.make_node("Concat", [f"flat_{name}" for name in names], ["all"], axis=1),
        helper.make_node("MatMul", ["all", "weights"], ["sums"]),
        helper.make_node("ArgMax", ["sums"], [action], axis=1)
        if choices
        else helper.make_node("Identity", ["sums"], [action]),
        helper.make_node(sampled_by, ["sums"], [f"{kind}_actions"]),
    ]
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])
        for name, shape in zip(names, shapes, strict=True)
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for name in (action, size)]
    constants = [
        numpy_helper.from_array(weights, "weights"),
        numpy_helper.from_array(np.array([choices or 2], "f4"), size),
    ]
    graph = helper.make_graph(nodes, "export", inputs, outputs, constants)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 9)], ir_version=4), path
    )
    return weights
