"""The torch module that a `model_metadata.json` describes, for training an entrant."""

from collections.abc import Mapping
from typing import Any

from torch import nn

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.policies.layers import Convolution, Dense, Layer, Pooling
from tournament_worker.policies.metadata import METADATA_FILE, Metadata

_PLAIN = {"flatten": nn.Flatten, "relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}


def build_module(metadata: Mapping[str, Any]) -> nn.Module:
    """A fresh network whose state dict is a checkpoint of this entrant.

    It takes grey frames as float32 (n, 1, 120, 160), already divided by 255.
    """
    checked = validate(Metadata, dict(metadata), METADATA_FILE)
    if checked.layers is None:
        raise InputError(f"{METADATA_FILE}: layers is missing. List the network's layers there.")
    return nn.Sequential(*map(_module, checked.layers, checked.layer_shapes()))


def _module(layer: Layer, shape: tuple[int, ...]) -> nn.Module:
    match layer:
        case Convolution():
            return nn.Conv2d(shape[0], layer.filters, layer.kernel, layer.stride, layer.padding)
        case Pooling():
            return (nn.AvgPool2d if layer.type == "avg_pool" else nn.MaxPool2d)(layer.kernel)
        case Dense():
            return nn.Linear(shape[0], layer.units)
    module: nn.Module = _PLAIN[layer.type]()
    return module
