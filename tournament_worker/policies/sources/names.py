"""The name that a hand-in gets from its path, and the files that go by that name."""

import re
from collections.abc import Container
from pathlib import PurePosixPath

_GENERIC = {
    *("model", "agent", "output", "carfile", "policy", "algorithm_state"),
    *("my_policy", "main", "entrant", "solution", "submission"),
}
_PACKING_OR_DOCUMENT = re.compile(
    r"(\.tar( ?\(\d+\)|[-_ ]\d+)?)?"  # A browser numbers a second download: `cy.tar (1).gz`.
    r"\.(tar|gz|gzip|lz4?|bz2|xz|zst|tgz|tbz2?|txz|zip|7z|rar|pdf|docx?|ipynb|nn|sentis)$",
    re.IGNORECASE,
)


def default_name(model: str, suffixes: tuple[str, ...]) -> str:
    """The last part of the path that says whose model it is: `ada` for `ada/model.tar.gz`."""
    names = [part for part in PurePosixPath(model).parts if part not in ("/", "..")] or ["model"]
    last = _PACKING_OR_DOCUMENT.sub("", names[-1])
    suffix = next((s for s in suffixes if last.lower().endswith(s)), "")
    names[-1] = last[: len(last) - len(suffix)] or names[-1]
    return next((name for name in reversed(names) if name.lower() not in _GENERIC), names[-1])


def own_part(model: str) -> str:
    """The end of the path that is its owner's: `ada/model.tar.gz` of `uploads/ada/model.tar.gz`."""
    parts = model.rstrip("/").split("/")
    owners = [i for i, part in enumerate(parts) if part.partition(".")[0].lower() not in _GENERIC]
    return "/".join(parts[owners[-1] if owners else 0 :]).lstrip("/")


def first_word(name: str) -> str:
    """Course platforms start each of a student's files with the student's name."""
    return re.split(r"[\W_]", name)[0].casefold()


def namesake(file: str, names: Container[str]) -> str | None:
    """The longest of `names` that a file's name starts with: `ada` for `Ada_weights.npy`."""
    ends = (found.start() for found in re.finditer(r"[\W_]|$", file))
    starts = [file[:end].casefold() for end in ends]
    return next((start for start in reversed(starts) if start in names), None)
