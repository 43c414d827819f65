"""Reads a file written by `torch.save`, without running anything in it."""

import io
import warnings
from collections.abc import Mapping

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources.archives import unpack

_WRAPPER_KEYS = ("model", "state_dict", "model_state_dict")


def read_state_dict(content: bytes, source: str) -> dict[str, Table]:
    import torch

    if content.startswith(b"PK"):
        unpack(content, source)  # Torch's own reader checks neither sizes nor checksums.
    try:
        with warnings.catch_warnings(action="ignore"):
            saved = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
        saved = next((saved[key] for key in _WRAPPER_KEYS if key in saved), saved)
        return {
            key.removeprefix("module."): tensor.detach().float().numpy()
            for key, tensor in saved.items()
        }
    except Exception as error:  # The unpickler passes on whatever a damaged file provokes.
        raise InputError(
            f"{source} is damaged, or holds more than a state dict of tensors. "
            "Save it with torch.save(network.state_dict(), path)."
        ) from error


def weight_and_bias(
    state: Mapping[str, Table], layer: str | int, shape: tuple[int, ...], source: str
) -> tuple[Table, Table]:
    """A layer's parameters. `shape` is the one that its weight must have."""
    for key, needed in ((f"{layer}.weight", shape), (f"{layer}.bias", shape[:1])):
        if key not in state or state[key].shape != needed:
            found = f"has the shape {state[key].shape}" if key in state else "is missing"
            raise InputError(
                f"{source}: {key} {found}, but the network needs {needed}. "
                "Check that the weights belong to this network."
            )
    return state[f"{layer}.weight"], state[f"{layer}.bias"]
