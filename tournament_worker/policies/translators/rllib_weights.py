"""Cuts RLlib's one flat vector into layers. Each framework flattens them in its own order."""

import math
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError

_CLEAR_EVIDENCE = math.log(1000)
"""How much likelier torch's order must be than TensorFlow's, to be taken without being named."""


Shape: TypeAlias = tuple[int | None, int, int]
"""A layer's index in the policy (None in the value network), and its output and input counts."""
Layer: TypeAlias = tuple[int | None, Floats, Floats]
"""A layer's index as in `Shape`, its weights and its biases."""


def read_layers(
    flat: Floats, widths: list[int], framework: str | None, source: str
) -> list[tuple[Floats, Floats]]:
    """Weights, as (outputs, inputs), and biases from first to last. `widths` includes both ends."""
    readings = {
        name: _cut(flat, order, name == "torch")
        for name in ([framework] if framework else ["torch", "tf", "tf2"])
        for order in _orders(name, widths)
        if sum(rows * (columns + 1) for _, rows, columns in order) == len(flat)
    }
    if not readings:
        size = sum(rows * (columns + 1) for _, rows, columns in _orders(framework, widths)[0])
        raise InputError(
            f"{source} has {len(flat)} weights, but layers of {widths} units need {size}. "
            "Set options.fcnet_hiddens, sensors and action_space as they were in training."
        )
    if len(readings) == 1:
        return _policy_layers(next(iter(readings.values())))
    if "torch" in readings:
        evidence = _log_likelihood(readings["torch"]) - _log_likelihood(readings["tf2"])
        if evidence > _CLEAR_EVIDENCE:
            return _policy_layers(readings["torch"])
    raise InputError(
        f"{source} does not show whether torch or TensorFlow trained it, and they order their "
        "weights differently. Keep the trial's params.json in the folder above it, or set "
        "options.framework to torch or tf2."
    )


def _orders(framework: str | None, widths: list[int]) -> list[list[Shape]]:
    """The orders in which a framework may have stored the layers.

    The vector may also hold a value network, with or without hidden layers of its own.
    """
    *hidden, last = [(place, b, a) for place, (a, b) in enumerate(pairwise(widths))]
    value_hidden, value = [(None, b, a) for _, b, a in hidden], (None, 1, widths[-2])
    if framework == "tf":  # A static graph keeps only what the action depends on.
        return [[*hidden, last]]
    if framework == "tf2":  # Keras lists layers by their depth.
        paired = [layer for pair in zip(hidden, value_hidden, strict=True) for layer in pair]
        return [[*hidden, last, value], [*paired, last, value]]
    hidden.sort(key=lambda layer: f"{layer[0]}.")  # Torch sorts by name, so 10 precedes 2.
    return [[*hidden, last, value], [*hidden, last, value, *value_hidden]]


def _cut(flat: Floats, order: list[Shape], is_torch: bool) -> list[Layer]:
    layers, start = [], 0
    for place, rows, columns in order:
        part = flat[start : (start := start + rows * (columns + 1))]
        if is_torch:
            layers.append((place, part[rows:].reshape(rows, columns), part[:rows]))
        else:
            layers.append((place, part[:-rows].reshape(columns, rows).T, part[-rows:]))
    return layers


def _policy_layers(layers: list[Layer]) -> list[tuple[Floats, Floats]]:
    by_place = {place: (weight, bias) for place, weight, bias in layers if place is not None}
    return [by_place[place] for place in sorted(by_place)]


def _log_likelihood(layers: list[Layer]) -> float:
    """How plausible the numbers are when they are cut into these layers.

    RLlib starts each hidden unit's weights at length 1, and all else at about 0. ARS then moves
    every number by the same noise. Read in a wrong order, large and small numbers trade places.
    """
    output = max(place or 0 for place, _, _ in layers)
    numbers, variances = [], []
    for place, weight, bias in layers:
        is_last = place == output or (place is None and len(bias) == 1)
        numbers += [weight.ravel(), bias]
        variances += [np.full(weight.size, (not is_last) / weight.shape[1]), np.zeros(len(bias))]
    squares, start = np.concatenate(numbers) ** 2, np.concatenate(variances)
    return max(
        float(-0.5 * np.sum(squares / (start + noise) + np.log(start + noise)))
        for noise in np.geomspace(1e-6, 100, 33)
    )
