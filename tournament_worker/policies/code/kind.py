"""Finds the entrants in a Python file, by running it once in a child process."""

import hashlib
import json
from contextlib import closing
from typing import Any

from tournament_worker.base.cache import put_asset
from tournament_worker.base.errors import InputError
from tournament_worker.policies.code.bundle import bundle
from tournament_worker.policies.code.child import Child
from tournament_worker.policies.code.launch import LAUNCH_FILE, NATIVE_FACTORY, Launch
from tournament_worker.policies.code.policy import CodePolicy
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kind import PolicyKind, Submission
from tournament_worker.policies.permission import require_permission
from tournament_worker.spec.entrant import EntrantSpec

_USUAL_SENSORS = ("camera", "stereo", "lidar", "topdown", "state")
"""Outputs store an entrant's sensors in this order, and a resumed run compares them."""


def _resolve(submission: Submission) -> list[Entrant]:
    """One entrant for `make_policy`, or else one for each `my_policy*` factory.

    A factory that fails gives an unloadable entrant, so that it does not take the others with it.
    """
    entry, files = submission.spec, submission.open()
    require_permission(submission.allow_code, entry.model)
    file = str(files.named)
    contents = bundle(files, file, (v for v in entry.options.values() if isinstance(v, str)))
    code = put_asset(contents)
    factories = [
        name for name in functions_in(code, file, entry.model) if name != "reward_function"
    ]
    if not factories:
        raise InputError(
            f"{entry.model} defines no make_policy and no my_policy function. Add one."
        )
    if NATIVE_FACTORY in factories:
        factories = [NATIVE_FACTORY]
    entrants = []
    for factory in factories:
        launch = Launch(file, factory)
        entrant = Entrant(
            name=_name(submission, factory, alone=len(factories) == 1),
            kind="python",
            model=entry.model,
            checkpoint=None if factory == NATIVE_FACTORY else factory,
            # With several files, the hash of them all: a resumed run must notice any change.
            sha256=hashlib.sha256(contents[file]).hexdigest() if len(contents) == 1 else code,
            asset=put_asset({**contents, LAUNCH_FILE: json.dumps(launch._asdict()).encode()}),
            options=entry.options,
        )
        found: dict[str, Any]
        try:
            found = {"sensors": _sensors(code, launch, entry)}
        except InputError as error:
            found = {"unloadable": str(error)}
        entrants.append(entrant.model_copy(update=found))
    return entrants


def functions_in(asset: str, file: str, source: str) -> list[str]:
    """Those of the file's functions that have a name we know."""
    with closing(Child(asset)) as child:
        return _names(child, child.call("load", file, 0), source)


def _sensors(asset: str, launch: Launch, entry: EntrantSpec) -> tuple[str, ...]:
    arguments = launch.arguments(entry.options, step_s=0)
    with closing(Child(asset)) as child:
        child.call("load", launch.file, 0)
        asked = _names(child, child.call("make", *arguments), entry.model)
    return tuple(name for name in dict.fromkeys([*_USUAL_SENSORS, *asked]) if name in asked)


def _names(child: Child, answer: Any, source: str) -> list[str]:
    if child.fault or not isinstance(answer, list):
        reason = child.fault.reason if child.fault else "gave a garbled answer"
        raise InputError(f"{source} failed while loading: {reason.rstrip('.')}. Mend it.")
    return [str(name) for name in answer]


def _name(submission: Submission, factory: str, alone: bool) -> str:
    if submission.spec.name:
        return submission.name if alone else f"{submission.name} {factory}"
    return submission.name if factory == NATIVE_FACTORY else factory


KIND = PolicyKind(["python"], _resolve, CodePolicy, suffixes=(".py",))
