"""Reads a file written by `torch.save`, without running anything in it."""

import io
import re
import warnings
from collections.abc import Mapping

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources.archives import DAMAGED_TORCH_FILE, unpack
from tournament_worker.policies.sources.files import MODEL_LIMIT_BYTES
from tournament_worker.storage.refusals import check_size

_WRAPPER_KEYS = ("model", "state_dict", "model_state_dict")
_REFUSED_CLASS = re.compile(r"Unsupported (?:global: GLOBAL|class) ([\w.]{1,100})")
_SAVE_THE_STATE = "Save it with torch.save(network.state_dict(), path)."


def read_state_dict(content: bytes, source: str) -> dict[str, Table]:
    import torch

    saved = _load(content, source)
    if isinstance(saved, Mapping):
        if isinstance(saved.get("global_step"), Mapping):  # Other trainers save a number.
            raise InputError(
                f"{source} is the state of ML-Agents' trainer. Use the .onnx file that it exports."
            )
        saved = next((saved[key] for key in _WRAPPER_KEYS if key in saved), saved)
    if not isinstance(saved, Mapping) or not all(
        isinstance(key, str) and isinstance(value, torch.Tensor) for key, value in saved.items()
    ):
        raise InputError(f"{source} holds more than a state dict of tensors. {_SAVE_THE_STATE}")
    size_bytes = sum(4 * tensor.numel() for tensor in saved.values())  # A view may repeat a number.
    check_size(f"{source}, as float32,", size_bytes, 4 * MODEL_LIMIT_BYTES)
    try:
        return {
            key.removeprefix("module."): tensor.detach().float().numpy()
            for key, tensor in saved.items()
        }
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"{source} holds sparse or quantised tensors, or ones without data. Save plain ones."
        ) from error


def _load(content: bytes, source: str) -> object:
    import torch

    # Torch's own reader checks neither sizes nor checksums.
    members = list(unpack(content, source)) if content.startswith(b"PK") else []
    if any(name.endswith("/constants.pkl") for name in members):
        raise InputError(f"{source} is TorchScript, which is code. Export the network to ONNX.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except Exception as error:  # The unpickler passes on whatever a damaged file provokes.
        if (refused := _REFUSED_CLASS.search(str(error))) or (
            members and "Weights only" in str(error)
        ):
            such_as = f", such as {refused[1]}" if refused else ""
            raise InputError(
                f"{source} holds more than a state dict of tensors{such_as}. {_SAVE_THE_STATE}"
            ) from error
        raise InputError(f"{source} {DAMAGED_TORCH_FILE}") from error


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
