"""An entrant's files, read alike from a folder, an S3 prefix or an archive."""

import contextlib
import os
import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources import archives, sb3_zips
from tournament_worker.storage.locations import (
    find_file,
    is_s3,
    join,
    open_store,
    parent,
    read_unless_missing,
    split_s3,
)
from tournament_worker.storage.refusals import AccessDeniedError, check_size

MODEL_LIMIT_BYTES = 2**30
TEXT_LIMIT_BYTES = 4 * 2**20
WEIGHT_SUFFIXES = (".pb", ".onnx", ".tflite", ".pt", ".pth", ".pkl")
DATA_SUFFIXES = (
    *WEIGHT_SUFFIXES,
    *(".py", ".so", ".npy", ".npz", ".pickle", ".joblib", ".ckpt", ".safetensors"),
    *(".h5", ".keras", ".zip", ".bin", ".dat", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg"),
    *(".xml", ".txt", ".csv", ".tsv", ".png", ".jpg", ".pgm"),
)
"""Of the files that code may take from a folder that it shares."""
_LISTED = 12
_LFS_POINTER = b"version https://git-lfs."
_OTHER_ZIPS = (".npz", ".docx", ".xlsx", ".pptx", ".odt", ".keras")
_LITTER = re.compile(
    r"(\._|\.git|~\$).*|__MACOSX|__pycache__|\.ipynb_checkpoints|\.DS_Store|Icon\r|Thumbs\.db"
    r"|ehthumbs\.db|desktop\.ini|\$RECYCLE\.BIN|System Volume Information|lost\+found|@eaDir"
    r"|.*:Zone\.Identifier",
    re.IGNORECASE,
)
_DOCUMENTS = {
    "a PDF document": rb"%PDF-",
    "a Word document": rb"PK\x03\x04.{26}(\[Content_Types\]\.xml|_rels/|docProps/|word/)",
    "a Jupyter notebook": rb'\s*\{\s*"(cells|nbformat)"',
}
_PLAIN = {"empty": rb"\Z", "a text file": rb"[^\0-\x08\x0e-\x1f]{512}|[^\0-\x08\x0e-\x1f]+\Z"}


class NotReadyError(InputError):
    """Something is missing that a trainer or an upload may yet supply."""


@dataclass(frozen=True)
class ModelFiles:
    model: str
    """As the user wrote it. Messages use this, so that they are the same on every machine."""
    names: tuple[str, ...]
    fetch: Callable[[str, int], bytes | None]
    """A file's content by name and size limit, or None. It suits a file that need not exist."""
    named: str | None = None
    """The one file that `model` names, if it names no folder or archive."""
    folder: str | None = None
    """Where the files lie, unless they came from an archive."""
    subfolders: tuple[str, ...] = ()
    """Those that an archive lists, which may be empty."""

    @classmethod
    def in_folder(cls, model: str, folder: str, named: str | None = None) -> Self:
        def fetch(key: str, limit_bytes: int) -> bytes | None:
            return find_file(join(folder, f"./{key}"), limit_bytes)

        names = (named,) if named else without_litter(open_store(folder).sizes())
        return cls(model, names, fetch, named, folder)

    @cached_property
    def sb3_models(self) -> list[str]:
        """The zips that Stable-Baselines3 saved. Of a numbered series, only one is read."""

        def is_one(name: str) -> bool:
            return sb3_zips.is_saved_model(self.read(name, archives.ARCHIVE_LIMIT_BYTES))

        zips = [name for name in self.names if name.lower().endswith(sb3_zips.SUFFIX)]
        series = set(filter(sb3_zips.NUMBERED.fullmatch, zips))
        is_series = any(map(is_one, sorted(series)))
        return [name for name in zips if (is_series if name in series else is_one(name))]

    def label(self, name: str) -> str:
        if name == self.named:
            return self.model
        return posixpath.join(posixpath.dirname(self.model) if self.named else self.model, name)

    def read(self, name: str, limit_bytes: int = MODEL_LIMIT_BYTES) -> bytes:
        if self.folder is None:
            content = self.fetch(name, limit_bytes)
        else:
            content = read_unless_missing(join(self.folder, f"./{name}"), limit_bytes)
        if content is None:
            raise self.missing(f"{self.label(name)} is missing. Add it.")
        return content

    def read_weights(self, name: str, limit_bytes: int = MODEL_LIMIT_BYTES) -> bytes:
        content = self.read(name, limit_bytes)
        if content.startswith(_LFS_POINTER):
            raise InputError(
                f"{self.label(name)} is a Git LFS pointer, not the file itself. "
                "Run `git lfs pull` in its repository."
            )
        return content

    def beside(self, name: str, wanted: str) -> str | None:
        """Find the small file `wanted` in the folder of `name`, or in the nearest one above."""
        if self.named:  # A car's `agent/model.pb` has its metadata one folder up.
            above = self.model.endswith(f"agent/{name}")
            places = [wanted, f"../{wanted}"] if above else [wanted]
            return next((p for p in places if self.fetch(p, TEXT_LIMIT_BYTES) is not None), None)
        by_lower_case = {known.lower(): known for known in self.names}
        places = [(folder / wanted).as_posix().lower() for folder in Path(name).parents]
        return next((by_lower_case[place] for place in places if place in by_lower_case), None)

    def within(self, subfolder: str, path: str) -> str | None:
        """Join `path` to `subfolder`. Return None if it leads outside, even through a link."""
        if not path or not path.isprintable() or path.startswith("/") or ".." in path.split("/"):
            return None
        if self.folder is not None and not is_s3(self.folder):
            home = os.path.realpath(Path(self.folder, subfolder))
            if not Path(os.path.realpath(Path(home, path))).is_relative_to(home):
                return None
        return posixpath.normpath(posixpath.join(subfolder, path))

    def missing(self, message: str) -> InputError:
        """The error for a missing file: `NotReadyError` unless the file can never arrive."""
        # An archive never gains a file, nor does the folder of a finished training.
        final = self.folder is None or ".finished" in map(posixpath.basename, self.names)
        return (InputError if final else NotReadyError)(message)

    def not_yet(self, subfolder: str, message: str) -> InputError:
        """Like `missing`, but worth a wait only on S3, or with DeepRacer's `.lock` there."""
        may_grow = posixpath.join(subfolder, ".lock") in self.names or is_s3(self.folder or "")
        return self.missing(message) if may_grow else InputError(message)


def open_model(model: str, base: str, suffixes: tuple[str, ...]) -> ModelFiles:
    """Open a file, a folder or an archive. On S3, a name with one of `suffixes` is a file."""
    location = join(base, model)
    name = posixpath.basename(location.rstrip("/"))
    if is_s3(location):
        is_file = name.lower().endswith(suffixes) or _is_object(location)
    elif _exists(location):
        is_file = not Path(location).is_dir()
    else:
        raise InputError(f"{model} does not exist. Paths start at the tournament file's folder.")
    if not is_file:
        return ModelFiles.in_folder(model, location)
    files = ModelFiles.in_folder(model, parent(location), name)
    is_packed = name.lower().endswith(archives.SUFFIXES)
    content = (
        files.read_weights(name, archives.ARCHIVE_LIMIT_BYTES) if is_packed else files.read(name)
    )
    is_known = name.lower().endswith((*suffixes, ".json"))
    for what, start in (_DOCUMENTS if is_known else _DOCUMENTS | _PLAIN).items():
        if re.match(start, content, re.DOTALL):
            raise InputError(f"{model} is {what}. Hand in a model, or code in a .py file.")
    if (is_packed or archives.is_archive(content)) and not sb3_zips.is_saved_model(content):
        return _unpacked(model, content)
    return files


def _is_object(location: str) -> bool:
    """Whether an S3 location is a file, and no prefix."""
    if location.endswith("/") or not split_s3(location)[1]:
        return False
    with contextlib.suppress(AccessDeniedError):  # A file needs no listing.
        if open_store(location).sizes():
            return False
    return find_file(location, archives.ARCHIVE_LIMIT_BYTES) is not None


def inner_archive(files: ModelFiles) -> ModelFiles | None:
    """The members of the one archive among these files, if there is one."""
    packed = [name for name in files.names if name.lower().endswith(archives.SUFFIXES)] or [
        name
        for name in files.names[:_LISTED]
        if not name.lower().endswith(_OTHER_ZIPS) and archives.is_archive(files.read(name))
    ]
    if len(packed) > 1:
        raise InputError(f"{files.model} holds several archives: {listing(packed)}. Name one.")
    if not packed:
        return None
    content = files.read_weights(packed[0], archives.ARCHIVE_LIMIT_BYTES)
    return _unpacked(files.label(packed[0]), content)


def _unpacked(label: str, content: bytes) -> ModelFiles:
    members = archives.unpack(content, label)

    def fetch(key: str, limit_bytes: int) -> bytes | None:
        check_size(f"{label}/{key}", len(members.get(key, b"")), limit_bytes)
        return members.get(key)

    folders = without_litter(name[:-1] for name in members if name.endswith("/"))
    names = without_litter(name for name in members if not name.endswith("/"))
    return ModelFiles(label, names, fetch, subfolders=folders)


def listing(names: Iterable[str]) -> str:
    ordered = sorted(names)
    more = f" and {len(ordered) - _LISTED} more" if len(ordered) > _LISTED else ""
    return ", ".join(ordered[:_LISTED]) + more if ordered else "nothing"


def _exists(location: str) -> bool:
    try:
        return Path(location).exists()
    except OSError as error:
        raise InputError(f"cannot read {location}: {error.strerror}.") from error


def without_litter(names: Iterable[str]) -> tuple[str, ...]:
    """Sort the names, and drop what tools leave behind, such as macOS's `._model.pb`."""
    return tuple(sorted(n for n in names if not any(map(_LITTER.fullmatch, n.split("/")))))
