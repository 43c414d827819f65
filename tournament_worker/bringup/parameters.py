"""The nodes' ROS parameter file. It is read once, so that a mistake in it gives one message."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.text import decode
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.parsing.yaml_text import load_yaml
from tournament_worker.base.section import Section
from tournament_worker.base.suggestions import did_you_mean
from tournament_worker.storage.locations import read_file

_log = logging.getLogger(__name__)

_VARIABLE = "TOURNAMENT_PARAMS_FILE"
_KEY = "ros__parameters"
_LIMIT_BYTES = 2**20


class SimulatorParameters(Section):
    time_scale: float = Field(0.0, ge=0)
    startup_timeout_s: float = Field(60.0, gt=0)


class OrchestratorParameters(Section):
    silence_s: float = Field(120.0, gt=0)


_MODELS: dict[str, type[Section]] = {
    "simulator": SimulatorParameters,
    "orchestrator": OrchestratorParameters,
}


def read_parameters(file: str | None = None) -> dict[str, dict[str, Any]]:
    """By node: from this file, or the environment's, or else the package's `config/nodes.yaml`."""
    file = file or os.environ.get(_VARIABLE) or _shipped_file()
    if file is None:
        return {node: {} for node in _MODELS}
    tree = load_yaml(decode(read_file(file, _LIMIT_BYTES), file), file)
    # A node's own section wins over a wildcard's, wherever it stands.
    sections = sorted(_sections(tree or {}, "", file), key=lambda section: section[0] != "*")
    parameters: dict[str, dict[str, Any]] = {node: {} for node in _MODELS}
    for owner, values in sections:
        nodes = [node for node in _MODELS if owner in (node, "*")]
        known = {key: node for node in nodes for key in _MODELS[node].model_fields}
        for key, value in values.items():
            if key in known:
                parameters[known[key]][key] = value
            elif nodes and key != "use_sim_time":  # ROS ignores these, but it may be a typo.
                _log.warning(
                    "%s: the parameter %s is ignored.%s", file, key, did_you_mean(key, known)
                )
    return {
        node: validate(model, parameters[node], f"{file}: {node}").model_dump(exclude_unset=True)
        for node, model in _MODELS.items()
    }


def _sections(tree: object, name: str, file: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node's name without its namespace, `*` for any node, and its parameters."""
    if not isinstance(tree, dict):
        raise InputError(
            f"{file}: {name or 'the content'} is not under a node's `{_KEY}:`. "
            "See config/nodes.yaml for the form."
        )
    for key, value in tree.items():
        if key == _KEY and name and isinstance(value or {}, dict):
            yield name.rpartition("/")[2].replace("**", "*"), value or {}
        else:
            yield from _sections(value, key, file)


def _shipped_file() -> str | None:
    package = Path(__file__).resolve().parents[1]
    checkout = [package.parent] if (package.parent / "package.xml").is_file() else []
    installed = [prefix / "share" / package.name for prefix in package.parents]
    files = (folder / "config" / "nodes.yaml" for folder in checkout + installed)
    return next((str(file) for file in files if file.is_file()), None)
