"""Finds the file that defines a hand-in's factory, without running anything."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources.files import TEXT_LIMIT_BYTES, ModelFiles, listing

_FACTORY = re.compile(r"make_policy|my_policy\w*")
_PUT_ASIDE = re.compile(r"(^|/)(old|backups?|bak|archive)/", re.IGNORECASE)
_DEFINITION = re.compile(rb"^[ \t]*def[ \t]+(make_policy|my_policy\w*)\b", re.MULTILINE)


class Outline(NamedTuple):
    """Of a Python file."""

    defined: frozenset[str]
    borrowed: frozenset[str]
    """The factories that it imports, or may make from something else."""
    imports: frozenset[str]
    """Each part of the name of each module that it imports."""


def outline(source: bytes) -> Outline:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # Running it names the line.
        defined = frozenset(name.decode() for name in _DEFINITION.findall(_without_nulls(source)))
        return Outline(defined, frozenset(), frozenset())
    own, borrowed, imports = set[str](), set[str](), set[str]()
    for node in _top_level(tree):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                own.add(name)
            case ast.Name(id=name, ctx=ast.Store()) if name == "make_policy":
                own.add(name)
            case ast.Assign([ast.Name(id=name)], ast.Lambda() | ast.Name()):
                own.add(name)
            case ast.Assign([ast.Name(id=name)], ast.Call(func=called)):
                if name == "my_policy" or ast.unparse(called).endswith("partial"):
                    borrowed.add(name)
            case ast.ImportFrom(names=aliases):
                borrowed.update(alias.asname or alias.name for alias in aliases)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            dotted = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
            imports.update(".".join(dotted).split("."))
    factories = (frozenset(filter(_FACTORY.fullmatch, names)) for names in (own, borrowed))
    return Outline(next(factories), next(factories), frozenset(imports))


def with_factories(files: ModelFiles, names: Iterable[str]) -> dict[str, Outline]:
    """Those of the files that define or import a factory."""
    found = {}
    for name in names:
        if name.lower().endswith(".py"):
            try:
                source = files.read(name, TEXT_LIMIT_BYTES)
            except InputError:
                continue
            if b"_policy" in _without_nulls(source) and any((one := outline(source))[:2]):
                found[name] = one
    return found


def main_file(model: str, candidates: Mapping[str, Outline]) -> str:
    """The one that is meant to be run: not a module of it, a test of it, or a backup."""
    left = [name for name, one in candidates.items() if one.defined] or list(candidates)
    left = [name for name in left if not _PUT_ASIDE.search(name)] or left

    def serves(name: str, other: str) -> bool:
        path = PurePosixPath(name)
        module = path.parent.name if path.stem == "__init__" else path.stem
        return name != other and module in candidates[other].imports

    roots = [name for name in left if not any(serves(name, other) for other in left)] or left
    if len(roots) > 1:
        raise InputError(
            f"{model} holds several files that define a factory: {listing(roots)}. "
            "Keep only one of them, or name the one to race."
        )
    return roots[0]


def _without_nulls(source: bytes) -> bytes:
    """So that a file in UTF-16 is found, and its owner learns that Python cannot run it."""
    return source.replace(b"\0", b"")


def _top_level(node: ast.AST) -> Iterator[ast.AST]:
    """All that runs on import, outside functions and classes."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        match node:
            case ast.FunctionDef() | ast.ClassDef() | ast.If(ast.Compare(ast.Name("__name__"))):
                continue
        pending += ast.iter_child_nodes(node)
