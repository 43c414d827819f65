"""A user's Python file, with the modules and data files beside it that it names."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources.files import (
    MODEL_LIMIT_BYTES,
    TEXT_LIMIT_BYTES,
    WEIGHT_SUFFIXES,
    ModelFiles,
)
from tournament_worker.storage.locations import is_s3, open_store

_RELATIVE_PATH = re.compile(r"(\./)?(\w[\w .+-]{0,99}/){0,8}\w[\w .+-]{0,99}/?")
_FROM_FOLDERS = (*WEIGHT_SUFFIXES, ".npy", ".npz", ".py")


def bundle(files: ModelFiles, name: str, mentioned: Iterable[str]) -> dict[str, bytes]:
    """The file and those that it names. The whole folder could hold other entrants and results."""
    assert files.folder is not None
    lookup = _lookup(files.folder)
    taken = {name: files.read(name, TEXT_LIMIT_BYTES)}
    pending = [*mentioned, *_mentions(taken[name], name)]
    seen = set()
    while pending:
        path = pending.pop()
        if path in seen or not _RELATIVE_PATH.fullmatch(path):
            continue
        seen.add(path)
        for found in lookup(PurePosixPath(path).as_posix()):
            if found in taken:
                continue
            taken[found] = files.read(found)
            if sum(map(len, taken.values())) > MODEL_LIMIT_BYTES:
                raise InputError(
                    f"{files.model} and the files that it names are past the limit of "
                    f"{MODEL_LIMIT_BYTES // 2**20} MiB. Put it in a folder of its own."
                )
            if found.endswith(".py"):
                pending += _mentions(taken[found], found)
    return taken


def _lookup(folder: str) -> Callable[[str], list[str]]:
    """A function from a path to the file there, or to the code and weights in that folder."""
    store = open_store(folder)
    keys = store.sizes() if is_s3(folder) else None

    def lookup(path: str) -> list[str]:
        if Path(folder, path).is_file() if keys is None else path in keys:
            return [path]
        below = store.sizes(f"{path}/") if keys is None else keys
        return [key for key in below if key.startswith(f"{path}/") and key.endswith(_FROM_FOLDERS)]

    return lookup


def _mentions(source: bytes, name: str) -> Iterator[str]:
    """Each string in the code, and where each import would be if it were the user's own."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, name)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # The child reports it, with its line.
    for node in ast.walk(tree):
        match node:
            case ast.Constant(value=str(text)):
                yield text
            case ast.Import(names=names):
                for top in (alias.name.partition(".")[0] for alias in names):
                    yield from (top, f"{top}.py")
            case ast.ImportFrom(module=str(module), level=0):
                top = module.partition(".")[0]
                yield from (top, f"{top}.py")
