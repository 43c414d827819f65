"""A run of ML-Agents: `Kart/Kart-500.onnx` for each checkpoint, and `Kart.onnx` at the end."""

import posixpath
import re

from tournament_worker.base.errors import InputError
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.sources.checkpoint_names import latest
from tournament_worker.policies.sources.files import ML_AGENTS_EXPORT, ModelFiles
from tournament_worker.policies.sources.formats import BARRACUDA

_STATE = re.compile(r"(.*/)?(checkpoint|.+-\d+)\.pt")
_TENSORFLOWS = ("frozen_graph_def.pb", "raw_graph_def.pb", ".ckpt")


def earlier_exports(beside: list[str], weights: list[str]) -> list[str]:
    """For the final `Kart.onnx`, the checkpoints in the folder `Kart` beside it."""
    homes = {name.removesuffix(".onnx") for name in beside if name.endswith(".onnx")}
    return [n for n in weights if posixpath.dirname(n) in homes and ML_AGENTS_EXPORT.fullmatch(n)]


def without_trainer_states(weights: list[str]) -> list[str]:
    """Drop the `.pt` files from each folder in which ML-Agents saves its checkpoints."""
    known = set(weights)
    homes = {posixpath.dirname(name) for name in weights if ML_AGENTS_EXPORT.fullmatch(name)}
    states = {n for n in weights if _STATE.fullmatch(n) and posixpath.dirname(n) in homes}
    # Other trainers number their files alike, but export only some, and save no `checkpoint.pt`.
    others = {posixpath.dirname(n) for n in states if n.removesuffix("pt") + "onnx" not in known}
    others = {home for home in others if posixpath.join(home, "checkpoint.pt") not in known}
    return [name for name in weights if name not in states or posixpath.dirname(name) in others]


def is_one_behaviour(files: ModelFiles, weights: list[str]) -> bool:
    """Whether these are all checkpoints of one behaviour, in the folder that ML-Agents made."""
    exports = [ML_AGENTS_EXPORT.fullmatch(name) for name in weights]
    if len(stems := {export and export[1] for export in exports}) != 1 or not (stem := stems.pop()):
        return False
    folder, behaviour = posixpath.split(stem)
    is_its_folder = (posixpath.basename(folder) or files.own_name) == behaviour
    return is_its_folder or posixpath.join(folder, "checkpoint.pt") in files.names


def last_export(files: ModelFiles, weights: list[str]) -> str | None:
    """If these are all of one behaviour. The final export is a copy of the last checkpoint's."""
    if is_one_behaviour(files, weights):
        return latest(weights)
    finals = {
        f"{found[1]}.onnx" if (found := ML_AGENTS_EXPORT.fullmatch(n)) else n for n in weights
    }
    return finals.pop() if len(finals) == 1 and finals <= {*weights} else None


def has_ended(files: ModelFiles, weights: list[str]) -> bool:
    """Whether a behaviour among these files has its final export."""
    if is_one_behaviour(files, weights) and not posixpath.dirname(weights[0]):
        return bool(files.own_name) and files.has(f"../{files.own_name}.onnx")
    return bool(earlier_exports(weights, list(files.names)))


def refuse_barracuda(files: ModelFiles, weights: list[str]) -> None:
    """Early releases left TensorFlow's files beside the `.nn`. Those are not DeepRacer's."""
    if weights and all(name.endswith(_TENSORFLOWS) for name in weights):
        for name in files.names:
            if name.lower().endswith(".nn") and not files.beside(weights[0], METADATA_FILE):
                raise InputError(f"{files.label(name)} is {BARRACUDA}")
