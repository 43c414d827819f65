"""Works out the sums that a TensorFlow graph does on constant lists of axes.

DeepRacer's deeper networks put dense layers on a picture's channels. TensorFlow 1.11 computes the
order of axes for these in the graph, where ONNX needs it as an attribute.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from tensorboard.compat.proto import types_pb2

from tournament_worker.base.arrays import Table

_MOST_AXES = 32


def _range(*bounds: Table) -> Table:
    numbers = range(*(bound.item() for bound in bounds))
    if len(numbers) > _MOST_AXES:
        raise ValueError("it is longer than a list of axes")
    return np.array(numbers, np.int64)


FOLDED: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "Cast": lambda values: values.astype(np.int64),
    "ConcatV2": lambda *values: np.concatenate(values[:-1], values[-1].item()),
    "GreaterEqual": np.greater_equal,
    "Less": np.less,
    "ListDiff": lambda values, unwanted: values[~np.isin(values, unwanted)],
    "Mul": np.multiply,
    "Range": _range,
}


def folded(node: Any, inputs: Sequence[Table | None]) -> Table | None:
    """The node's value, if it is such a sum. An input that is not constant is None."""
    lists = [a for a in inputs if a is not None and a.dtype.kind != "f" and a.ndim <= 1]
    if node.op not in FOLDED or len(lists) < len(inputs) or sum(a.size for a in lists) > _MOST_AXES:
        return None
    if node.op == "Cast" and node.attr["DstT"].type not in (types_pb2.DT_INT32, types_pb2.DT_INT64):
        return None
    return np.asarray(FOLDED[node.op](*lists))
