"""Loads and runs a graph in this process, in ONNX Runtime or LiteRT."""

import ctypes
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.base.onnx_runtime import onnxruntime

_FATAL_ONLY = 4
_PROVIDERS: dict[str, tuple[str, dict[str, str]]] = {
    "cpu": ("CPUExecutionProvider", {}),
    # By default cuDNN times its algorithms and takes the fastest, which varies from run to run.
    "cuda": ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}),
}


class GraphError(Exception):
    """The graph does not load, fails on its input, or gives outputs of the wrong shape."""


class TooSlowError(GraphError):
    def __init__(self, timeout_s: float) -> None:
        super().__init__(f"one step takes more than {timeout_s:g} s")


class Setup(NamedTuple):
    """All that it takes to load and run a graph, beside the graph."""

    is_lite: bool
    device: str
    shapes: Mapping[str, tuple[int, ...]]
    """Of each input, without the batch axis."""
    outputs: Sequence[str]


class Runtime:
    def __init__(self, graph: bytes | Path, setup: Setup) -> None:
        """A path takes half the memory, since ONNX Runtime keeps the bytes that it is given."""
        self._outputs = setup.outputs
        self._native = _litert(graph, setup) if setup.is_lite else _onnxruntime(graph, setup.device)

    def run(self, inputs: Mapping[str, Table], timeout_s: float) -> list[Any]:
        started = time.monotonic()
        try:
            results: list[Any] = self._native.run(self._outputs, inputs)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise GraphError(str(error)) from error
        if time.monotonic() - started > timeout_s:
            raise TooSlowError(timeout_s)
        return results

    def close(self) -> None:
        self._native = None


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


def _litert(graph: bytes | Path, setup: Setup) -> Any:
    """Always on the processor."""
    from tournament_worker.policies.network.litert import LiteRuntime  # Few fields need LiteRT.

    try:
        return LiteRuntime(graph.read_bytes() if isinstance(graph, Path) else graph, setup.shapes)
    except (ValueError, RuntimeError, KeyError) as error:
        raise GraphError(str(error)) from error
