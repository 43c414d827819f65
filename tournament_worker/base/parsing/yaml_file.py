"""Reads a YAML file that a person wrote as one model."""

from pydantic import ValidationError

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.complaints import explain
from tournament_worker.base.parsing.spelling import Place, Speller, fields_of
from tournament_worker.base.parsing.text import decode
from tournament_worker.base.parsing.validation import Model
from tournament_worker.base.parsing.yaml_text import parse_yaml


def read_yaml_file(model: type[Model], content: bytes, source: str) -> Model:
    """Keys may be in any letter case. An error names the line and the key."""
    tree, fields = parse_yaml(decode(content, source), source), fields_of(model)
    if not isinstance(tree, dict):
        raise InputError(f"{source} is not a mapping of keys. The keys here: {', '.join(fields)}.")
    speller = Speller(source, fields)
    try:
        return model.model_validate(speller.section(tree, fields, Place()))
    except ValidationError as error:
        raise InputError(explain(error, source, speller.places)) from error
