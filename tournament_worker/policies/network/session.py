"""Runs one graph in ONNX Runtime or LiteRT, so that a row's answer never depends on its batch."""

import math
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.policies.network.description import (
    Control,
    Description,
    ImageFeed,
    MemoryFeed,
)
from tournament_worker.policies.network.feeds import Tensor
from tournament_worker.policies.network.isolation.runtime import IsolatedRuntime
from tournament_worker.policies.network.runtimes import GraphError, Runtime, Setup

_PROBE_ROWS = 5
STEP_TIMEOUT_S = 60.0


class Width(NamedTuple):
    """How many values each row of an output must have."""

    needed: int
    is_exact: bool
    """If not, further values may follow, and nothing reads them."""


class Session:
    def __init__(
        self,
        graph: bytes | Path | Callable[[], bytes],
        description: Description,
        device: str = "cpu",
    ) -> None:
        """Given a function that reads the graph, it runs that in a child process, until `close`."""
        self.description = description
        self.timeout_s = STEP_TIMEOUT_S
        """A run that takes longer raises `TooSlowError`."""
        self._outputs = description.outputs
        self._widths: dict[str, Width] = {}
        shapes = {name: feed.shape for name, feed in description.feeds.items()}
        setup = Setup(description.runtime == "litert", device, shapes, self._outputs)
        self._runtime = IsolatedRuntime(graph, setup) if callable(graph) else Runtime(graph, setup)

    def close(self) -> None:
        self._runtime.close()

    def run(self, inputs: dict[str, Tensor], count: int) -> dict[str, Table]:
        outputs = self.run_in_any_shape(inputs)
        return {name: self._rows(name, output, count) for name, output in outputs.items()}

    def run_in_any_shape(self, inputs: dict[str, Tensor]) -> dict[str, Table]:
        """The outputs as the graph gives them, whether or not they suit the description."""
        results = self._runtime.run(inputs, self.timeout_s)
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
