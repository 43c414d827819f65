"""Finds the weights that `best`, `last` or a name stands for, at any depth of a model's files."""

import itertools
import posixpath
import re
from collections import defaultdict
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import parse_json
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.sources import mlagents_results, sb3_checkpoints, sb3_zips
from tournament_worker.policies.sources.checkpoint_names import (
    NUMBERED_GRAPH,
    RLLIB_STATE,
    STEP,
    checkpoint_name,
    file_at,
    file_of,
    home_of,
    latest,
    numbers_in,
)
from tournament_worker.policies.sources.files import (
    TEXT_LIMIT_BYTES,
    WEIGHT_SUFFIXES,
    ModelFiles,
    listing,
)
from tournament_worker.policies.sources.missing_checkpoints import (
    absent_name_error,
    no_model_error,
    no_weights_error,
    refuse_other_forms,
)
from tournament_worker.policies.sources.mlagents_results import (
    earlier_exports,
    without_trainer_states,
)
from tournament_worker.policies.sources.tensorflow_files import checkpoints, whole_checkpoints

INDEX_FILE = "deepracer_checkpoints.json"
_INDEXED_SUFFIXES = (".pb", ".ckpt", ".pt", ".pth")
_COACH_FILE = ".coach_checkpoint"
_POINTER_FILES = (_COACH_FILE, "checkpoint")
_PART_OF_A_MODEL = re.compile(r"\.(json|ckpt\.(index|meta|data-.*))$", re.IGNORECASE)
_PUT_ASIDE = re.compile(r"(^|/)(old|backups?|bak)/", re.IGNORECASE)


class Checkpoint(NamedTuple):
    files: ModelFiles
    file: str
    """For a TensorFlow checkpoint, what the names of its files start with."""
    name: str


def find_checkpoint(files: ModelFiles, wanted: str) -> Checkpoint:
    if files.named:
        if _PART_OF_A_MODEL.search(files.named):
            raise InputError(f"{files.model} is only a part of a model. Name the model's folder.")
        return _choose_without_index(files, [files.named], wanted)
    try:
        return _in_the_models_folder(files, wanted)
    except InputError:
        if wanted.lower() in ("best", "last") or not (found := _anywhere(files, wanted)):
            raise
    if len(found) > 1:
        raise InputError(
            f"{files.model} has several checkpoints {wanted!r}: {listing(found)}. "
            "Set checkpoint to one of them."
        )
    return Checkpoint(files, found[0], _full_name(files, found[0], checkpoint_name(found[0])))


def _anywhere(files: ModelFiles, wanted: str) -> list[str]:
    """The checkpoints that have this path, or this name in any folder but a backup's."""
    weights = _weights_among(files, wanted)
    saved = [*weights, *_without_graph(checkpoints(files.names), weights), *files.sb3_models]
    if file := file_at(wanted, saved):
        return [file]
    if RLLIB_STATE in saved and file_of(wanted, [f"{files.own_name}/{RLLIB_STATE}"]):
        return [RLLIB_STATE]
    by_home = defaultdict(list)
    for name in itertools.filterfalse(_PUT_ASIDE.search, saved):
        by_home[home_of(name)].append(name)
    return [file for names in by_home.values() if (file := file_of(wanted, names))]


def _in_the_models_folder(files: ModelFiles, wanted: str) -> Checkpoint:
    if zips := _sb3_zips(files, wanted):
        return _choose_zip(files, zips, wanted)
    weights = _weights_among(files, wanted)
    unfrozen = _without_graph(checkpoints(files.names), weights)
    indexes = list(filter(_is_index, files.names))
    mlagents_results.refuse_barracuda(files, weights or unfrozen)
    if not weights and not unfrozen and not indexes:
        refuse_other_forms(files)
        raise no_model_error(files)
    folder = _model_folder(files, indexes, weights or unfrozen)
    beside, unfrozen = ([n for n in names if home_of(n) == folder] for names in (weights, unfrozen))
    which, whole = wanted.lower(), sorted({*unfrozen} & {*whole_checkpoints(files.names)})
    # A car archive keeps its best graph one folder below the trainer's other files.
    car_graph = posixpath.join(folder, "agent/model.pb")
    wants_car_graph = not whole or which == "best" or file_of(wanted, [car_graph])
    if not beside and car_graph in weights and wants_car_graph:
        _refuse_last_unless_best(files, folder, wanted)
        return _choose_without_index(files, [car_graph], wanted)
    # Where nothing records the best checkpoint, a lone graph is the one that somebody exported.
    takes_all = which == "last" and all(map(NUMBERED_GRAPH.search, beside))
    candidates = (beside + whole if takes_all else beside) or whole or unfrozen
    name: str | None = wanted
    if which in ("best", "last"):
        name = _recorded_name(files, folder, which, candidates)
    if name is None:
        return _choose_without_index(files, candidates, wanted)
    earlier = earlier_exports(beside, weights)
    if file := file_of(name, beside + unfrozen + earlier):
        return Checkpoint(files, file, _full_name(files, file, name))
    raise no_weights_error(files, folder, name, beside + whole + earlier, is_typed=name == wanted)


def saved_checkpoints(files: ModelFiles) -> list[str]:
    """The file of each checkpoint that a name can pick, whether it is whole or not."""
    if files.named:
        return [find_checkpoint(files, "best").file]
    if zips := _sb3_zips(files, "all"):
        return zips
    weights = _weights_among(files, "all")
    unfrozen = _without_graph(checkpoints(files.names), weights)
    if not weights and not unfrozen:
        return []
    folder = _model_folder(files, list(filter(_is_index, files.names)), weights or unfrozen)
    beside, unfrozen = ([n for n in names if home_of(n) == folder] for names in (weights, unfrozen))
    car_graph = {posixpath.join(folder, "agent/model.pb")}.intersection(weights)
    if car_graph and not beside:
        return [*car_graph, *sorted({*unfrozen} & {*whole_checkpoints(files.names)})]
    return [*beside, *unfrozen, *earlier_exports(beside, weights)]


def _sb3_zips(files: ModelFiles, wanted: str) -> list[str]:
    """Among other weights, such as an export of it, a zip races only by name."""
    if _has_plain_checkpoint(files) and not wanted.lower().endswith(sb3_zips.SUFFIX):
        return []
    if sb3_checkpoints.is_one_training(zips := files.sb3_models):
        return zips
    folder = _model_folder(files, [], zips)
    return [name for name in zips if home_of(name) == folder]


def _choose_zip(files: ModelFiles, zips: list[str], wanted: str) -> Checkpoint:
    if file := sb3_checkpoints.usual_choice(zips, wanted) or file_of(wanted, zips):
        return Checkpoint(files, file, checkpoint_name(file))
    message = (
        f"{files.model} has no checkpoint {wanted!r}. It has "
        f"{listing(map(checkpoint_name, zips))}. Set checkpoint to one of them."
    )
    is_final = wanted.lower() in ("best", "last")
    raise InputError(message) if is_final else absent_name_error(files, "", wanted, zips, message)


def _weights_among(files: ModelFiles, wanted: str) -> list[str]:
    """A `.tflite` file among other weights was converted from them, and races only by name."""
    names = files.names
    weights = sb3_checkpoints.without_optimisers(files, list(filter(_holds_weights, names)))
    if not wanted.lower().endswith(".pt"):
        weights = without_trainer_states(weights)
    originals = [name for name in weights if not name.lower().endswith(".tflite")]
    is_named = wanted.lower().endswith(".tflite")
    return originals if (originals or whole_checkpoints(names)) and not is_named else weights


def _without_graph(tensorflows: list[str], weights: list[str]) -> list[str]:
    """The TensorFlow checkpoints that have no `model_N.pb`, which would race in their place."""
    graphs = set(weights)
    return [name for name in tensorflows if STEP.sub(r"\1model_\2.pb", name) not in graphs]


def _refuse_last_unless_best(files: ModelFiles, folder: str, wanted: str) -> None:
    """A car archive holds only the best checkpoint, so refuse `last` if that is another one."""
    if wanted.lower() == "last" and posixpath.join(folder, INDEX_FILE) in files.names:
        best, last = (_recorded_name(files, folder, which, []) for which in ("best", "last"))
        if best != last:
            raise InputError(
                f"{files.model} holds only the best checkpoint, {best}, and not the last, {last}. "
                "Set checkpoint to best."
            )


def has_checkpoint(files: ModelFiles) -> bool:
    return _has_plain_checkpoint(files) or bool(files.sb3_models)


def _has_plain_checkpoint(files: ModelFiles) -> bool:
    """One that is known by the names of its files."""
    has_file = any(_holds_weights(name) or _is_index(name) for name in files.names)
    return has_file or bool(whole_checkpoints(files.names))


def _is_index(name: str) -> bool:
    return posixpath.basename(name).lower() in (INDEX_FILE, _COACH_FILE)


def _holds_weights(name: str) -> bool:
    base = posixpath.basename(name).lower()
    if base.endswith(".pkl"):
        is_sb3s = base.endswith("_steps.pkl")  # Statistics, or a replay buffer.
        return (base.startswith("checkpoint") and not is_sb3s) or base == RLLIB_STATE
    return base.endswith(WEIGHT_SUFFIXES)


def _model_folder(files: ModelFiles, indexes: list[str], weights: list[str]) -> str:
    """The shallowest folder that holds a model.

    Deeper copies in the same entry (under `ada/`, for `ada/model`) are ignored. A model anywhere
    else is an error.
    """
    folders = {home_of(name) for name in indexes or weights}
    depths = {folder: folder.count("/") + bool(folder) for folder in folders}
    nearest = [folder for folder in folders if depths[folder] == min(depths.values())]
    if len(nearest) > 1:
        nearest = [folder for folder in nearest if folder == "model"] or nearest
    top = PurePosixPath(nearest[0])
    top = top.parent if top.name in ("model", "agent") else top
    others = folders | {home_of(name) for name in weights if name.endswith(".pb")}
    other_models = {folder for folder in others if not PurePosixPath(folder).is_relative_to(top)}
    if len(nearest) > 1 or other_models:
        raise InputError(
            f"{files.model} holds several models: {listing({*nearest, *other_models})}. "
            "Name one of them, or enter them all with a glob."
        )
    return nearest[0]


def _recorded_name(files: ModelFiles, folder: str, which: str, weights: list[str]) -> str | None:
    """The name that the trainer recorded for `best` or `last`."""
    present = {
        posixpath.basename(n).lower(): n for n in files.names if posixpath.dirname(n) == folder
    }
    if index := present.get(INDEX_FILE):
        content = files.read(index, TEXT_LIMIT_BYTES)
        if not content.strip():
            raise files.missing(f"{files.label(index)} is empty. Mend or remove it.")
        recorded = parse_json(content, files.label(index))
        entry = recorded.get(f"{which}_checkpoint") if isinstance(recorded, dict) else None
        name = entry.get("name") if isinstance(entry, dict) else entry
        if name and isinstance(name, str):
            return name
    pointers = [present[name] for name in _POINTER_FILES if name in present]
    if which == "last" and (name := _newest(files, pointers, weights)):
        return name
    # DeepRacer's first version knew no best checkpoint, and left one graph beside `checkpoint`.
    if index or _COACH_FILE in present or (pointers and len(weights) > 1):
        message = (
            f"{files.model} records no {which} checkpoint in a {INDEX_FILE}. It has "
            f"{listing(map(checkpoint_name, weights))}. Set checkpoint (in a DeepRacer job, "
            f"EVAL_CHECKPOINT) to {'last or to ' * (which == 'best')}one of them."
        )
        raise files.not_yet(folder, message)
    return None


def _newest(files: ModelFiles, pointers: list[str], weights: list[str]) -> str | None:
    """The checkpoint that a pointer file names, or one with a higher number.

    DeepRacer's evaluation moves the pointer to the checkpoint it raced, which may be an old one.
    """
    for pointer in pointers:
        line = files.read_weights(pointer, TEXT_LIMIT_BYTES).decode("utf-8-sig", "replace").strip()
        quoted = re.search(r'"(.+)"', line)
        if name := PureWindowsPath(quoted[1] if quoted else line).name:  # Either kind of slash.
            numbered = (f for f in weights if NUMBERED_GRAPH.search(f) or STEP.search(f))
            return max(
                [name, *map(checkpoint_name, numbered)], key=lambda each: numbers_in(each)[:1]
            )
    return None


def _full_name(files: ModelFiles, file: str, name: str) -> str:
    """`12_Step-3400.ckpt` for `12`, where the folder still has that checkpoint's other files."""
    if file.endswith(".ckpt"):
        return checkpoint_name(file)
    start = posixpath.join(home_of(file), f"{name}_Step-")
    others = (posixpath.basename(other) for other in files.names if other.startswith(start))
    return next((other.partition(".ckpt")[0] + ".ckpt" for other in others), name)


def _choose_without_index(files: ModelFiles, weights: list[str], wanted: str) -> Checkpoint:
    """Choose by file name, when nothing records which checkpoint is the best or the last."""
    file = file_of(wanted, weights)
    which = wanted.lower()
    if file is None and which in ("best", "last"):
        file = weights[0] if len(weights) == 1 else mlagents_results.last_export(files, weights)
    if file is None and which == "last":
        file = latest(weights)
    if file is not None:
        return Checkpoint(files, file, checkpoint_name(file))
    message = (
        f"{files.model} has no checkpoint {wanted!r}, and no {INDEX_FILE} that names one. "
        f"It has {listing(map(checkpoint_name, weights))}. Set checkpoint to one of them."
    )
    # Only a trainer that writes metadata and one of these kinds of weights may yet add an index.
    may_get_one = all(name.endswith(_INDEXED_SUFFIXES) for name in weights) and any(
        posixpath.basename(name).lower() == METADATA_FILE for name in files.names
    )
    raise files.missing(message) if may_get_one and not files.named else InputError(message)
