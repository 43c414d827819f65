"""Rebuilds what `predict(deterministic=True)` computes. The tensors give the layers' sizes."""

from collections.abc import Mapping

import numpy as np
import onnx

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError
from tournament_worker.policies.translators.graph_builder import GraphBuilder
from tournament_worker.policies.translators.sb3.activations import ACTIVATIONS, clipped
from tournament_worker.policies.translators.sb3.saved import EXPORT_IT, Saved
from tournament_worker.policies.translators.sb3.spaces import Box, Choices

_NATURE_CNN = ((0, 8, 4), (2, 4, 2), (4, 3, 1))
"""Each convolution's place in its `Sequential`, its kernel and its stride."""
_FOR_TRAINING = (
    *("critic", "actor_target.", "q_net_target.", "log_std", "actor.log_std", "value_net."),
    *("mlp_extractor.value_net.", "vf_features_extractor."),
    *("sde_features_extractor.", "actor.sde_features_extractor."),
)


class Actor:
    """Writes the layers into a graph, one after another."""

    def __init__(
        self, graph: GraphBuilder, saved: Saved, state: Mapping[str, Table], source: str
    ) -> None:
        self._graph, self._saved, self._source = graph, saved, source
        self._unused = {key: one for key, one in state.items() if not key.startswith(_FOR_TRAINING)}
        self._value, self._width = "", 0

    def action(self, observations: Mapping[str | None, str]) -> str:
        """Scores for a `Discrete` space, indexes for a `MultiDiscrete`, and -1 to 1 for a `Box`."""
        builders = {"ppo": self._ppo, "sac": self._sac, "td3": self._td3, "dqn": self._dqn}
        builders[self._saved.family](observations)
        if self._unused:
            raise self._changed(f"it has the further tensor {min(self._unused):.80}")
        space = self._saved.actions
        if self._width != (space.size if isinstance(space, Box) else sum(space.sizes)):
            raise self._changed(f"its {self._width} outputs do not fit its action space")
        return self._across(space) if isinstance(space, Box) else self._chosen(space)

    def _ppo(self, observations: Mapping[str | None, str]) -> None:
        prefix = "features_extractor"
        if any(key.startswith(f"pi_{prefix}.") for key in self._unused):  # From version 1.7 on.
            self._unused = {k: one for k, one in self._unused.items() if not k.startswith(prefix)}
            prefix = f"pi_{prefix}"
        self._features(prefix, observations)
        self._hidden("mlp_extractor.shared_net")  # Until version 1.7.
        self._hidden("mlp_extractor.policy_net")
        self._dense("action_net")
        if self._saved.is_squashed and self._saved.uses_sde:
            self._apply("Tanh")

    def _sac(self, observations: Mapping[str | None, str]) -> None:
        self._features("actor.features_extractor", observations)
        self._hidden("actor.latent_pi")
        if self._saved.uses_sde and (limit := self._saved.clip_mean) > 0:
            self._dense("actor.mu.0")
            self._value = clipped(self._graph, self._value, -limit, limit)
        else:
            self._dense("actor.mu")
        self._apply("Tanh")

    def _td3(self, observations: Mapping[str | None, str]) -> None:
        self._features("actor.features_extractor", observations)
        self._dense(self._hidden("actor.mu", but_the_last=True))
        self._apply("Tanh")

    def _dqn(self, observations: Mapping[str | None, str]) -> None:
        self._features("q_net.features_extractor", observations)
        self._dense(self._hidden("q_net.q_net", but_the_last=True))

    def _features(self, prefix: str, observations: Mapping[str | None, str]) -> None:
        values, width = [], 0
        for key, box in self._saved.observations.items():
            own = prefix if key is None else f"{prefix}.extractors.{key}"
            self._value, self._width = observations[key], box.size
            if f"{own}.cnn.0.weight" in self._unused and len(box.shape) == 3:
                self._nature_cnn(own, *box.shape)
            else:
                self._value = self._graph.add("Flatten", self._value)
            values.append(self._value)
            width += self._width
        self._value, self._width = self._graph.add("Concat", *values, axis=1), width

    def _nature_cnn(self, prefix: str, channels: int, height: int, width: int) -> None:
        for place, kernel, stride in _NATURE_CNN:
            weight, bias = self._take(f"{prefix}.cnn.{place}", (channels, kernel, kernel))
            self._value = self._graph.convolution(self._value, weight, bias, strides=[stride] * 2)
            self._apply("ReLU")
            channels = len(weight)
            height, width = ((side - kernel) // stride + 1 for side in (height, width))
        self._value, self._width = (
            self._graph.add("Flatten", self._value),
            channels * height * width,
        )
        self._dense(f"{prefix}.linear.0")
        self._apply("ReLU")

    def _hidden(self, prefix: str, but_the_last: bool = False) -> str:
        """Dense layers, each with the activation. It returns the name of the next layer."""
        place = 0
        while f"{prefix}.{place + 2 * but_the_last}.weight" in self._unused:
            self._dense(f"{prefix}.{place}")
            self._apply(self._saved.activation)
            place += 2
        return f"{prefix}.{place}"

    def _dense(self, layer: str) -> None:
        weight, bias = self._take(layer, (self._width,))
        self._value, self._width = self._graph.dense(self._value, weight, bias), len(weight)

    def _apply(self, activation: str) -> None:
        self._value = ACTIVATIONS[activation](self._graph, self._value)

    def _take(self, layer: str, entering: tuple[int, ...]) -> tuple[Table, Table]:
        weight, bias = (self._unused.pop(f"{layer}.{part}", None) for part in ("weight", "bias"))
        if weight is None or bias is None:
            raise self._changed(f"it lacks the layer {layer}")
        if weight.shape[1:] != entering or bias.shape != weight.shape[:1]:
            raise self._changed(f"its layer {layer} has the shape {weight.shape}")
        return weight, bias

    def _across(self, space: Box) -> str:
        """The bounds become -1 and 1. The car's controls clip to those, as `predict` does."""
        if self._saved.is_squashed or ({*space.low}, {*space.high}) == ({-1}, {1}):
            return self._value
        graph, low, high = self._graph, np.array(space.low), np.array(space.high)
        centred = graph.add("Sub", self._value, graph.constant((high + low) / 2))
        return graph.add("Div", centred, graph.constant((high - low) / 2))

    def _chosen(self, space: Choices) -> str:
        if not space.is_multiple:
            return self._value
        graph, sizes = self._graph, self._graph.constant(space.sizes, np.int64)
        branches = graph.add_many("Split", [self._value, sizes], len(space.sizes), axis=1)
        indexes = graph.add("Concat", *(graph.add("ArgMax", b, axis=1) for b in branches), axis=1)
        return graph.add("Cast", indexes, to=onnx.TensorProto.FLOAT)

    def _changed(self, sign: str) -> InputError:
        return InputError(
            f"{self._source} is not a network that Stable-Baselines3 builds: {sign}. {EXPORT_IT}"
        )
