"""What a `reward_function.py` can keep outside its own variables, set apart for each copy.

Swapping any of it takes longer than most functions do, so a file gets only what its code names.
"""

import ast
import builtins
import importlib
import os
import shutil
import tempfile
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from tournament_worker.policies.code.generators import (
    generator_states,
    restore_generators,
    seed_all,
)

_DRAWING_WORDS = (b"random", b"rvs")
_WRITING_NAMES = {
    *("open", "write_bytes", "write_text", "touch", "mkdir", "makedirs", "connect", "dump"),
    *("save", "savetxt", "savez", "savez_compressed", "tofile", "memmap", "open_memmap"),
    *("to_csv", "to_json", "to_pickle", "FileIO", "FileHandler"),
}
_SETTING_NAMES = {"setattr", "vars", "__dict__", "__builtins__", "environ"}
_ABSENT = object()


class Part(Protocol):
    """Of one copy's surroundings. It is in place between `enter` and `leave`."""

    def enter(self) -> None: ...

    def leave(self) -> None: ...


def parts_for(source: bytes, path: Path) -> Callable[[int], list[Part]]:
    """Makes fresh surroundings for a car, by its number."""
    nodes = list(ast.walk(ast.parse(source)))
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    aliases = [alias for node in imports for alias in node.names]
    names = {alias.name for alias in aliases} | {
        node.id if isinstance(node, ast.Name) else node.attr
        for node in nodes
        if isinstance(node, ast.Name | ast.Attribute)
    }
    imported = {alias.asname or alias.name.partition(".")[0] for alias in aliases}
    sets = names & _SETTING_NAMES or any(_assigned_in(node) in imported for node in nodes)
    namespaces = _namespaces(imports) if sets else []
    draws = any(word in source for word in _DRAWING_WORDS)

    def make(car: int) -> list[Part]:
        parts: list[Part] = [_Namespace(one) for one in namespaces]
        if names & _WRITING_NAMES:
            parts.append(_Folder(path, car))
        return [*parts, _Generators()] if draws else parts

    return make


class _Generators:
    def __init__(self) -> None:
        seed_all(0)
        self.leave()

    def enter(self) -> None:
        restore_generators(self._states)

    def leave(self) -> None:
        self._states = generator_states()


class _Folder:
    """The working, home and temporary folder. It starts with just the function's file."""

    def __init__(self, file: Path, car: int) -> None:
        self._top, self._path = file.parent, str(file.with_name(f"copy{car}"))
        shutil.rmtree(self._path, ignore_errors=True)
        Path(self._path).mkdir()
        shutil.copy(file, self._path)

    def enter(self) -> None:
        os.chdir(self._path)
        os.environ["HOME"] = tempfile.tempdir = self._path

    def leave(self) -> None:
        os.chdir(self._top)


class _Namespace:
    """What a copy has assigned in a module that all share, or in the environment."""

    def __init__(self, shared: MutableMapping[str, Any]) -> None:
        self._shared = shared
        self._own: dict[str, Any] = {}

    def enter(self) -> None:
        self._before = dict(self._shared)
        self._shared.update(self._own)

    def leave(self) -> None:
        self._own = {
            name: value
            for name, value in self._shared.items()
            if value is not self._before.get(name, _ABSENT)
            and not isinstance(value, ModuleType)  # A submodule is imported only once.
        }
        for name in self._own:
            if name in self._before:
                self._shared[name] = self._before[name]
            else:
                del self._shared[name]


def _assigned_in(node: ast.AST) -> str | None:
    """For the target of `a.b.c = ...`, the name `a`."""
    if not (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)):
        return None
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def _namespaces(imports: list[ast.Import | ast.ImportFrom]) -> list[MutableMapping[str, Any]]:
    modules = {builtins}
    for node in imports:
        package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for name in (package + alias.name for alias in node.names):
            with suppress(ImportError):  # It is optional, or no module.
                modules |= {importlib.import_module(name), __import__(name)}
    return [os.environ, *map(vars, modules)]
