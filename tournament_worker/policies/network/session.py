"""Runs one graph in ONNX Runtime or LiteRT, so that a row's answer never depends on its batch."""

import ctypes
import math
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.base.onnx_runtime import onnxruntime
from tournament_worker.policies.network.description import (
    Control,
    Description,
    ImageFeed,
    MemoryFeed,
)
from tournament_worker.policies.network.feeds import Tensor

_PROBE_ROWS = 5
_FATAL_ONLY = 4
_PROVIDERS: dict[str, tuple[str, dict[str, str]]] = {
    "cpu": ("CPUExecutionProvider", {}),
    # By default cuDNN times its algorithms and takes the fastest, which varies from run to run.
    "cuda": ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}),
}


class GraphError(Exception):
    """The graph does not load, fails on its input, or gives outputs of the wrong shape."""


class Width(NamedTuple):
    """How many values each row of an output must have."""

    needed: int
    is_exact: bool
    """If not, further values may follow, and nothing reads them."""


def session_options() -> onnxruntime.SessionOptions:
    """Run on one thread: the workers need the cores, and sums then always have the same order."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.inter_op.allow_spinning", "0")
    # Otherwise each network keeps buffers of its own, which no other can use.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = _FATAL_ONLY
    return options


def require_device(device: str) -> None:
    if _PROVIDERS[device][0] not in onnxruntime.get_available_providers():
        raise InputError(
            f"device: {device} needs a GPU, and the package onnxruntime-gpu in place of "
            "onnxruntime. Install that, or use device: cpu."
        )


class Session:
    def __init__(self, graph: bytes | Path, description: Description, device: str = "cpu") -> None:
        """A path takes half the memory, since ONNX Runtime keeps the bytes that it is given."""
        self.description = description
        self._outputs = description.outputs
        self._widths: dict[str, Width] = {}
        is_lite = description.runtime == "litert"
        self._runtime = _litert(graph, description) if is_lite else _onnxruntime(graph, device)

    def run(self, inputs: dict[str, Tensor], count: int) -> dict[str, Table]:
        outputs = self.run_in_any_shape(inputs)
        return {name: self._rows(name, output, count) for name, output in outputs.items()}

    def run_in_any_shape(self, inputs: dict[str, Tensor]) -> dict[str, Table]:
        """The outputs as the graph gives them, whether or not they suit the description."""
        try:
            results = self._runtime.run(self._outputs, inputs)
        except Exception as error:
            raise GraphError(str(error)) from error
        outputs = dict(zip(self._outputs, results, strict=True))
        for name, output in outputs.items():
            if not isinstance(output, np.ndarray) or output.dtype.kind not in "fiu":
                raise GraphError(f"its output {name!r} is not an array of numbers")
        return outputs

    def sample_inputs(self, count: int) -> dict[str, Tensor]:
        """Seeded noise of the right shapes and ranges."""
        noise = np.random.default_rng(0)
        return {
            name: noise.random((count, *feed.shape), np.float32)
            * np.float32(255 * feed.scale if isinstance(feed, ImageFeed) else 1)
            for name, feed in self.description.feeds.items()
        }

    @cached_property
    def batches(self) -> bool:
        """Whether a batch gives the same bits as single rows. Only a trial can show that."""
        if not self.description.batchable:
            return False
        inputs = self.sample_inputs(_PROBE_ROWS)
        try:
            together = self.run(inputs, _PROBE_ROWS)
            alone = [self.run(row_of(inputs, row), 1) for row in range(_PROBE_ROWS)]
        except GraphError:
            return False
        return all(
            output.tobytes() == b"".join(outputs[name].tobytes() for outputs in alone)
            for name, output in together.items()
        )

    def _rows(self, name: str, output: Table, count: int) -> Table:
        if name not in self._widths:
            self._widths[name] = width_of(self.description, name)
        (needed, is_exact), (found, rest) = self._widths[name], divmod(output.size, count)
        if rest or found < needed or (is_exact and found > needed):
            raise GraphError(misfit(name, found, needed))
        return output.reshape(count, -1)


def _onnxruntime(graph: bytes | Path, device: str) -> Any:
    try:
        runtime = onnxruntime.InferenceSession(
            graph, session_options(), [_PROVIDERS[device]], enable_fallback=False
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise GraphError(str(error)) from error
    if _PROVIDERS[device][0] not in runtime.get_providers():  # It falls back in silence.
        raise TournamentError(f"ONNX Runtime cannot use device {device} on this machine")
    ctypes.CDLL(None).malloc_trim(0)  # Loading leaves holes in the heap, as large as the weights.
    return runtime


def _litert(graph: bytes | Path, description: Description) -> Any:
    """Always on the processor."""
    from tournament_worker.policies.network.litert import LiteRuntime  # Few fields need LiteRT.

    model = graph.read_bytes() if isinstance(graph, Path) else graph
    try:
        return LiteRuntime(model, {name: feed.shape for name, feed in description.feeds.items()})
    except (ValueError, RuntimeError, KeyError) as error:
        raise GraphError(str(error)) from error


def row_of(inputs: dict[str, Tensor], row: int) -> dict[str, Tensor]:
    return {name: tensor[row : row + 1] for name, tensor in inputs.items()}


def width_of(description: Description, output: str) -> Width:
    for feed in description.feeds.values():
        if isinstance(feed, MemoryFeed) and feed.output == output:
            return Width(math.prod(feed.shape), is_exact=True)
    controls: tuple[Control, ...] = (description.steering, description.speed)
    return max(
        Width(len(c.values), True) if c.rule == "argmax" else Width(c.column + 1, False)
        for c in controls
        if c.output == output
    )


def misfit(output: str, found: int, needed: int) -> str:
    return f"its output {output!r} has {found} values, but the action space needs {needed}"
