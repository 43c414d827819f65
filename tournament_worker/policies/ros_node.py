"""`model: "ros:"`, an entrant that is a ROS node of the user's own."""

import shlex
from typing import NoReturn

from pydantic import Field, field_validator

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.section import Section, Several
from tournament_worker.policies.code.command_files import command_asset, program_of
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kind import PolicyKind, Submission
from tournament_worker.policies.permission import require_permission
from tournament_worker.policies.scan_options import refuse_scan_options
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.vehicles.sensors import RAYS
from tournament_worker.vehicles.vehicle import Vehicle

LARGEST_DOMAIN = 232


class _RosOptions(Section):
    sensors: Several[str] = ("camera",)
    command: list[str] | None = Field(None, min_length=1)
    domain: int | None = Field(None, ge=0, le=LARGEST_DOMAIN)

    @field_validator("command", mode="before")
    @classmethod
    def _words(cls, value: object) -> object:
        if isinstance(value, list):
            return [str(word) for word in value]
        return shlex.split(value) if isinstance(value, str) else value


def _resolve(submission: Submission) -> list[Entrant]:
    entry = submission.spec
    if entry.model.partition(":")[2].strip():
        raise InputError(
            f"model: write `ros:` alone, not {entry.model}. A command goes in options."
        )
    refuse_scan_options(entry.options, "A ROS node")
    options = validate(_RosOptions, entry.options, "options")
    if "sensors" not in options.model_fields_set and "camera" not in submission.readable:
        usual = [name for name in submission.readable if name != RAYS] or submission.readable
        options = options.model_copy(update={"sensors": (*usual, "camera")[:1]})
    asset = None
    if options.command:
        require_permission(submission.allow_code, "options.command")
        asset = command_asset(options.command, submission.base, submission.league)
    entrant = Entrant(
        name=entry.name or "ros",
        kind="ros",
        model="ros:",
        sha256=asset,
        asset=asset,
        options=options.model_dump(mode="json", exclude_none=True),
        sensors=tuple(dict.fromkeys(options.sensors)),
    )
    return [entrant]


def _own_path(entry: EntrantSpec, base: str) -> str | None:
    return program_of(validate(_RosOptions, entry.options, "options").command or (), base)


def _load(entrant: Entrant, vehicle: Vehicle) -> NoReturn:
    raise InputError(f"{entrant.name} is a ROS node, which needs --engine ros.")


KIND = PolicyKind(
    ["ros"], _resolve, _load, prefix="ros:", own_path=_own_path, passes_options_on=True
)
