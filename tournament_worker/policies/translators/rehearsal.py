"""A program that runs a user's graph once: `rehearsal.py MEMORY_BYTES SHAPES_JSON < graph`.

A graph that crashes ONNX Runtime, hangs or eats memory does so here, and not in a worker. The
program imports nothing of the package, which keeps its start short.
"""

import contextlib
import json
import resource
import sys

import numpy as np
import onnxruntime


def main() -> None:
    memory_bytes, shapes = int(sys.argv[1]), json.loads(sys.argv[2])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # A lower limit is already in force.
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    inputs = {name: np.ones((1, *shape), np.float32) for name, shape in shapes.items()}
    try:
        graph = sys.stdin.buffer.read()
        providers = ["CPUExecutionProvider"]
        onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False).run(
            None, inputs
        )
    except Exception as error:  # noqa: BLE001 - ONNX Runtime's errors share no narrower base.
        print(ascii(" ".join(str(error).split()))[1:-1] or type(error).__name__)


if __name__ == "__main__":
    main()
