"""An entrant's files, read alike from a folder, an S3 prefix or an archive."""

import os
import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources import archives
from tournament_worker.storage.locations import find_file, is_s3, join, open_store, parent
from tournament_worker.storage.refusals import check_size

MODEL_LIMIT_BYTES = 2**30
TEXT_LIMIT_BYTES = 4 * 2**20
WEIGHT_SUFFIXES = (".pb", ".onnx", ".pt", ".pth", ".pkl")
_LISTED = 12


class NotReadyError(InputError):
    """Something is missing that a trainer or an upload may yet supply."""


@dataclass(frozen=True)
class ModelFiles:
    model: str
    """As the user wrote it. Messages use this, so that they are the same on every machine."""
    names: tuple[str, ...]
    fetch: Callable[[str, int], bytes | None]
    """A file's content by name and size limit, or None."""
    named: str | None = None
    """The one file that `model` names, if it names no folder or archive."""
    folder: str | None = None
    """Where the files lie, unless they came from an archive."""

    def label(self, name: str) -> str:
        if name == self.named:
            return self.model
        return posixpath.join(posixpath.dirname(self.model) if self.named else self.model, name)

    def read(self, name: str, limit_bytes: int = MODEL_LIMIT_BYTES) -> bytes:
        content = self.fetch(name, limit_bytes)
        if content is None:
            raise self.missing(f"{self.label(name)} is missing. Add it.")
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


def open_model(model: str, base: str, suffixes: tuple[str, ...]) -> ModelFiles:
    """Open a file, a folder or an archive. On S3, a name with one of `suffixes` is a file."""
    location = join(base, model)
    name = posixpath.basename(location.rstrip("/"))
    if is_s3(location):
        is_file = name.lower().endswith(suffixes)
    elif _exists(location):
        is_file = not Path(location).is_dir()
    else:
        raise InputError(f"{model} does not exist. Paths start at the tournament file's folder.")
    folder = parent(location) if is_file else location

    def fetch(key: str, limit_bytes: int) -> bytes | None:
        return find_file(join(folder, f"./{key}"), limit_bytes)

    if not is_file:
        return ModelFiles(model, without_litter(open_store(location).sizes()), fetch, folder=folder)
    files = ModelFiles(model, (name,), fetch, named=name, folder=folder)
    return unpacked(files, name) if name.lower().endswith(archives.SUFFIXES) else files


def unpacked(files: ModelFiles, name: str) -> ModelFiles:
    """The members of the archive `name`."""
    label = files.label(name)
    members = archives.unpack(files.read(name, archives.ARCHIVE_LIMIT_BYTES), label)

    def fetch(key: str, limit_bytes: int) -> bytes | None:
        check_size(f"{label}/{key}", len(members.get(key, b"")), limit_bytes)
        return members.get(key)

    return ModelFiles(label, without_litter(members), fetch)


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
    litter = ("._", "__MACOSX", "__pycache__", ".git", ".ipynb_checkpoints")
    return tuple(sorted(n for n in names if not any(p.startswith(litter) for p in n.split("/"))))
