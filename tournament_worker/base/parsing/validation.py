"""Checks the JSON files and the options that come with a model."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from tournament_worker.base.errors import InputError
from tournament_worker.base.suggestions import did_you_mean

Model = TypeVar("Model", bound=BaseModel)


def parse_json(content: bytes, source: str) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        seen: dict[str, Any] = {}
        for key, value in pairs:
            if key.lower() in seen and seen[key.lower()] != value:
                raise InputError(f"{source}: duplicate key {key!r:.60}. Remove one.")
            seen[key.lower()] = value
        return dict(pairs)

    try:
        return json.loads(content, object_pairs_hook=mapping)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON ({error}). Mend or replace it.") from error


def validate(model: type[Model], data: object, source: str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        # Pydantic also puts the name of a union's member in the path: leave those out.
        path = [str(part) for part in first["loc"] if not str(part).startswith("(")]
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            known = model.model_fields if len(path) == 1 else ()
            cause = f"unknown key.{did_you_mean(path[-1], known)}"
        elif first["type"] == "model_type":
            cause = "it should be a mapping of keys to values"
        elif first["type"] != "value_error" and isinstance(first["input"], str | int | float):
            cause += f", not {first['input']!r:.60}"
        where = f"{source}: {'.'.join(path)}" if path else source
        raise InputError(
            f"{where}: {cause.rstrip('.')}{'' if cause[-1] == '?' else '.'}"
        ) from error
