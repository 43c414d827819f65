"""Checks JSON files, options and other plain data against a model."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.normaliser import KeyPath, Place
from tournament_worker.base.parsing.stand_ins import refuse_stand_in
from tournament_worker.base.parsing.validation_errors import describe_errors
from tournament_worker.base.suggestions import fold

Model = TypeVar("Model", bound=BaseModel)


def parse_json(content: bytes, source: str) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        seen: dict[str, Any] = {}
        for key, value in pairs:
            if key.lower() in seen and seen[key.lower()] != value:
                raise InputError(f"{source}: duplicate key {key!r:.60}. Remove one.")
            seen[key.lower()] = value
        return dict(pairs)

    refuse_stand_in(content, source)
    try:
        return json.loads(content, object_pairs_hook=mapping)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON ({error}). Mend or replace it.") from error


def validate(model: type[Model], data: object, source: str) -> Model:
    """Check `data`. An error is one line about the first mistake, fit to be a forfeit's reason."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        lines = describe_errors(error, source, partial(_locate, data), model.model_fields)
        raise InputError(lines[0]) from error


def _locate(data: Any, path: KeyPath) -> tuple[Place, KeyPath]:
    """Follow the path through the data. Some steps are not in it, such as a union's member."""
    place = Place()
    rest: KeyPath = ()
    for step in path:
        keys = {fold(str(key)): key for key in data} if isinstance(data, Mapping) else {}
        key = step if keys and step in data else keys.get(fold(str(step)))
        if key is not None:
            data, place, rest = data[key], place.key(str(step), str(key)), ()
        elif isinstance(data, list | tuple) and isinstance(step, int) and step < len(data):
            data, place, rest = data[step], place.item(step, data[step]), ()
        else:
            rest += (step,)
    return place, rest
