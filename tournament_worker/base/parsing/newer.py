"""Tells what a newer version has stored from what is damaged. The first must be left alone."""

import contextlib
from collections.abc import Iterator

from pydantic import ValidationError

from tournament_worker.base.errors import InputError

_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")
_UNKNOWN_WORD = ("literal_error", "enum", "value_error")


class NewerVersionError(InputError):
    """A stored file holds something that this version does not know."""


def from_newer_version(where: str, sign: str) -> NewerVersionError:
    return NewerVersionError(
        f"{where} {sign}, so a newer version wrote it. Upgrade tournament_worker to use it."
    )


def refuse_newer_format(data: object, known: int, where: str) -> None:
    """This comes before any other check, since another format may have any keys."""
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int | float) and version > known:
        raise from_newer_version(
            where, f"has format {version}, and this version reads up to {known}"
        )


def refuse_unknown_content(error: ValidationError, where: str) -> None:
    """Refuse an unknown key or word. If a required key is gone, it is garbled or cut short."""
    problems = error.errors()
    if any(each["type"] == "missing" for each in problems):
        return
    for each in problems:
        place = ".".join(map(str, each["loc"]))[:200]
        if each["type"] in _UNKNOWN_KEY:
            raise from_newer_version(where, f"has the unknown key {place!r}") from error
        if each["type"] in _UNKNOWN_WORD and isinstance(word := each["input"], str):
            sign = f"has the unknown value {word[:60]!r} at {place!r}"
            raise from_newer_version(where, sign) from error


@contextlib.contextmanager
def only_newer_versions() -> Iterator[None]:
    """Let a `NewerVersionError` through, and pass over files that are missing or damaged."""
    try:
        yield
    except NewerVersionError:
        raise
    except InputError:
        pass
