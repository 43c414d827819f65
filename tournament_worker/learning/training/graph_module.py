"""An ONNX graph as a torch module, whose trained weights go back into the same graph."""

from collections.abc import Mapping

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from tournament_worker.learning.training.torch_operations import OPERATIONS
from tournament_worker.policies.lifting.network import Network
from tournament_worker.policies.lifting.plain_form import OUTPUT
from tournament_worker.policies.lifting.trace import (
    MOVING,
    WEIGHTED,
    Trace,
    UnsupportedError,
    moved,
)


class GraphModule(nn.Module):
    """Only the layers' weights and biases learn. Scalings and statistics stay as they are."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self._graph, trace = network.graph, Trace(network.graph, network.description.feeds)
        if unknown := {node.op_type for node in trace.nodes} - OPERATIONS.keys():
            raise UnsupportedError(f"the operation {' and '.join(sorted(unknown))}")
        self._names, preparing = _weights(network.graph.graph, trace)
        if not self._names:
            raise UnsupportedError("no convolution and no dense layer with weights of its own")
        self.weights = nn.ParameterList(_tensor(trace, name) for name in self._names)
        nodes = [*preparing, *trace.nodes]
        self._steps = [(node, OPERATIONS[node.op_type](node, trace)) for node in nodes]
        made = {*trace.varying, *self._names, *(name for node in nodes for name in node.output)}
        self._fixed = sorted({name for node in nodes for name in node.input if name} - made)
        for index, name in enumerate(self._fixed):
            self.register_buffer(f"fixed_{index}", _tensor(trace, name), persistent=False)
        last_layer = [node for node in trace.nodes if node.op_type in WEIGHTED][-1]
        self._features = next(name for name in last_layer.input if name in trace.varying)
        self.sizes = trace.values[OUTPUT].size, trace.values[self._features].size
        """Of the two results of `forward`, for one car."""
        self._rehearse({name: _tensor(trace, name) for name in network.description.feeds}, trace)

    def forward(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The outputs, and the features that the last layer makes them from."""
        return torch.vmap(self._one_car)(inputs)  # type: ignore[no-any-return]

    def serialised(self) -> bytes:
        """The graph with the weights as they stand."""
        trained = dict(zip(self._names, self.weights, strict=True))
        for tensor in self._graph.graph.initializer:
            if tensor.name in trained:
                dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)
                array = trained[tensor.name].numpy(force=True).astype(dtype)
                tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
        return bytes(self._graph.SerializeToString(deterministic=True))

    def _rehearse(self, inputs: Mapping[str, Tensor], trace: Trace) -> None:
        try:
            result = self(inputs)[0].detach()
        except RuntimeError as error:
            raise UnsupportedError(f"an operation that fails in torch ({error})") from error
        if not np.allclose(result, trace.values[OUTPUT], rtol=1e-3, atol=1e-3):
            raise UnsupportedError("an operation that gives other results in torch, such as a Cast")

    def _one_car(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Many graphs take no other batch than one."""
        values = {name: value[None] for name, value in inputs.items()}
        values |= zip(self._names, self.weights, strict=True)
        values |= zip(self._fixed, self.buffers(), strict=True)
        for node, step in self._steps:
            results = step(*map(values.get, node.input))
            values |= zip(
                node.output, results if isinstance(results, list) else [results], strict=False
            )
        return values[OUTPUT].reshape(-1), values[self._features].reshape(-1)


def _weights(graph: onnx.GraphProto, trace: Trace) -> tuple[list[str], list[onnx.NodeProto]]:
    """The initializers that layers read, and the nodes that rearrange them on the way."""
    products = {node.output[0] for node in trace.nodes if node.op_type in WEIGHTED}
    read = {
        name
        for node in trace.nodes
        if node.op_type in WEIGHTED or (node.op_type == "Add" and products & {*node.input})
        for name in node.input
    } - trace.varying
    preparing = []
    for node in reversed(graph.node):
        if node.op_type in MOVING and read & {*node.output}:
            preparing.append(node)
            read.update(moved(node))
    names = [one.name for one in graph.initializer if one.name in read]
    return [name for name in names if trace.values[name].dtype.kind == "f"], preparing[::-1]


def _tensor(trace: Trace, name: str) -> Tensor:
    return torch.tensor(np.asarray(trace.values[name], np.float32))
