"""Reads a heat's `record.json`, and tells a damaged one from a newer version's."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator

from pydantic import ValidationError

from tournament_worker.base.parsing.newer import (
    NewerVersionError,
    from_newer_version,
    is_garbled,
    refuse_newer_format,
    refuse_unknown_content,
)
from tournament_worker.outputs.checksums import checksum
from tournament_worker.race.record import FORMAT_VERSION, RULES_VERSION, HeatRecord

_VERSIONS = rb'"(?:format_version|rules)":(\d{1,3})'
_LONGEST_WORD, _PLACES = 200, 8


def parse_record(content: bytes, where: str, sha256: str | None = None) -> HeatRecord | None:
    """None if damage keeps it from being read. `sha256` is the checksum that is listed for it."""
    words: list[str] = []
    try:
        try:
            record = HeatRecord.model_validate_json(content)
        except ValidationError as error:
            words = [each["input"] for each in error.errors() if isinstance(each["input"], str)]
            _refuse_if_newer(error, content, where, is_intact=checksum(content) == sha256)
            return None
        refuse_newer_format({"format_version": record.format_version}, FORMAT_VERSION, where)
        refuse_newer_rules(record.fingerprint.rules, where)
    except NewerVersionError:
        if sha256 and sha256 in map(checksum, _mended(content, words[:1])):
            return None
        raise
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


def _mended(content: bytes, words: list[str]) -> Iterator[bytes]:
    """The record with one other character in a version or in one of these words.

    A digit differs by one bit only, since a real version is also a digit away from the last.
    """
    quoted = (b'"(%s)"' % re.escape(word.encode()) for word in words if len(word) <= _LONGEST_WORD)
    for found in itertools.islice(re.finditer(b"|".join([_VERSIONS, *quoted]), content), _PLACES):
        for at in range(*found.span(found.lastindex or 0)):
            is_digit = content[at : at + 1].isdigit()
            for mask in [1 << bit for bit in range(7)] if is_digit else range(1, 128):
                yield content[:at] + bytes([content[at] ^ mask]) + content[at + 1 :]
