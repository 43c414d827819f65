"""Reads a heat's `record.json`, and tells a damaged one from a newer version's."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator

from pydantic import ValidationError

from tournament_worker.base.parsing.newer import (
    from_newer_version,
    is_garbled,
    refuse_newer_format,
    refuse_unknown_content,
)
from tournament_worker.outputs.checksums import checksum
from tournament_worker.race.record import FORMAT_VERSION, RULES_VERSION, HeatRecord

_LONGEST_WORD, _PLACES = 200, 8


def parse_record(content: bytes, where: str, sha256: str | None = None) -> HeatRecord | None:
    """None if damage keeps it from being read. `sha256` is the checksum that is listed for it."""
    try:
        record = HeatRecord.model_validate_json(content)
    except ValidationError as error:
        is_intact = checksum(content) == sha256
        if is_intact or not sha256 or sha256 not in map(checksum, _mended(content, error)):
            _refuse_if_newer(error, content, where, is_intact)
        return None
    refuse_newer_format({"format_version": record.format_version}, FORMAT_VERSION, where)
    refuse_newer_rules(record.fingerprint.rules, where)
    counts = {len(record.cars), *(len(trial.cars) for trial in record.trials)}
    return record if counts == {len(record.order.entrants)} else None


def refuse_newer_rules(version: int, where: str) -> None:
    if version > RULES_VERSION:
        sign = f"follows version {version} of the rules, and this package has {RULES_VERSION}"
        raise from_newer_version(where, sign)


def _refuse_if_newer(error: ValidationError, content: bytes, where: str, is_intact: bool) -> None:
    with contextlib.suppress(ValueError, RecursionError):
        data = json.loads(content)
        refuse_newer_format(data, FORMAT_VERSION, where)
        if is_intact or not is_garbled(error, data, HeatRecord):
            refuse_unknown_content(error, where)


def _mended(content: bytes, error: ValidationError) -> Iterator[bytes]:
    """The record with one other character in the first word that was refused."""
    words = (each["input"] for each in error.errors() if isinstance(each["input"], str))
    if not 0 < len(word := next(words, "")) <= _LONGEST_WORD:
        return
    for found in itertools.islice(re.finditer(re.escape(f'"{word}"'.encode()), content), _PLACES):
        for at, character in itertools.product(range(*found.span()), range(128)):
            yield content[:at] + bytes([character]) + content[at + 1 :]
