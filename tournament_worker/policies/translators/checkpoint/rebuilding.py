"""DeepRacer's network, built from the variables' names and shapes where no graph was saved.

DeepRacer restores a checkpoint in the same way. Shapes do not tell a convolution's stride, so the
metadata must name a network whose kernels match. Every hidden layer ends in a ReLU.
"""

import math
import re
from typing import Any

import numpy as np
from tensorboard.compat.proto.node_def_pb2 import NodeDef
from tensorboard.util.tensor_util import make_tensor_proto

from tournament_worker.base.errors import InputError
from tournament_worker.policies.deepracer_networks import NETWORKS
from tournament_worker.policies.metadata import METADATA_FILE, Metadata
from tournament_worker.policies.network.description import ImageFeed
from tournament_worker.policies.translators.checkpoint.variables import Variables

_NOT_FOR_DRIVING = re.compile(
    r"gradients_from_head_|/(policy_log_std|kl_coefficient)|sac_policy_head_0/dense"
)


def rebuilt(variables: Variables, network: str, head: str, metadata: Metadata) -> list[Any]:
    """The nodes of the policy, whose variables' names start with `network`."""
    graph = _Graph(variables, network)
    branches = [graph.branch(sensor, metadata) for sensor in metadata.feeds()]
    value = branches[0]
    if len(branches) > 1:
        joined = graph.add("ConcatV2", *branches, graph.constant(np.int32(1)))
        value = graph.sized(joined, (sum(graph.shapes[branch][0] for branch in branches),))
    hidden = graph.layers("middleware_fc_embedder/Dense")
    if metadata.training_algorithm == "sac":  # The head's second unnamed layer gives the spread.
        hidden += graph.layers(f"{head}/dense")[:1]
    for layer in hidden:
        value = graph.relu(graph.dense(value, layer))
    discrete = isinstance(metadata.action_space, list)
    value = graph.dense(value, f"{head}/{'policy_fc' if discrete else 'policy_mean'}")
    graph.add("Softmax" if discrete else "Identity", value, name=f"{network}{head}/policy")
    if unused := sorted(name for name in graph.unused if not _NOT_FOR_DRIVING.search(name)):
        raise graph.misfit(f"it has the further variable {unused[0]}")
    return graph.nodes


class _Graph:
    def __init__(self, variables: Variables, network: str) -> None:
        self._variables, self._network = variables, network
        self.nodes: list[Any] = []
        self.shapes: dict[str, tuple[int, ...]] = {}
        """Of values, without the batch axis."""
        self.unused = {n.removeprefix(network) for n in variables.shapes if n.startswith(network)}

    def branch(self, sensor: str, metadata: Metadata) -> str:
        feed = metadata.feeds()[sensor]
        if isinstance(feed, ImageFeed):
            feed = feed.model_copy(update={"channels_first": False})
        placeholder = self.add("Placeholder", name=f"{self._network}{sensor}/{sensor}")
        for size in (-1, *feed.shape):
            self.nodes[-1].attr["shape"].shape.dim.add(size=size)
        value = self.sized(placeholder, feed.shape)
        if isinstance(feed, ImageFeed):
            value = self._picture(value, sensor, metadata.neural_network.upper())
        for layer in self.layers(f"{sensor}/Dense"):
            value = self.relu(self.dense(value, layer))
        if value == placeholder:
            raise self.misfit(f"it has no layers for {sensor}")
        return self._flat(value)

    def layers(self, kind: str) -> list[str]:
        """Those named `kind` or `kind_N`, in order. Keras may add a second number."""
        pattern = re.compile(rf"({re.escape(kind)}(?:_(\d{{1,9}})(?:_\d+)?)?)/kernel")
        found = filter(None, map(pattern.fullmatch, self.unused))
        return [match[1] for match in sorted(found, key=lambda match: int(match[2] or 0))]

    def dense(self, value: str, layer: str) -> str:
        """On a picture, DeepRacer's dense layers mix each pixel's channels, and flatten nothing."""
        if self._shape(f"{layer}/kernel")[0] != self.shapes[value][-1]:
            value = self._flat(value)
        *sides, channels = self.shapes[value]
        kernel, units = self._kernel(layer, (channels,))
        return self._biased(self.add("MatMul", value, kernel), layer, (*sides, units))

    def relu(self, value: str) -> str:
        return self.sized(self.add("Relu", value), self.shapes[value])

    def add(self, operation: str, *inputs: str, name: str | None = None) -> str:
        name = name or f"{operation}_{len(self.nodes)}"
        self.nodes.append(NodeDef(name=name, op=operation, input=inputs))
        return name

    def constant(self, value: object) -> str:
        return self._holding(make_tensor_proto(value))

    def sized(self, value: str, shape: tuple[int, ...]) -> str:
        self.shapes[value] = shape
        return value

    def misfit(self, why: str) -> InputError:
        return InputError(
            f"{self._variables.source} is not the network that its {METADATA_FILE} describes: "
            f"{why}. Check that the two belong together. A customised network needs its "
            ".ckpt.meta file, or its frozen graph."
        )

    def _picture(self, value: str, sensor: str, network: str) -> str:
        if network not in NETWORKS:
            raise self.misfit(f"the strides of {network[:80]} are not known")
        windows = NETWORKS[network].for_picture(sensor).convolutions
        layers = self.layers(f"{sensor}/Conv2d")
        if len(layers) != len(windows):
            raise self.misfit(f"it has {len(layers)} convolutions for {sensor}, not {len(windows)}")
        height, width, channels = self.shapes[value]
        value = self.add("RealDiv", value, self.constant(np.float32(255)))
        for layer, (_, size, stride) in zip(layers, windows, strict=True):
            kernel, channels = self._kernel(layer, (size, size, channels))
            value = self.add("Conv2D", value, kernel)
            self.nodes[-1].attr["strides"].list.i.extend([1, stride, stride, 1])
            self.nodes[-1].attr["padding"].s = b"VALID"
            height, width = (height - size) // stride + 1, (width - size) // stride + 1
            value = self.relu(self._biased(value, layer, (height, width, channels)))
        return value

    def _flat(self, value: str) -> str:
        flat = math.prod(self.shapes[value])
        shape = self.constant(np.array([-1, flat], np.int64))
        return self.sized(self.add("Reshape", value, shape), (flat,))

    def _kernel(self, layer: str, inputs: tuple[int, ...]) -> tuple[str, int]:
        """The layer's weights, and the number of its outputs."""
        outputs = self._shape(f"{layer}/kernel")[-1]
        return self._variable(f"{layer}/kernel", (*inputs, outputs)), outputs

    def _shape(self, name: str) -> tuple[int, ...]:
        return self._variables.shapes.get(self._network + name) or (0,)

    def _biased(self, value: str, layer: str, shape: tuple[int, ...]) -> str:
        bias = self._variable(f"{layer}/bias", shape[-1:])
        return self.sized(self.add("BiasAdd", value, bias), shape)

    def _variable(self, name: str, shape: tuple[int, ...]) -> str:
        if name not in self.unused:
            raise self.misfit(f"it lacks the variable {name}")
        if (found := self._shape(name)) != shape:
            raise self.misfit(f"{name} has the shape {found}, not {shape}")
        self.unused.remove(name)
        return self._holding(self._variables.tensor(self._network + name))

    def _holding(self, tensor: Any) -> str:
        name = self.add("Const")
        self.nodes[-1].attr["value"].tensor.CopyFrom(tensor)
        return name
