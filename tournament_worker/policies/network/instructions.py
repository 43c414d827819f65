"""What says how a network is wired to the car: the metadata beside it, or the entrant's options."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import JsonValue

from tournament_worker.base.parsing.validation import parse_json, validate
from tournament_worker.policies.agent_settings import (
    AGENT_SETTINGS_FILE,
    PACKAGE_NOTE,
    USUAL_AGENT,
    as_in_the_package,
    read_agent_settings,
)
from tournament_worker.policies.metadata import METADATA_FILE, Metadata, OptionsAlone
from tournament_worker.policies.network.description import Description
from tournament_worker.policies.sources.files import TEXT_LIMIT_BYTES, ModelFiles
from tournament_worker.track.world.edition import Edition

_NOT_THE_PACKAGES = (".pb", ".pkl", ".pt")
"""Weights in these forms come from other trainers, whatever lies beside them."""


class Instructions(NamedTuple):
    metadata: Metadata | None
    options: Mapping[str, JsonValue]
    car: str | None = None
    edition: Edition | None = None
    """These two are for a file that holds options. Metadata has its own."""


def instructions_for(
    files: ModelFiles, file: str, options: Mapping[str, JsonValue]
) -> Instructions:
    names = [] if states_wiring(options) else [METADATA_FILE]
    if names and not file.lower().endswith(_NOT_THE_PACKAGES):
        names.append(AGENT_SETTINGS_FILE)
    found = next(filter(None, (files.beside(file, name) for name in names)), None)
    if found is None:
        return Instructions(None, options)
    source = files.label(found)
    keys = parse_json(files.read(found, TEXT_LIMIT_BYTES), source)
    if found.lower().endswith(AGENT_SETTINGS_FILE):
        return Instructions(read_agent_settings(keys, source), options)
    if isinstance(keys, dict) and {"options"} == {"options", "action_space"}.intersection(
        key.strip().lower() for key in keys
    ):
        own = validate(OptionsAlone, keys, source)
        return Instructions(None, {**own.options, **options}, own.car, own.world_edition)
    return Instructions(validate(Metadata, keys, source), options)


def with_its_trainers_defaults(
    metadata: Metadata | None, description: Description
) -> Metadata | None:
    """What a missing key means depends on where the network turned out to have been trained."""
    if PACKAGE_NOTE in description.notes:
        return as_in_the_package(metadata) if metadata else USUAL_AGENT
    if metadata and description.from_deepracer:
        return metadata.with_deepracers_default()
    return metadata


def states_wiring(options: Mapping[str, JsonValue]) -> bool:
    return bool(options.keys() & {"sensors", "action_space"})
