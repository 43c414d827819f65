"""Writes and reads `season.json`."""

import contextlib
import json
from dataclasses import asdict

from pydantic import TypeAdapter, ValidationError
from pydantic.config import ExtraValues

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.newer import (
    refuse_newer_format,
    refuse_unless_garbled,
)
from tournament_worker.season.types import Season
from tournament_worker.storage.protocol import Store

SEASON = "season.json"
FORMAT_VERSION = 1


def season_json(season: Season) -> bytes:
    return f"{json.dumps(asdict(season), indent=2)}\n".encode()


def read_season(store: Store) -> Season:
    """It ignores unknown keys, since a later version may add some within the same format."""
    where = f"{store.location.rstrip('/')}/{SEASON}"
    content = store.read(SEASON)
    if content is None:
        raise InputError(f"{where} does not exist. Name the output of a league.")
    try:
        return _parse(content, where, "ignore")
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{where} is damaged. Run the league's latest round again, which writes it anew."
        ) from error


def refuse_newer_season(store: Store) -> None:
    """For whoever would write the file anew, and so drop the keys that it does not know."""
    with contextlib.suppress(ValueError, RecursionError):
        _parse(store.read(SEASON) or b"", f"{store.location.rstrip('/')}/{SEASON}", "forbid")


def _parse(content: bytes, where: str, extra: ExtraValues) -> Season:
    data = json.loads(content)
    refuse_newer_format(data, FORMAT_VERSION, where)
    try:
        return TypeAdapter(Season).validate_python(data, extra=extra)
    except ValidationError as error:
        refuse_unless_garbled(error, data, Season, where)
        raise
