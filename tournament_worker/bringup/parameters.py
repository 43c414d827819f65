"""Finds the nodes' ROS parameter file, and checks it first so that a mistake gives one message."""

import logging
import os
import re
from pathlib import Path
from typing import Any

from pydantic import Field

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.section import Section
from tournament_worker.base.suggestions import key_hint
from tournament_worker.nodes.domain import discovery_settings

_log = logging.getLogger(__name__)

_OF_EVERY_NODE = ("use_sim_time", "start_type_description_service")


class SimulatorParameters(Section):
    time_scale: float = Field(0.0, ge=0, strict=True)
    startup_timeout_s: float = Field(60.0, gt=0, strict=True)


class OrchestratorParameters(Section):
    silence_s: float = Field(120.0, gt=0, strict=True)


_MODELS: dict[str, type[Section]] = {
    "simulator": SimulatorParameters,
    "orchestrator": OrchestratorParameters,
}


def parameter_file_flags(file: str | None, namespace: str) -> list[str]:
    """ROS flags that name `file`, or else `$TOURNAMENT_PARAMS_FILE` or `config/nodes.yaml`."""
    file = file or os.environ.get("TOURNAMENT_PARAMS_FILE") or _shipped_file()
    if file is None:
        return []
    if not Path(file).is_file():
        raise InputError(f"{file} does not exist, or is not a file. Check the path.")
    given = read_with_rcl(file, namespace)
    for node, model in _MODELS.items():
        values = {key: value for key, value in given[node].items() if key in model.model_fields}
        validate(model, values, f"{file}: {node}")
    known = [key for model in _MODELS.values() for key in model.model_fields]
    for key in sorted(set().union(*given.values()) - {*known, *_OF_EVERY_NODE}):
        _log.warning("%s: the parameter %s is ignored.%s", file, key, key_hint(key, known))
    return ["--params-file", str(Path(file).absolute())]


def read_with_rcl(file: str, namespace: str) -> dict[str, dict[str, Any]]:
    """Each node's parameters. Only a node can ask rcl, so this makes hidden ones for a moment."""
    import rclpy
    from rclpy.logging import LoggingSeverity, set_logger_level

    set_logger_level("rcl", LoggingSeverity.FATAL)  # It would print what it also raises.
    context = rclpy.Context()
    options = {"context": context, "automatically_declare_parameters_from_overrides": True}
    try:
        with discovery_settings({"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}):
            context.init(["--ros-args", "--params-file", file], initialize_logging=False)
            nodes = [rclpy.create_node(name, namespace=namespace, **options) for name in _MODELS]
        found = {node.get_name(): node.get_parameters_by_prefix("") for node in nodes}
        for node in nodes:
            node.destroy_node()
    except RuntimeError as error:
        if cause := re.search(r"params file.*Error: (.*?)\s*, at /", str(error), re.DOTALL):
            raise InputError(f"{file}: {cause[1]}. See config/nodes.yaml for the form.") from error
        raise InputError(f"ROS 2 cannot start: {error}") from error
    finally:
        context.try_shutdown()
    return {node: {key: one.value for key, one in found[node].items()} for node in found}


def _shipped_file() -> str | None:
    package = Path(__file__).resolve().parents[1]
    checkout = [package.parent] if (package.parent / "package.xml").is_file() else []
    installed = [prefix / "share" / package.name for prefix in package.parents]
    files = (folder / "config" / "nodes.yaml" for folder in checkout + installed)
    return next((str(file) for file in files if file.is_file()), None)
