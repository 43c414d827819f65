"""Reads a tournament file, or a DeepRacer job's settings in its place."""

from typing import Any

from pydantic import ValidationError

from tournament_worker.errors import InputError
from tournament_worker.spec.complaints import explain
from tournament_worker.spec.entrant import Entry
from tournament_worker.spec.spelling import Place, Speller, fields_of
from tournament_worker.spec.stages import FORMATS_BY_KEY, Stage
from tournament_worker.spec.text import decode
from tournament_worker.spec.tournament import ScaledTrack, Tournament
from tournament_worker.spec.yaml_text import dump_yaml, load_yaml, parse_yaml
from tournament_worker.storage.locations import read_file

__all__ = ["dump_yaml", "load_yaml", "read_tournament"]

MAX_FILE_BYTES = 4 * 2**20

TOP_LEVEL: dict[str, Any] = {
    **fields_of(Tournament),
    **{key: kind for key, kind in fields_of(Stage).items() if key in FORMATS_BY_KEY},
    "track": tuple[str | ScaledTrack, ...],
    "entrants": tuple[str | Entry, ...],
}
"""The keys of a file, with the shorthand that `Tournament` expands."""


def read_tournament(location: str) -> Tournament:
    """Paths inside stay as written: they start at `parent(location)`."""
    text = decode(read_file(location, MAX_FILE_BYTES), location)
    return _validate(parse_yaml(text, location), location)


def _validate(tree: object, source: str) -> Tournament:
    if not isinstance(tree, dict):
        raise InputError(
            f"{source} is {'empty' if tree is None else 'not a tournament file'}. "
            "It needs at least the keys track and entrants."
        )
    speller = Speller(source, TOP_LEVEL)
    try:
        return Tournament.model_validate(speller.section(tree, TOP_LEVEL, Place()))
    except ValidationError as error:
        raise InputError(explain(error, source, speller.places)) from error
