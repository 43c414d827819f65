"""Expands a `model` that is a glob, and names entrants after their paths."""

import fnmatch
import glob
import os
import re
from pathlib import Path, PurePosixPath

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources.files import without_litter
from tournament_worker.storage.locations import is_s3, join, open_store

_WILDCARD = re.compile(r"[*?]|\[.+\]")
_GENERIC_NAMES = {"model", "agent", "output", "carfile", "policy", "algorithm_state"}


def is_glob(model: str, base: str) -> bool:
    """Whether `model` is a pattern. An existing path, such as a folder `run [2]`, is not."""
    if not _WILDCARD.search(model):
        return False
    location = join(base, model)
    return not (open_store(location).sizes() if is_s3(location) else os.path.lexists(location))


def expand(model: str, base: str, suffixes: tuple[str, ...]) -> dict[str, str]:
    """Map the path of each match, written as `model` is, to a name for its entrant."""
    parts = model.rstrip("/").split("/")
    first = next(
        index
        for index, part in enumerate(parts)
        if _WILDCARD.search(part) or index == len(parts) - 1
    )
    fixed, pattern = "".join(f"{part}/" for part in parts[:first]), parts[first:]
    root = join(base, fixed or ".")
    found = _on_s3(root, pattern) if is_s3(root) else _on_disk(root, pattern)
    matches = [
        path for path in without_litter(found) if found[path] or path.lower().endswith(suffixes)
    ]
    if not matches:
        raise InputError(f"{model} matches no model. Paths start at the tournament file's folder.")
    # Name the entrants after the last wildcard part of the path that differs for every match.
    cuts = [cut for cut, part in enumerate(reversed(pattern)) if _WILDCARD.search(part)]
    if not all(found[match] for match in matches):  # For `teams/*/*.onnx`, prefer the folder.
        cuts.sort(key=lambda cut: cut == 0)
    choices = [
        [default_name(fixed + path.rsplit("/", cut)[0], suffixes) for path in matches]
        for cut in cuts
    ]
    choices.append([path.split("/")[0] for path in matches])
    names = next((names for names in choices if len(set(names)) == len(names)), matches)
    return {fixed + match: name for match, name in zip(matches, names, strict=True)}


def default_name(model: str, suffixes: tuple[str, ...]) -> str:
    """The last part of the path that says whose model it is: `ada` for `ada/model.tar.gz`."""
    names = [part for part in PurePosixPath(model).parts if part not in ("/", "..")] or ["model"]
    suffix = next((s for s in suffixes if names[-1].lower().endswith(s)), "")
    names[-1] = names[-1][: len(names[-1]) - len(suffix)] or names[-1]
    return next((name for name in reversed(names) if name.lower() not in _GENERIC_NAMES), names[-1])


def _on_disk(root: str, pattern: list[str]) -> dict[str, bool]:
    # Unlike `Path.glob`, this passes over hidden files, as a shell does.
    paths = glob.glob("/".join(pattern), root_dir=root, recursive=True)  # noqa: PTH207
    return {path: Path(root, path).is_dir() for path in paths}


def _on_s3(root: str, pattern: list[str]) -> dict[str, bool]:
    keys = (key.split("/") for key in open_store(root).sizes())
    return {
        "/".join(key[: len(pattern)]): len(key) > len(pattern)
        for key in keys
        if len(key) >= len(pattern) and all(map(fnmatch.fnmatchcase, key, pattern))
    }
