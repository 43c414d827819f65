"""Reads a YAML file that a person wrote as one model."""

from typing import Any

from pydantic import ValidationError

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.complaints import explain
from tournament_worker.base.parsing.spelling import Place, Speller, fields_of
from tournament_worker.base.parsing.text import decode
from tournament_worker.base.parsing.validation import Model
from tournament_worker.base.parsing.yaml_text import parse_yaml


def parse_mapping(content: bytes, source: str) -> dict[str, Any]:
    tree = parse_yaml(decode(content, source), source)
    if not isinstance(tree, dict):
        raise InputError(f"{source} holds no keys. Write each on a line, as `key: value`.")
    return tree


def read_tree(model: type[Model], tree: dict[str, Any], source: str) -> Model:
    """Keys may be in any letter case. An error names the line and the key."""
    fields = fields_of(model)
    speller = Speller(source, fields)
    try:
        return model.model_validate(speller.section(tree, fields, Place()))
    except ValidationError as error:
        raise InputError(explain(error, source, speller.places)) from error
