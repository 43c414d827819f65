"""Says why a checkpoint is not among a model's files, and whether it is worth a wait."""

import itertools
import posixpath
import re

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources import formats, mlagents_results
from tournament_worker.policies.sources.checkpoint_names import checkpoint_name, checkpoint_number
from tournament_worker.policies.sources.files import LISTED, ModelFiles, NotReadyError, listing

_MAY_BE_A_MODEL = re.compile(
    r"(.*/)?[^/.]+|.*\.(py|bin|dat|model|weights|ckpt|h5|hdf5|keras|safetensors|ort|nn|sentis"
    r"|gz|bz2|xz|zst|7z|rar)",
    re.IGNORECASE,
)


def absent_name_error(
    files: ModelFiles, folder: str, name: str, present: list[str], message: str
) -> InputError:
    """The error for a name that the user typed. It is worth a wait if a trainer may yet save it."""
    if present and mlagents_results.has_ended(files, present):
        return InputError(message)
    number, reached = checkpoint_number(name), set(map(checkpoint_number, present)) - {None}
    is_passed = any(number is None or number <= (other or 0) for other in reached)
    if is_passed and (number is not None or mlagents_results.is_one_behaviour(files, present)):
        return files.not_yet(folder, message)
    return files.missing(message)


def no_weights_error(
    files: ModelFiles, folder: str, name: str, weights: list[str], is_typed: bool
) -> InputError:
    others = [posixpath.basename(n) for n in files.names if posixpath.dirname(n) == folder]
    number = re.match(r"(\d+)_Step", name)
    frozen = any(other.endswith((".pb", ".ckpt.index", ".ckpt.meta")) for other in others)
    lacking = (
        f".ckpt files and no frozen graph (model_{number[1]}.pb)"
        if number and frozen
        else "weights"
    )
    message = f"{files.model} has no {lacking} for the checkpoint {name}. " + (
        f"It has {listing(map(checkpoint_name, weights))}. Set checkpoint to one of them."
        if weights
        else f"It has {listing(others)}. Add the file."
    )
    if frozen:
        return files.not_yet(folder, message)
    return (
        absent_name_error(files, folder, name, weights, message)
        if is_typed
        else files.missing(message)
    )


def refuse_other_forms(files: ModelFiles) -> None:
    """Where no file has the name of weights, say what those are that may be meant as the model."""
    for name in itertools.islice(filter(_MAY_BE_A_MODEL.fullmatch, files.names), LISTED):
        content, label = files.read(name), files.label(name)
        formats.refuse_foreign(content, name, label)
        if (found := formats.format_of(content)) and found is not formats.Format.PICKLE:
            raise InputError(
                f"{label} is passed over for its name. Rename it to end in {found.value}."
            )


def no_model_error(files: ModelFiles) -> InputError:
    message = (
        f"{files.model} holds no checkpoint (.pb, .ckpt, .onnx, .tflite, .pt or .pkl files, or a "
        "Stable-Baselines3 .zip), and "
        f"no .py file that defines make_policy or my_policy. It has {listing(files.names)}."
    )
    signs = ("model_metadata.json", "hyperparameters.json", ".lock", ".ready", "reward_function.py")
    training = not files.names or any(name.endswith(signs) for name in files.names)
    return NotReadyError(message) if training and files.folder else InputError(message)
