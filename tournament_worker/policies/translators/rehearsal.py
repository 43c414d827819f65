"""A program that runs a user's graph once: `rehearsal.py RUNTIME MEMORY_BYTES SHAPES_JSON < graph`.

A graph that crashes its runtime, hangs or eats memory does so here, and not in a worker. The
program imports nothing of the package, which keeps its start short.
"""

import contextlib
import json
import math
import resource
import sys

import numpy as np


def _onnxruntime(graph: bytes, shapes: dict[str, list[int]]) -> None:
    from tournament_worker.base.onnx_runtime import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    inputs = {name: np.ones((1, *shape), np.float32) for name, shape in shapes.items()}
    providers = ["CPUExecutionProvider"]
    onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False).run(None, inputs)


def _litert(graph: bytes, shapes: dict[str, list[int]]) -> None:
    """It does all that a race will ask of LiteRT, and twice."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=graph, num_threads=1)
    for port in interpreter.get_input_details():
        if math.prod(shape := shapes[port["name"]]) != math.prod(port["shape"].tolist()):
            interpreter.resize_tensor_input(port["index"], [1, *shape][-len(port["shape"]) :], True)
    interpreter.allocate_tensors()
    for fill in (np.ones, np.zeros):
        interpreter.reset_all_variables()
        for port in interpreter.get_input_details():
            interpreter.set_tensor(port["index"], fill(port["shape"], port["dtype"]))
        interpreter.invoke()
        for port in interpreter.get_output_details():
            interpreter.get_tensor(port["index"])


def main() -> None:
    runtime, memory_bytes, shapes = sys.argv[1], int(sys.argv[2]), json.loads(sys.argv[3])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # A lower limit is already in force.
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    try:
        (_litert if runtime == "litert" else _onnxruntime)(sys.stdin.buffer.read(), shapes)
    except Exception as error:  # noqa: BLE001 - ONNX Runtime's errors share no narrower base.
        print(ascii(" ".join(str(error).split()))[1:-1] or type(error).__name__)


if __name__ == "__main__":
    main()
