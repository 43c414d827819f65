"""`checkpoint: all`: the checkpoints of a model, each with what its entrant's name ends in."""

import contextlib
import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources.checkpoint_names import (
    STEP,
    checkpoint_name,
    checkpoint_number,
    numbers_in,
)
from tournament_worker.policies.sources.checkpoints import find_checkpoint, saved_checkpoints
from tournament_worker.policies.sources.files import WEIGHT_SUFFIXES, ModelFiles
from tournament_worker.policies.sources.tensorflow_files import SUFFIX

_BY_A_TRAINER = re.compile(r"\d+_Step-.*|.*[-_](iter)?\d+|.*_\d+_steps")
_NUMBERED_GRAPH = re.compile(r"model_(\d+)\.pb")


class Saved(NamedTuple):
    label: str
    """Its number, or else its name. Empty for a lone file that no trainer numbered."""
    wanted: str
    """The value of `checkpoint` that picks it."""


def is_all(checkpoint: str) -> bool:
    return checkpoint.lower() == "all"


def require_one(checkpoint: str) -> None:
    """For a verb that is given one model."""
    if is_all(checkpoint):
        raise InputError("--checkpoint all needs a tournament file. Here, name one checkpoint.")


def count_checkpoints(files: ModelFiles) -> int:
    """The fewest entrants that the model can give. This reads no weights."""
    return max(1, sum(map(_is_numbered, _one_of_each(files))))


def every_checkpoint(files: ModelFiles) -> list[Saved]:
    """In natural order, with those that have no number last."""
    found = _without_copies(files, _one_of_each(files))
    if not found:
        return [Saved("", find_checkpoint(files, "best").name)]  # It says what is missing.
    if files.named or (len(found) == 1 and not _BY_A_TRAINER.fullmatch(_stem(found[0]))):
        return [Saved("", checkpoint_name(found[0]))]
    numbers = [checkpoint_number(file) for file in found if _is_numbered(file)]
    # Where other numbers differ too, as a date's do, the last one says little.
    others = {tuple(numbers_in(checkpoint_name(f))[:-1]) for f in found if not STEP.search(f)}
    by_number = len(set(numbers)) == len(numbers) and len(others - {()}) <= 1

    def label(file: str) -> str:
        return str(checkpoint_number(file)) if by_number and _is_numbered(file) else _stem(file)

    found.sort(key=lambda file: (not _is_numbered(file), _naturally(label(file))))
    return [Saved(label(file), _wanted(file)) for file in found]


def _one_of_each(files: ModelFiles) -> list[str]:
    """Of `net-5.onnx` and `net-5.pt`, the one that `checkpoint: net-5` picks."""
    ordered = sorted(saved_checkpoints(files), key=_suffix_rank, reverse=True)
    return sorted({_stem(file): file for file in ordered}.values())


def _without_copies(files: ModelFiles, found: Sequence[str]) -> list[str]:
    """Drop each file such as `best.pt` that only repeats a numbered one."""
    others = {file: _hash(files, file) for file in found if not _is_numbered(file)}
    for file in filter(_is_numbered, found):
        if any(others.values()) and (content := _hash(files, file)):
            others = {other: its for other, its in others.items() if its != content}
    return [file for file in found if _is_numbered(file) or file in others]


def _hash(files: ModelFiles, file: str) -> bytes | None:
    """Its hash, or None if it cannot be read. Loading it will say why."""
    with contextlib.suppress(InputError):
        return hashlib.sha256(files.read(file)).digest()
    return None


def _is_numbered(file: str) -> bool:
    return checkpoint_number(file) is not None


def _suffix_rank(file: str) -> int:
    suffixes = (*WEIGHT_SUFFIXES, SUFFIX, "")
    return next(rank for rank, suffix in enumerate(suffixes) if file.lower().endswith(suffix))


def _stem(file: str) -> str:
    return checkpoint_name(file).rsplit(".", 1)[0]


def _wanted(file: str) -> str:
    """By its number, a frozen graph is recorded under DeepRacer's name for it."""
    name = checkpoint_name(file)
    return graph[1] if (graph := _NUMBERED_GRAPH.fullmatch(name)) else name


def _naturally(text: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", text)]
