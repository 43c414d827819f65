"""Reads an output's `results.json`. It writes nothing, and loads none of the racing code."""

import contextlib
import json
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError
from pydantic.config import ExtraValues

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.newer import (
    refuse_newer_format,
    refuse_unless_garbled,
)
from tournament_worker.outputs import layout
from tournament_worker.outputs.result_types import Results
from tournament_worker.storage.protocol import Store

FORMAT_VERSION = 1
_UNREADABLE = (ValueError, RecursionError)

parse_results = TypeAdapter(Results).validate_python
"""It ignores unknown keys, since a later version may add some within the same format."""


def read_results(store: Store) -> Results:
    where = f"{store.location.rstrip('/')}/{layout.RESULTS}"
    content = store.read(layout.RESULTS)
    if content is None:
        raise InputError(f"{where} does not exist. Name the output of a run.")
    try:
        results = _parse(content, where)
    except _UNREADABLE as error:
        raise InputError(
            f"{where} is damaged ({_fault(error)}). `tournament report` makes it again."
        ) from error
    return _with_confidences(results, store)


def refuse_newer_results(store: Store) -> None:
    """For whoever would write the file anew, and so drop the keys that it does not know."""
    with contextlib.suppress(*_UNREADABLE):
        where = f"{store.location.rstrip('/')}/{layout.RESULTS}"
        _parse(store.read(layout.RESULTS) or b"", where, "forbid")


def _parse(content: bytes, where: str, extra: ExtraValues = "ignore") -> Results:
    data = json.loads(content)
    refuse_newer_format(data, FORMAT_VERSION, where)
    if not isinstance(data, dict) or "format_version" not in data:
        raise ValueError("it has no format_version")
    try:
        return parse_results(data, extra=extra)
    except ValidationError as error:
        refuse_unless_garbled(error, data, Results, where)
        raise


def _fault(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return str(error)


def _with_confidences(results: Results, store: Store) -> Results:
    """Add each stage's confidence level, which only the stored tournament file has."""
    if any(stage.verdicts for stage in results.stages):
        from tournament_worker.outputs.stored import StoredOutput  # It is slow to load.

        with contextlib.suppress(InputError):  # The results are worth reading without that file.
            rules = enumerate(StoredOutput(store).plan().tournament.stages)
            levels = {index: rule.until.confidence for index, rule in rules if rule.until}
            stages = (replace(s, confidence=levels.get(i)) for i, s in enumerate(results.stages))
            return replace(results, stages=tuple(stages))
    return results
