"""The `deepracer` package's agent settings: DeepRacer's metadata, read as that package reads it."""

from typing import Any

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.suggestions import near_miss
from tournament_worker.policies.metadata import Metadata

AGENT_SETTINGS_FILE = "agent_params.json"
MONO = "FRONT_FACING_CAMERA"
SENSORS = (MONO, "STEREO_CAMERAS", "LIDAR")
"""Those for which the client has a space."""
PACKAGE_NOTE = "its observations are those of the deepracer package"

_USUAL: dict[str, Any] = {
    "action_space": [{"steering_angle": angle, "speed": 0.6} for angle in range(30, -31, -15)],
    "sensor": ["STEREO_CAMERAS", "LIDAR"],
    "version": 6,
}
"""What the client assumes for a key that its agent settings lack."""
_LIDAR_REACH_M = 2.0
"""The container's lidar reaches this far, and DeepRacer's clipping to 1 m is not applied."""
_FOR_DEEPRACERS_TRAINER = ("neural_network", "training_algorithm")
"""The client brings its own trainer, whose actions are taken as they come."""


def read_agent_settings(written: object, source: str) -> Metadata:
    """The parsed JSON, with all that the package implies made explicit."""
    if not isinstance(written, dict):
        raise InputError(f"{source} holds no keys. For the package's defaults, write {{}}.")
    keys = {key.strip().lower(): value for key, value in written.items() if value is not None}
    for key in sorted(keys.keys() - Metadata.model_fields.keys()):
        if refusal := near_miss(key, _USUAL.keys() - keys.keys()):
            raise InputError(f"{source}: {refusal}")
    own = {key: value for key, value in keys.items() if key not in _FOR_DEEPRACERS_TRAINER}
    return as_in_the_package(validate(Metadata, _USUAL | own, source))


def as_in_the_package(metadata: Metadata) -> Metadata:
    stated = metadata.model_dump(exclude_unset=True, exclude={*_FOR_DEEPRACERS_TRAINER})
    keys = _USUAL | stated
    if MONO in keys["sensor"]:
        keys.setdefault("colour", "rgb")
    if "LIDAR" in keys["sensor"]:
        keys.setdefault("lidar_reach_m", _LIDAR_REACH_M)
    return Metadata.model_validate(keys)


USUAL_AGENT = as_in_the_package(Metadata.model_validate(_USUAL))
