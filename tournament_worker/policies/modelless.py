"""Entrants that bring no file: `builtin:NAME`, and `ros:` for a node of the user's own."""

import shlex

from pydantic import Field, field_validator

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.section import Section
from tournament_worker.base.suggestions import did_you_mean
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.permission import require_permission
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.vehicles.car import MAX_SPEED_MPS, MIN_SPEED_MPS
from tournament_worker.vehicles.sensors import Sensor

_BUILTIN_SENSORS: dict[str, tuple[Sensor, ...]] = {
    "centerline": ("state",),
    "random": (),
    "straight": (),
}


class _BuiltinOptions(Section):
    speed: float = Field(1.0, ge=MIN_SPEED_MPS, le=MAX_SPEED_MPS)


class _RosOptions(Section):
    sensors: tuple[Sensor, ...] = ("camera",)
    command: list[str] | None = Field(None, min_length=1)

    @field_validator("sensors", mode="before")
    @classmethod
    def _one_sensor_is_a_list(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("command", mode="before")
    @classmethod
    def _words(cls, value: object) -> object:
        if isinstance(value, list):
            return [str(word) for word in value]
        return shlex.split(value) if isinstance(value, str) else value


def resolve_builtin(entry: EntrantSpec) -> Entrant:
    which = entry.model.partition(":")[2].strip().lower()
    if which not in _BUILTIN_SENSORS:
        raise InputError(
            f"model: there is no {entry.model}.{did_you_mean(which, _BUILTIN_SENSORS)}"
        )
    return Entrant(
        name=entry.name or which,
        kind=which,
        model=f"builtin:{which}",
        options=validate(_BuiltinOptions, entry.options, "options").model_dump(),
        sensors=_BUILTIN_SENSORS[which],
    )


def resolve_ros(entry: EntrantSpec, allow_code: bool) -> Entrant:
    if entry.model.partition(":")[2].strip():
        raise InputError(
            f"model: write `ros:` alone, not {entry.model}. A command goes in options."
        )
    options = validate(_RosOptions, entry.options, "options")
    if options.command:
        require_permission(allow_code, "options.command")
    return Entrant(
        name=entry.name or "ros",
        kind="ros",
        model="ros:",
        options=options.model_dump(mode="json", exclude_none=True),
        sensors=tuple(dict.fromkeys(options.sensors)),
    )
