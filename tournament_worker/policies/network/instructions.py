"""What says how a network is wired to the car: the metadata beside it, or the entrant's options."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import JsonValue

from tournament_worker.base.parsing.validation import parse_json, validate
from tournament_worker.policies.metadata import METADATA_FILE, Metadata, OptionsAlone
from tournament_worker.policies.sources.files import TEXT_LIMIT_BYTES, ModelFiles
from tournament_worker.track.world.edition import Edition


class Instructions(NamedTuple):
    metadata: Metadata | None
    options: Mapping[str, JsonValue]
    car: str | None = None
    edition: Edition | None = None
    """These two are for a file that holds options. Metadata has its own."""


def instructions_for(
    files: ModelFiles, file: str, options: Mapping[str, JsonValue], *other_names: str
) -> Instructions:
    """`other_names` are those that the metadata may have for this kind of network."""
    names = () if states_wiring(options) else (METADATA_FILE, *other_names)
    found = next(filter(None, (files.beside(file, name) for name in names)), None)
    if found is None:
        return Instructions(None, options)
    source = files.label(found)
    keys = parse_json(files.read(found, TEXT_LIMIT_BYTES), source)
    if isinstance(keys, dict) and {"options"} == {"options", "action_space"}.intersection(
        key.strip().lower() for key in keys
    ):
        own = validate(OptionsAlone, keys, source)
        return Instructions(None, {**own.options, **options}, own.car, own.world_edition)
    return Instructions(validate(Metadata, keys, source), options)


def states_wiring(options: Mapping[str, JsonValue]) -> bool:
    return bool(options.keys() & {"sensors", "action_space"})
