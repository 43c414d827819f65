"""`--options`: what a tournament file would say of a network that has no metadata."""

import argparse
from typing import Any

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.parsing.yaml_text import parse_yaml, typed
from tournament_worker.spec.entrant import EntrantSpec


def add_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--options",
        metavar="YAML",
        help="the model's options, as in a tournament file: '{sensors: [camera], ...}'",
    )


def parse_options(text: str) -> dict[str, Any]:
    stated = typed(parse_yaml(text, "--options"))
    if not isinstance(stated, dict):
        raise InputError("--options holds no keys. Write it as '{sensors: [camera], ...}'.")
    return stated


def entry_of(model: str, checkpoint: str, options: str | None) -> EntrantSpec:
    if not model:
        raise InputError("MODEL is empty. Name a folder, an archive or a file.")
    stated = parse_options(options) if options else {}
    return validate(
        EntrantSpec, {"model": model, "checkpoint": checkpoint, "options": stated}, "--options"
    )
