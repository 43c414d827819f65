"""The torch module that a `model_metadata.json` describes, for training an entrant."""

from collections.abc import Mapping
from typing import Any

from torch import nn

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.policies.layers import (
    Convolution,
    Dense,
    Layer,
    Pooling,
    entering_shapes,
    row_shape,
)
from tournament_worker.policies.metadata import METADATA_FILE, LayersAlone, Metadata

_PLAIN = {"flatten": nn.Flatten, "relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}


def build_module(metadata: Mapping[str, Any], inputs: int | None = None) -> nn.Module:
    """A fresh network whose state dict is a checkpoint of this entrant.

    It takes grey frames as float32 (n, 1, 120, 160), already divided by 255. For an entrant whose
    `options.sensors` gives it a row of numbers, such as a lidar's beams, `inputs` is how many. It
    then takes (n, inputs), or (n, 1, inputs) if it has `conv1d` layers.
    """
    if inputs is not None:
        layers = validate(LayersAlone, dict(metadata), METADATA_FILE).layers
        try:
            shapes = entering_shapes(layers, row_shape(layers, inputs))
        except ValueError as error:
            raise InputError(f"{METADATA_FILE}: {error}.") from error
        return nn.Sequential(*map(_module, layers, shapes))
    checked = validate(Metadata, dict(metadata), METADATA_FILE)
    if checked.layers is None:
        raise InputError(f"{METADATA_FILE}: layers is missing. List the network's layers there.")
    return nn.Sequential(*map(_module, checked.layers, checked.layer_shapes()))


def _module(layer: Layer, shape: tuple[int, ...]) -> nn.Module:
    match layer:
        case Convolution():
            kind = nn.Conv1d if layer.dimensions == 1 else nn.Conv2d
            return kind(shape[0], layer.filters, layer.kernel, layer.stride, layer.padding)
        case Pooling() if len(shape) == 2:
            return (nn.AvgPool1d if layer.type == "avg_pool" else nn.MaxPool1d)(layer.kernel)
        case Pooling():
            return (nn.AvgPool2d if layer.type == "avg_pool" else nn.MaxPool2d)(layer.kernel)
        case Dense():
            return nn.Linear(shape[0], layer.units)
    module: nn.Module = _PLAIN[layer.type]()
    return module
