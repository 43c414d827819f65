"""The files that a ROS entrant's command is given, in place of the league's whole folder."""

import itertools
import json
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tournament_worker.base.cache import asset_file, put_asset
from tournament_worker.confinement.software import installed_software
from tournament_worker.policies.code.launch import LAUNCH_FILE
from tournament_worker.policies.code.own_files import OwnFiles
from tournament_worker.policies.sources.files import ModelFiles, without_litter
from tournament_worker.policies.sources.league import League, below, canonical
from tournament_worker.storage.locations import is_s3, open_store

_SCRIPTS = (".py", ".sh", ".bash", ".launch.xml", ".launch.yaml")


def program_of(command: Sequence[str], base: str) -> str | None:
    """The first script or executable that it names, unless that is installed software."""
    software = installed_software(ros=True).readable
    for word in _paths(command):
        path = os.path.realpath(Path(_local(base), word))
        is_program = word.endswith(_SCRIPTS) or os.access(path, os.X_OK)
        is_installed = any(below(path, folder) is not None for folder in software)
        if is_program and os.path.isfile(path) and not is_installed:  # noqa: PTH113
            return word
    return None


def command_asset(command: Sequence[str], base: str, league: League) -> str:
    """Its program's own files, and the data in the league's folder that its arguments name."""
    base, contents = _local(base), {}
    if program := program_of(command, base):
        path = Path(base, program)
        own = OwnFiles(ModelFiles.in_folder(program, str(path.parent), path.name), league)
        inside = below(canonical(str(path)), base)
        place = inside or f"program/{posixpath.basename(program)}"
        folder = posixpath.dirname(place)
        contents = {posixpath.join(folder, n): text for n, text in own.read(own.names()).items()}
        if posixpath.normpath(program) != place:
            command = [word.replace(program, f"./{place}") for word in command]
    for word in map(posixpath.normpath, _paths(command)):
        if word not in contents and os.path.exists(Path(base, word)):  # noqa: PTH110
            contents |= _argument(word, base, league, program)
    launch = {"file": program, "command": list(command)}
    return put_asset({**contents, LAUNCH_FILE: json.dumps(launch).encode()})


def command_in(asset: str) -> list[str]:
    """The command, with its program's path as it is in the scratch folder."""
    return list(json.loads(asset_file(asset, LAUNCH_FILE))["command"])


def _argument(word: str, base: str, league: League, program: str | None) -> dict[str, bytes]:
    if word.startswith(("/", ".")):
        return {}
    files = ModelFiles.in_folder(base, base, named=posixpath.normpath(program or "/"))
    own = OwnFiles(files, replace(league, folder=base))
    names = [word] if Path(base, word).is_file() else open_store(base).sizes(f"{word}/")
    return own.read(filter(own.admits, without_litter(names)))


def _paths(command: Sequence[str]) -> Iterator[str]:
    """Whatever may be one: a word, a part of `key:=value` or of a shell's line, or a module."""
    for before, word in itertools.pairwise(["", *command]):
        if before == "-m":
            yield from (word.replace(".", "/") + end for end in (".py", "/__main__.py"))
        parts = dict.fromkeys([word, *re.split(r"[\s=;&|]+", word)])
        folder = found[1] if (found := re.match(r"cd\s+([^\s;&]+)", word)) else ""
        yield from (posixpath.join(folder, part) for part in parts if part and "\0" not in part)


def _local(base: str) -> str:
    return canonical("." if is_s3(base) else base)
