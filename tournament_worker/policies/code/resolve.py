"""Finds the entrants in a Python file, by running it once in a child process."""

import hashlib
import json
from contextlib import closing
from typing import Any, get_args

from tournament_worker.base.cache import put_asset
from tournament_worker.base.errors import InputError
from tournament_worker.base.suggestions import did_you_mean
from tournament_worker.policies.code.bundle import bundle
from tournament_worker.policies.code.child import Child
from tournament_worker.policies.code.launch import LAUNCH_FILE, NATIVE_FACTORY, Launch
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.sources.files import ModelFiles
from tournament_worker.policies.sources.globs import default_name
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.vehicles.sensors import Sensor


def resolve_code(entry: EntrantSpec, files: ModelFiles, file: str) -> list[Entrant]:
    """One entrant for `make_policy`, or else one for each `my_policy*` factory.

    A factory that fails gives an unloadable entrant, so that it does not take the others with it.
    """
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
            name=_name(entry, factory, alone=len(factories) == 1),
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


def _sensors(asset: str, launch: Launch, entry: EntrantSpec) -> tuple[Sensor, ...]:
    arguments = launch.arguments(entry.options)
    with closing(Child(asset)) as child:
        child.call("load", launch.file, 0)
        asked = _names(child, child.call("make", *arguments), entry.model)
    known: tuple[Sensor, ...] = get_args(Sensor)
    for name in asked:
        if name not in known:
            raise InputError(
                f"{entry.model}: there is no sensor {name!r}.{did_you_mean(name, known)}"
            )
    return tuple(sensor for sensor in known if sensor in asked)


def _names(child: Child, answer: Any, source: str) -> list[str]:
    if child.fault or not isinstance(answer, list):
        reason = child.fault.reason if child.fault else "gave a garbled answer"
        raise InputError(f"{source} failed while loading: {reason.rstrip('.')}. Mend it.")
    return [str(name) for name in answer]


def _name(entry: EntrantSpec, factory: str, alone: bool) -> str:
    if entry.name:
        return entry.name if alone else f"{entry.name} {factory}"
    return default_name(entry.model) if factory == NATIVE_FACTORY else factory
