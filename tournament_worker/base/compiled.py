"""The decorator for code that Numba compiles and keeps on disk."""

import functools
import hashlib
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

import tournament_worker
from tournament_worker.base.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(tournament_worker.__file__).parent
_IMPORT = re.compile(r"^from tournament_worker([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SETTING_FOLDER = threading.Lock()
"""Numba has one setting for the whole process, and two threads may load modules at once."""


@functools.cache
def sources(path: Path) -> frozenset[Path]:
    """A module's file, and the files of the package that it imports, directly or not."""
    imported = []
    for module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        place = _PACKAGE.joinpath(*module.split("."))
        imported += [place / f"{name}.py" for name in re.findall(r"\w+", names)]
        imported += [place.with_suffix(".py")]
    return frozenset([path]).union(*(sources(other) for other in imported if other.is_file()))


@functools.cache
def _code_folder(path: Path) -> Path:
    # Numba notices a change in a function's own file, but not in the functions and constants it
    # takes from others. A folder for each state of all those sources keeps stale code from racing.
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sorted(sources(path))))
    return cache_folder("compiled", digest.hexdigest()[:16])


def compiled(function: Function) -> Function:
    """Compile on first use. No fast-math: results must not depend on how loops are vectorised."""
    return _compile(function)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a step of a hot loop that the compiler would otherwise call.

    It counts no references to its arrays, so it may not make or return one.
    """
    return _compile(function, forceinline=True, _nrt=False)


def _compile(function: Function, **options: bool) -> Function:
    with _SETTING_FOLDER:
        others = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(_code_folder(Path(function.__code__.co_filename)))
        try:
            return cast(Function, numba.njit(**_OPTIONS, **options)(function))
        finally:
            numba.config.CACHE_DIR = others
