"""Runs a TensorFlow Lite model in LiteRT, one row at a time and on one thread."""

import contextlib
import math
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from tournament_worker.base.arrays import Table

_STDERR = 2
_STDERR_LOCK = threading.Lock()


class _Port(NamedTuple):
    """An input or an output. A quantised one stands for `scale * (stored - zero_point)`."""

    tensor: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    scale: float
    zero_point: int

    @classmethod
    def of(cls, details: Mapping[str, Any]) -> Self:
        dtype = np.dtype(details["dtype"])
        scale, zero_point = (0.0, 0) if dtype.kind == "f" else details["quantization"]
        return cls(details["index"], tuple(details["shape"].tolist()), dtype, scale, zero_point)

    def stored(self, values: Table) -> Table:
        if self.dtype.kind != "f":
            limits = np.iinfo(self.dtype)
            steps = np.rint(values.astype(np.float64) / (self.scale or 1)) + self.zero_point
            values = steps.clip(limits.min, limits.max)
        return values.astype(self.dtype, copy=False).reshape(-1, *self.shape)

    def meant(self, stored: Table) -> Table:
        return (stored.astype(np.float64) - self.zero_point) * self.scale if self.scale else stored


class LiteRuntime:
    """It has the `run` of an ONNX Runtime session, with float inputs that have a batch axis."""

    def __init__(self, model: bytes, shapes: Mapping[str, tuple[int, ...]]) -> None:
        """`shapes` gives each input's, without the batch axis."""
        with _without_stderr():
            self._interpreter = interpreter = Interpreter(model_content=model, num_threads=1)
            for details in interpreter.get_input_details():
                shape = shapes[details["name"]]
                if math.prod(shape) != math.prod(details["shape"].tolist()):  # An axis is open.
                    whole = (1, *shape)[-len(details["shape"]) :]
                    interpreter.resize_tensor_input(details["index"], whole, strict=True)
            interpreter.allocate_tensors()
        self._inputs = {one["name"]: _Port.of(one) for one in interpreter.get_input_details()}
        self._outputs = {one["name"]: _Port.of(one) for one in interpreter.get_output_details()}

    def run(self, outputs: Sequence[str], inputs: Mapping[str, Table]) -> list[Table]:
        interpreter, ports = self._interpreter, [self._outputs[name] for name in outputs]
        rows = []
        for row in zip(*(p.stored(inputs[name]) for name, p in self._inputs.items()), strict=True):
            interpreter.reset_all_variables()  # An LSTM would pass one car's state to the next.
            for port, values in zip(self._inputs.values(), row, strict=True):
                interpreter.set_tensor(port.tensor, values)
            interpreter.invoke()
            rows.append([interpreter.get_tensor(port.tensor) for port in ports])
        return [port.meant(np.array([row[i] for row in rows])) for i, port in enumerate(ports)]


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """LiteRT's native code announces its kernels there, and has no setting to stop that."""
    with _STDERR_LOCK, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        kept = os.dup(_STDERR)
        try:
            os.dup2(nowhere.fileno(), _STDERR)
            yield
        finally:
            os.dup2(kept, _STDERR)
            os.close(kept)
