"""What a model file is, by its content. Its name counts only where the content tells nothing."""

import re
from enum import Enum
from pathlib import PurePosixPath

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.stand_ins import refuse_stand_in
from tournament_worker.policies.sources import archives, sb3_zips, zips


class Format(Enum):
    """Those that can race, each with its usual suffix."""

    FROZEN_GRAPH = ".pb"
    ONNX = ".onnx"
    TFLITE = ".tflite"
    TORCH = ".pt"
    PICKLE = ".pkl"
    SB3 = ".zip"


_STARTS = {
    Format.TFLITE: rb".{4}TFL3",
    Format.ONNX: rb"\x08[\x03-\x20][\x12\x1a\x22\x28\x32\x3a]",  # `ir_version`, and a later field.
    Format.FROZEN_GRAPH: rb"\n[\x80-\xff]{0,4}[\0-\x7f]\n.{1,2}[\w./-]{1,500}\x12",  # A node.
    Format.TORCH: rb"\x80[\x02-\x05](\x95.{8})?\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19",  # Before 1.6.
    Format.PICKLE: rb"\x80[\x02-\x05]",
}
_BY_SUFFIX = {one.value: one for one in Format} | {".pth": Format.TORCH}

_HAND_IN = "Hand in a model, or code in a .py file."
_DOCUMENTS = {
    rb"%PDF-": "a PDF document",
    rb"PK\x03\x04.{26}(\[Content_Types\]\.xml|_rels/|docProps/|word/)": "a Word document",
    rb'\s*\{\s*"(cells|nbformat)"': "a Jupyter notebook",
}
_TEXT = rb"[^\0-\x08\x0e-\x1f]{512}|[^\0-\x08\x0e-\x1f]{4,511}\Z"

_FROM_ONNX = (
    "which only Unity runs. Use the .onnx file that it was made from, or one that ML-Agents 0.28 "
    "or later has exported."
)
_CONVERT = "Convert it to TensorFlow Lite or ONNX."
BARRACUDA = f"a Barracuda model, {_FROM_ONNX}"
_FOREIGN = {
    rb"[\x0a-\x20]\0{7}[\x01-\x40]\0{3}": BARRACUDA,  # Its version, and its number of inputs.
    rb"\x89HDF\r\n": f"an HDF5 file, as Keras saves. {_CONVERT}",
    rb"PK\x03\x04.{26}metadata\.json.{0,40}\"keras_version\"": f"a Keras model. {_CONVERT}",
    rb"\x08\x01\x12": f"a TensorFlow SavedModel, not a frozen graph. {_CONVERT}",
    rb'.{4}\0{4}\{"': "a safetensors file, which holds no network. Export the network to ONNX.",
    rb".{4}ORTM": "in ONNX Runtime's own format. Use the .onnx file that it was made from.",
}
_FOREIGN_SUFFIXES = {".nn": BARRACUDA, ".sentis": f"a Sentis model, {_FROM_ONNX}"}


def format_of(content: bytes, name: str = "") -> Format | None:
    """With a `name`, one whose start is damaged is left to the reader that its suffix implies."""
    if content.startswith(b"PK"):
        if zips.is_torchs(content):
            return Format.TORCH
        if sb3_zips.is_saved_model(content):
            return Format.SB3
    found = (one for one, start in _STARTS.items() if re.match(start, content, re.DOTALL))
    return next(found, _BY_SUFFIX.get(PurePosixPath(name).suffix.lower()))


def refuse_document(content: bytes, source: str) -> None:
    for start, what in _DOCUMENTS.items():
        if re.match(start, content, re.DOTALL):
            raise InputError(f"{source} is {what}. {_HAND_IN}")


def refuse_foreign(content: bytes, name: str, source: str) -> None:
    """Refuse a model in a form that cannot race, or what stands in for a model."""
    refuse_stand_in(content, source)
    if format_of(content):
        return
    found = (what for start, what in _FOREIGN.items() if re.match(start, content, re.DOTALL))
    if what := next(found, _FOREIGN_SUFFIXES.get(PurePosixPath(name).suffix.lower())):
        raise InputError(f"{source} is {what}")


def refuse_plain(content: bytes, name: str, source: str) -> None:
    """Refuse all that is plainly neither a model that can race nor an archive."""
    if not content:
        raise InputError(f"{source} is empty. Save or download it again.")
    refuse_foreign(content, name, source)
    refuse_document(content, source)
    if not format_of(content) and not archives.is_archive(content) and re.match(_TEXT, content):
        remedy = "Save or download the model again." if format_of(content, name) else _HAND_IN
        raise InputError(f"{source} is a text file. {remedy}")


def require_model(content: bytes, name: str, source: str) -> Format:
    refuse_plain(content, name, source)
    if not format_of(content) and archives.is_archive(content):
        archives.unpack(content, source)  # It may be of a kind that no other name would help.
        suffix = ".zip" if content.startswith(b"PK") else ".tar.gz"
        if not name.lower().endswith(suffix):
            raise InputError(f"{source} is an archive, not a model. Rename it to end in {suffix}.")
    if found := format_of(content, name):
        return found
    raise InputError(
        f"{source} is no frozen graph, nor a file of ONNX, TensorFlow Lite, torch, "
        f"Stable-Baselines3 or RLlib. {_HAND_IN}"
    )
