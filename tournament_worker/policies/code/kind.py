"""Finds the entrants in a Python hand-in, by running it once in a child process."""

import hashlib
import json
import os
import posixpath
import re
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from tournament_worker.base.cache import asset_hash, put_asset
from tournament_worker.base.errors import InputError, NotAllowedError
from tournament_worker.base.parsing.stand_ins import stand_in
from tournament_worker.policies.code.child import Child
from tournament_worker.policies.code.factories import main_file, with_factories
from tournament_worker.policies.code.launch import LAUNCH_FILE, NATIVE_FACTORY, Launch
from tournament_worker.policies.code.own_files import OwnFiles
from tournament_worker.policies.code.policy import CodePolicy
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kind import PolicyKind, Submission
from tournament_worker.policies.permission import require_permission
from tournament_worker.policies.scan_options import refuse_scan_options
from tournament_worker.policies.sources.files import DATA_SUFFIXES, TEXT_LIMIT_BYTES
from tournament_worker.spec.entrant import EntrantSpec

_USUAL_SENSORS = ("camera", "stereo", "lidar", "topdown", "state")
"""Outputs store an entrant's sensors in this order, and a resumed run compares them."""


def _has_factory(submission: Submission) -> bool:
    files = submission.open()
    if not any(name.lower().endswith(".py") for name in files.names):
        return False
    return bool(with_factories(files, OwnFiles(files, submission.league).names()))


def _resolve(submission: Submission) -> list[Entrant]:
    """One entrant for `make_policy`, or else one for each `my_policy*` factory.

    A factory that fails gives an unloadable entrant, so that it does not take the others with it.
    """
    entry, files = submission.spec, submission.open()
    require_permission(submission.allow_code, entry.model)
    refuse_scan_options(entry.options, "A Python entrant")
    own = OwnFiles(files, submission.league)
    names = own.names()
    file = files.named or main_file(entry.model, with_factories(files, names))
    source, label = files.read(file, TEXT_LIMIT_BYTES), files.label(file)
    contents = own.read(names)
    contents.pop(LAUNCH_FILE, None)
    contents |= {f"{folder}/.keep": b"" for folder in own.empty_folders(contents)}
    code = put_asset(contents)
    try:
        factories = _factories(code, file, label)
    except NotAllowedError:
        raise
    except InputError as error:
        raise InputError(_explained(error, own.left_out, contents)) from error
    if entry.checkpoint in factories:
        factories = [entry.checkpoint]
    # With several files, the hash of them all: a resumed run must notice any change.
    sha256 = _hash(contents, file) if len(contents) > 1 else hashlib.sha256(source).hexdigest()
    entrants = []
    for factory in factories:
        launch = Launch(file, factory)
        asset = put_asset({**contents, LAUNCH_FILE: json.dumps(launch._asdict()).encode()})
        entrant = Entrant(
            name=submission.name + f" {factory}" * (len(factories) > 1),
            kind="python",
            model=entry.model,
            checkpoint=None if factory == NATIVE_FACTORY else factory,
            sha256=sha256,
            asset=asset,
            options=entry.options,
            learns=entry.learns,
        )
        found: dict[str, Any]
        try:
            found = {"sensors": _sensors(code, launch, entry, label)}
        except InputError as error:
            found = {"unloadable": _explained(error, own.left_out, contents)}
        entrants.append(entrant.model_copy(update=found))
    return entrants


def _hash(contents: dict[str, bytes], file: str) -> str:
    """Without the folders that hold everything, so that packing a hand-in does not change it."""
    top = posixpath.commonpath([posixpath.dirname(name) for name in contents])
    start = len(top) + bool(top)
    unwrapped = {name[start:]: content for name, content in contents.items()}
    return asset_hash(unwrapped | {LAUNCH_FILE: os.fsencode(file[start:])})


def _factories(code: str, file: str, label: str) -> list[str]:
    with closing(Child(code)) as child:
        factories = _names(child, child.call("load", file, 0), label)
    if not factories:
        raise InputError(f"{label} defines no make_policy and no my_policy function. Add one.")
    return [NATIVE_FACTORY] if NATIVE_FACTORY in factories else factories


def _sensors(asset: str, launch: Launch, entry: EntrantSpec, label: str) -> tuple[str, ...]:
    arguments = launch.arguments(entry.options, step_s=0)
    with closing(Child(asset)) as child:
        child.call("load", launch.file, 0)
        asked = _names(child, child.call("make", *arguments), label)
    return tuple(name for name in dict.fromkeys([*_USUAL_SENSORS, *asked]) if name in asked)


def _names(child: Child, answer: Any, source: str) -> list[str]:
    if child.fault or not isinstance(answer, list):
        reason = child.fault.reason if child.fault else "gave a garbled answer"
        raise InputError(f"{source} failed while loading: {reason.rstrip('.')}. Mend it.")
    return [str(name) for name in answer]


def _explained(
    error: InputError, left_out: Mapping[str, str], contents: Mapping[str, bytes]
) -> str:
    """Its message, with the cause if that is confinement, or a file left out or not fetched."""
    quoted = {posixpath.normpath(text) for text in re.findall(r"'([^']+)'", str(error))}
    for name, why in sorted(left_out.items()):
        if quoted & {name, name.removesuffix(".py").replace("/", "."), name.split("/")[0]}:
            return f"{error} {name} was left out, because {why}. Give it a folder of its own."
    for name, content in sorted(contents.items()):
        if name.lower().endswith(DATA_SUFFIXES) and (what := stand_in(content)):
            return f"{error} {name} is {what}"
    is_confinement = re.search("Permission denied|not permitted|not implemented", str(error))
    return f"{error}{' It ran confined: see docs/confinement.md.' * bool(is_confinement)}"


KIND = PolicyKind(
    ["python"],
    _resolve,
    CodePolicy,
    suffixes=(".py",),
    takes_folder=_has_factory,
    can_learn=True,
    passes_options_on=True,
)
