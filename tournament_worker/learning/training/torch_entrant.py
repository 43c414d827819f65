"""Stable-Baselines3's own small networks as torch entrants."""

import io
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from tournament_worker.policies.metadata import LIDAR_KEYS, Metadata

_PLAIN = {nn.Flatten: "flatten", nn.ReLU: "relu", nn.Tanh: "tanh"}
_KEPT = {"sensor", "action_space", *LIDAR_KEYS, "version", "car", "world_edition"}


def weights(actor: list[nn.Module]) -> bytes:
    state = nn.Sequential(*_leaves(actor)).state_dict()
    return tensors({key: value.cpu() for key, value in state.items()})


def described(actor: list[nn.Module], metadata: Metadata) -> dict[str, Any]:
    keys = metadata.model_dump(mode="json", include=_KEPT, exclude_unset=True, exclude_none=True)
    return keys | {"layers": list(map(_layer, _leaves(actor)))}


def tensors(content: object) -> bytes:
    buffer = io.BytesIO()
    torch.save(content, buffer)
    return buffer.getvalue()


def _leaves(modules: list[nn.Module]) -> Iterator[nn.Module]:
    for module in modules:
        for part in module.modules():
            if not isinstance(part, nn.Sequential) and not any(True for _ in part.children()):
                yield part


def _layer(module: nn.Module) -> dict[str, object]:
    match module:
        case nn.Linear():
            return {"type": "dense", "units": module.out_features}
        case nn.Conv2d(kernel_size=(kernel, _), stride=(stride, _)):
            sizes = {"filters": module.out_channels, "kernel": kernel, "stride": stride}
            return {"type": "conv", **sizes}
    return {"type": _PLAIN[type(module)]}
