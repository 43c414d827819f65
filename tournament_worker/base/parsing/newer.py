"""Tells what a newer version has stored from what is damaged. The first must be left alone."""

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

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
    """Refuse an unknown key or word."""
    for each in error.errors():
        place = ".".join(map(str, each["loc"]))[:200]
        if each["type"] in _UNKNOWN_KEY:
            raise from_newer_version(where, f"has the unknown key {place!r}") from error
        if each["type"] in _UNKNOWN_WORD and isinstance(word := each["input"], str):
            sign = f"has the unknown value {word[:60]!r} at {place!r}"
            raise from_newer_version(where, sign) from error


def refuse_unless_garbled(error: ValidationError, data: object, model: type, where: str) -> None:
    """Refuse an unknown key or word, unless damage explains it."""
    if not is_garbled(error, data, model):
        refuse_unknown_content(error, where)


def is_garbled(error: ValidationError, data: object, model: type) -> bool:
    """Whether a required key is gone, or a known key or word has one wrong character."""
    for each in error.errors():
        written, known = "", set[str]()
        if each["type"] in _UNKNOWN_KEY:
            written, known = str(each["loc"][-1]), _absent_keys(each, data, model)
        elif each["type"] in _UNKNOWN_WORD and isinstance(each["input"], str):
            written = each["input"]
            known = set(re.findall("'(.*?)'", each.get("ctx", {}).get("expected", "")))
        if each["type"] == "missing" or any(_is_one_off(written, word) for word in known):
            return True
    return False


@contextlib.contextmanager
def only_newer_versions() -> Iterator[None]:
    """Let a `NewerVersionError` through, and pass over files that are missing or damaged."""
    try:
        yield
    except NewerVersionError:
        raise
    except InputError:
        pass


def _absent_keys(unknown: ErrorDetails, data: Any, model: type) -> set[str]:
    """The known keys that are missing beside an unknown one."""
    for step in unknown["loc"][:-1]:
        with contextlib.suppress(LookupError, TypeError):  # The step names a member of a union.
            data = data[step]
    others = set(data) - {unknown["loc"][-1]} if isinstance(data, dict) else set()
    return {key for keys in _sections(model) if others <= keys for key in keys - others}


@functools.cache
def _sections(model: type) -> list[set[str]]:
    """The keys of the model, and of each model within it."""
    schema = TypeAdapter(model).json_schema()
    return [set(each.get("properties", ())) for each in (schema, *schema.get("$defs", {}).values())]


def _is_one_off(written: str, known: str) -> bool:
    return len(written) == len(known) and sum(map(str.__ne__, written, known)) == 1
