"""Reads a YAML file that a person wrote as one model."""

from typing import Any

from pydantic import ValidationError

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.normaliser import Normaliser, Place, fields_of
from tournament_worker.base.parsing.text import decode
from tournament_worker.base.parsing.validation import Model
from tournament_worker.base.parsing.validation_errors import describe_errors
from tournament_worker.base.parsing.yaml_text import parse_yaml

_MOST_ERRORS = 10


def parse_mapping(content: bytes, source: str) -> dict[str, Any]:
    tree = parse_yaml(decode(content, source), source)
    if not isinstance(tree, dict):
        raise InputError(f"{source} holds no keys. Write each on a line, as `key: value`.")
    return tree


def validate_tree(
    model: type[Model], tree: dict[str, object], normaliser: Normaliser
) -> tuple[Model, dict[str, Any]]:
    """The model, and the keys that gave it in their proper spelling."""
    keys = normaliser.section(tree, normaliser.top, Place())
    try:
        return model.model_validate(keys), keys
    except ValidationError as error:
        lines = describe_errors(error, normaliser.source, normaliser.locate)
        if len(lines) > _MOST_ERRORS:
            lines[_MOST_ERRORS:] = [f"... and {len(lines) - _MOST_ERRORS} more."]
        raise InputError("\n".join(lines)) from error
