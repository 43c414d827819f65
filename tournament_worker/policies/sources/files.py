"""An entrant's files, read alike from a folder, an S3 prefix or an archive."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.stand_ins import refuse_stand_in, stand_in
from tournament_worker.policies.sources import archives, sb3_zips
from tournament_worker.storage.locations import (
    find_file,
    is_s3,
    join,
    open_store,
    read_unless_missing,
    split_s3,
)
from tournament_worker.storage.typed_paths import with_slashes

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
LISTED = 12
_LITTER = re.compile(
    r"(\._|\.git|~\$).*|__MACOSX|__pycache__|\.ipynb_checkpoints|\.DS_Store|Icon\r|Thumbs\.db"
    r"|ehthumbs\.db|desktop\.ini|\$RECYCLE\.BIN|System Volume Information|lost\+found|@eaDir"
    r"|.*:Zone\.Identifier",
    re.IGNORECASE,
)
ML_AGENTS_EXPORT = re.compile(r"(.+)-(\d{1,18})\.onnx")
"""ML-Agents saves `Kart/Kart-500.onnx` in the run's folder."""


class NotReadyError(InputError):
    """Something is missing that a trainer or an upload may yet supply."""


class Unpacked(NamedTuple):
    """A model that was compressed by itself, or has the name of an archive."""

    stored_as: str
    content: bytes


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
    depth: int = 0
    """The number of archives around them."""
    unpacked: Mapping[str, Unpacked] = field(default_factory=dict)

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
            content = self.read(name, archives.ARCHIVE_LIMIT_BYTES)
            has_its_name = name in series or posixpath.basename(name) == sb3_zips.BEST
            if has_its_name and (not content or stand_in(content)):  # Loading it will say so.
                return True
            return sb3_zips.is_saved_model(content)

        zips = [name for name in self.names if name.lower().endswith(sb3_zips.SUFFIX)]
        series = set(filter(sb3_zips.NUMBERED.fullmatch, zips))
        is_series = any(map(is_one, sorted(series)))
        return [name for name in zips if (is_series if name in series else is_one(name))]

    def label(self, name: str) -> str:
        if name == self.named:
            return self.model
        if name in self.unpacked:
            name = self.unpacked[name].stored_as
        return posixpath.join(posixpath.dirname(self.model) if self.named else self.model, name)

    def read(self, name: str, limit_bytes: int = MODEL_LIMIT_BYTES) -> bytes:
        if name in self.unpacked:
            return self.unpacked[name].content
        if self.folder is None:
            content = self.fetch(name, limit_bytes)
        else:
            content = read_unless_missing(join(self.folder, f"./{name}"), limit_bytes)
        if content is None:
            raise self.missing(f"{self.label(name)} is missing. Add it.")
        return content

    def has(self, name: str) -> bool:
        """For a file that is not among `names`, such as one in the folder above."""
        return self.fetch(name, MODEL_LIMIT_BYTES) is not None

    def read_weights(self, name: str, limit_bytes: int = MODEL_LIMIT_BYTES) -> bytes:
        """Like `read`, for a file that the model needs, which nothing may stand in for."""
        content = self.read(name, limit_bytes)
        refuse_stand_in(content, self.label(name))
        return content

    def beside(self, name: str, wanted: str) -> str | None:
        """Find the small file `wanted` in the folder of `name`, or in the nearest one above."""
        above = [f"../{wanted}"] * self._is_below_its_metadata(name)
        if not self.named:
            by_lower_case = {known.lower(): known for known in self.names}
            places = [(folder / wanted).as_posix().lower() for folder in Path(name).parents]
            if found := next(filter(None, map(by_lower_case.get, places)), None):
                return found
        places = [wanted, *above] if self.named else above
        return next((p for p in places if self.fetch(p, TEXT_LIMIT_BYTES) is not None), None)

    def _is_below_its_metadata(self, name: str) -> bool:
        """As a car's `agent/model.pb` is, and ML-Agents' `Kart/Kart-500.onnx`."""
        if self.named and self.model.endswith(f"agent/{name}"):
            return True
        export = ML_AGENTS_EXPORT.fullmatch(name)
        return bool(export and export[1] == self.own_name)

    @property
    def own_name(self) -> str:
        """That of the folder in which the files lie, or nothing for an archive or a bucket."""
        if self.folder is None or (is_s3(self.folder) and not split_s3(self.folder)[1]):
            return ""
        return posixpath.basename(os.path.abspath(self.folder))  # noqa: PTH100

    def within(self, subfolder: str, path: str) -> str | None:
        """Join `path` to `subfolder`. Return None if it leads outside, even through a link."""
        if posixpath.join(subfolder, path) not in self.names:
            path = with_slashes(path)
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


def listing(names: Iterable[str]) -> str:
    ordered = sorted(names)
    more = f" and {len(ordered) - LISTED} more" if len(ordered) > LISTED else ""
    return ", ".join(ordered[:LISTED]) + more if ordered else "nothing"


def without_litter(names: Iterable[str]) -> tuple[str, ...]:
    """Sort the names, and drop what tools leave behind, such as macOS's `._model.pb`."""
    return tuple(sorted(n for n in names if not any(map(_LITTER.fullmatch, n.split("/")))))
