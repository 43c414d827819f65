"""The decorator for code that Numba compiles and keeps on disk."""

import functools
import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

import tournament_worker
from tournament_worker.base.cache import cache_folder, keep, kept

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(tournament_worker.__file__).parent
_IMPORT = re.compile(r"^from tournament_worker([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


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
    # Machine code holds the functions and constants that it takes from other files. A folder for
    # each state of all those sources keeps stale code from racing.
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
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    dispatcher._cache = _KeptCode(function)
    return cast(Function, dispatcher)


class _KeptCode(NullCache):  # type: ignore[misc]
    """In place of Numba's cache, which runs whatever its files hold. A signature has one file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        assert not function.__closure__, "its captured values would have to be part of the key"
        self._function, self._folder = function, _code_folder(Path(function.__code__.co_filename))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        if content := kept(self._file(sig, target_context.codegen())):
            stored_sig, reduced = pickle.loads(content)
            if stored_sig == sig:  # Two types may have one name.
                return CompileResult._rebuild(target_context, *reduced)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # Such code holds addresses of this process.
            keep(self._file(sig, cres.codegen), dumps((sig, cres._reduce())))

    def _file(self, sig: Any, codegen: Any) -> Path:
        function, software = self._function, (sys.implementation.cache_tag, numba.__version__)
        place = function.__module__, function.__code__.co_firstlineno
        key = repr((place, sig, software, codegen.magic_tuple())).encode()
        return self._folder / f"{function.__name__}-{hashlib.sha256(key).hexdigest()[:16]}.nbc"
