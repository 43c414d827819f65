"""Expands a `model` that is a glob into hand-ins, each with a name."""

import fnmatch
import functools
import glob
import itertools
import logging
import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources import archives, league, sb3_zips
from tournament_worker.policies.sources.files import (
    MODEL_LIMIT_BYTES,
    TEXT_LIMIT_BYTES,
    WEIGHT_SUFFIXES,
    without_litter,
)
from tournament_worker.policies.sources.names import default_name
from tournament_worker.policies.sources.opening import where_paths_start
from tournament_worker.spec.tournament import MAX_ENTRANTS
from tournament_worker.storage.locations import find_file, find_sizes, is_s3, join, open_store

_WILDCARD = re.compile(r"[*?]|\[.+\]")
_BESIDE_WEIGHTS = re.compile(
    r"(model_metadata|deepracer_checkpoints|hyperparameters|(agent_)?params)\.json|checkpoint"
    r"|.*\.ckpt\.(index|meta|data-.*)|.*\.onnx[._]data"
    r"|evaluations\.npz|.*monitor\.csv|.*(vec[-_]?norm|replay_buffer).*\.pkl",
    re.IGNORECASE,
)
_README = re.compile(
    r"[\W\d_]*(read[-_ ]?me|licen[cs]e|copying|(md5|sha\d+)sums)(\b[^.]*|_[^.]*)(\.\w\w)?"
    r"(\.(txt|md|rst|rtf|pdf|docx?|odt|html?|1st))?",
    re.IGNORECASE,
)
_NOTES = re.compile(
    rf"{_README.pattern}"
    r"|[\W\d_]*(notes?|instructions|rules|info|index|changelog|contributing|requirements|manifest"
    r"|checksums|todo|submissions?)[\W\d_]*\.(txt|md|rst|rtf|pdf|docx?|odt|html?)",
    re.IGNORECASE,
)
"""What an organiser or a course platform leaves among the hand-ins. No owner is in its name."""

logger = logging.getLogger(__name__)


class Matches(NamedTuple):
    """Each path is written as the glob is."""

    names: dict[str, str]
    """Of each hand-in's entrant, by its path."""
    readmes: list[str]
    """And licences. They are no part of a hand-in, as `rules.txt` may be."""


def is_glob(model: str, base: str) -> bool:
    """Whether `model` is a pattern. An existing path, such as a folder `run [2]`, is not."""
    if not _WILDCARD.search(model):
        return False
    location = join(base, model)
    if not is_s3(location):
        return not os.path.lexists(location)
    return not find_sizes(location) and find_file(location, MODEL_LIMIT_BYTES) is None


def fixed_part(model: str) -> str:
    """The path up to the first part that has a wildcard."""
    return "/".join(itertools.takewhile(lambda p: not _WILDCARD.search(p), model.split("/")))


def expand(
    model: str,
    base: str,
    suffixes: tuple[str, ...],
    around: league.League = league.League(),  # noqa: B008
    without: Collection[str] = (),
) -> Matches:
    """A match that cannot race is kept, so that it is reported, unless it is among `without`."""
    parts = model.rstrip("/").split("/")
    first = next(
        index
        for index, part in enumerate(parts)
        if _WILDCARD.search(part) or index == len(parts) - 1
    )
    fixed, pattern = "".join(f"{part}/" for part in parts[:first]), parts[first:]
    root = join(base, fixed or ".")
    found = _on_s3(root, pattern) if is_s3(root) else _on_disk(root, pattern)
    parts_of_others = _parts_of_others(root, [path for path in found if not found[path]])
    matches, readmes = [], []
    for path in without_litter(found.keys() - parts_of_others):
        if not found[path] and _NOTES.fullmatch(name := posixpath.basename(path)):
            if _README.fullmatch(name):
                readmes.append(fixed + path)
        elif not _is_the_leagues(
            join(root, f"./{path}"), found[path], base, (around.out, around.roster)
        ):
            matches.append(path)
        if len(matches) > MAX_ENTRANTS:
            raise InputError(f"{model} is past the limit of {MAX_ENTRANTS} entrants. Narrow it.")
    if not matches:
        raise InputError(f"{model} matches no model. {where_paths_start(model, base)}")
    matches = [match for match in matches if fixed + match not in without]
    has_files = not all(found[match] for match in matches)
    names = _names(fixed, pattern, matches, has_files, suffixes, around.forgives_case)
    return Matches(dict(zip((fixed + one for one in matches), names, strict=True)), readmes)


def _names(
    fixed: str,
    pattern: list[str],
    matches: list[str],
    has_files: bool,
    suffixes: tuple[str, ...],
    any_case: bool,
) -> list[str]:
    """After the last wildcard part of the path that differs for every match."""
    cuts = [cut for cut, part in enumerate(reversed(pattern)) if _WILDCARD.search(part)]
    if has_files:  # For `teams/*/*.onnx`, prefer the folder.
        cuts.sort(key=lambda cut: cut == 0)
    choices = [
        [default_name(fixed + path.rsplit("/", cut)[0], suffixes) for path in matches]
        for cut in cuts
    ]
    tops = [path.split("/")[0] for path in matches]
    if len(cuts) == 1:  # `ada.py` beside `ada.zip` changes nobody else's name.
        key = str.casefold if any_case else str
        counts, pairs = Counter(map(key, choices[0])), zip(choices[0], tops, strict=True)
        choices.insert(0, [name if counts[key(name)] == 1 else top for name, top in pairs])
    return next((names for names in (*choices, tops) if len(set(names)) == len(names)), matches)


def _parts_of_others(root: str, files: list[str]) -> set[str]:
    """Metadata beside weights, and `ada.pt` or `ada.pdf` beside `ada.py`."""

    @functools.cache
    def has_weights(folder: str) -> bool:
        beside = [file for file in files if posixpath.dirname(file) == folder]
        is_named = any(file.lower().endswith(WEIGHT_SUFFIXES) for file in beside)
        return is_named or any(_is_sb3_model(root, file) for file in beside)

    scripts = {file[:-3].casefold(): file for file in files if file.lower().endswith(".py")}
    parts = set()
    for file in files:
        folder, name = posixpath.split(file)
        script = scripts.get(posixpath.splitext(file)[0].casefold())
        if _BESIDE_WEIGHTS.fullmatch(name) and has_weights(folder):
            parts.add(file)
        elif script and (
            not name.lower().endswith((".py", *archives.SUFFIXES)) or _is_sb3_model(root, file)
        ):
            logger.info("%s counts as a part of the hand-in %s", file, script)
            parts.add(file)
    return parts


def _is_sb3_model(root: str, file: str) -> bool:
    if not file.lower().endswith(sb3_zips.SUFFIX):
        return False
    try:
        return sb3_zips.is_saved_model(find_file(join(root, f"./{file}"), MODEL_LIMIT_BYTES) or b"")
    except InputError:  # Loading it will say why.
        return False


def _is_the_leagues(
    location: str, is_folder: bool, base: str, organisers: Collection[str | None]
) -> bool:
    """Whether it is the output or the roster, or a tournament in the league's own folder."""
    place = league.canonical(location)
    if place in organisers or posixpath.dirname(place) != league.canonical(base):
        return place in organisers
    try:
        if is_folder and is_s3(location):
            return league.is_output({key.split("/")[0] for key in open_store(location).sizes()})
        if is_folder:
            return league.is_output(os.listdir(location))  # noqa: PTH208
        return location.lower().endswith(league.TOURNAMENT_SUFFIXES) and league.is_tournament_file(
            location, find_file(location, TEXT_LIMIT_BYTES) or b""
        )
    except (InputError, OSError):  # Loading it will say why.
        return False


def _on_disk(root: str, pattern: list[str]) -> dict[str, bool]:
    # Unlike `Path.glob`, this passes over hidden files, as a shell does.
    paths = glob.glob("/".join(pattern), root_dir=root, recursive=True)  # noqa: PTH207
    return {path: Path(root, path).is_dir() for path in paths}


def _on_s3(root: str, pattern: list[str]) -> dict[str, bool]:
    def matches(name: str, part: str) -> bool:
        return fnmatch.fnmatchcase(name, part) and (part[:1] == "." or name[:1] != ".")

    keys = (key.split("/") for key in open_store(root).sizes())
    return {
        "/".join(key[: len(pattern)]): len(key) > len(pattern)
        for key in keys
        if len(key) >= len(pattern) and all(map(matches, key, pattern))
    }
