"""Machine code in the cache must never outlive a change to any source that went into it."""

import contextlib
import importlib
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grimp
import numba

from tournament_worker.base.compiled import compiled, sources


def file_of(module):
    return Path(importlib.util.find_spec(module).origin)


def test_the_cache_key_covers_every_module_that_compiled_code_imports():
    graph = grimp.build_graph("tournament_worker", cache_dir=None)
    for module in graph.modules:  # What a function imports when it runs is never compiled in.
        for other in graph.find_modules_directly_imported_by(module):
            places = graph.get_import_details(importer=module, imported=other)
            lines = file_of(module).read_text().splitlines()
            if all(lines[place["line_number"] - 1].startswith(" ") for place in places):
                graph.remove_import(importer=module, imported=other)
    users = graph.find_modules_that_directly_import(inspect.getmodule(compiled).__name__)
    assert "tournament_worker.race.referee" in users
    for module in users:
        imported = graph.find_upstream_modules(module) - {"tournament_worker"}
        assert {file_of(name) for name in (module, *imported)} <= sources(file_of(module))


def test_threads_that_load_modules_at_once_each_get_their_own_folder(monkeypatch):
    def folder_after_a_while(function):
        with contextlib.suppress(threading.BrokenBarrierError):
            both_inside.wait(0.2)
        return numba.config.CACHE_DIR

    functions, both_inside = (file_of, sources.__wrapped__), threading.Barrier(2)
    monkeypatch.setattr(numba, "njit", lambda **_: lambda _: numba.config.CACHE_DIR)
    alone, before = [*map(compiled, functions)], numba.config.CACHE_DIR
    monkeypatch.setattr(numba, "njit", lambda **_: folder_after_a_while)
    with ThreadPoolExecutor(2) as threads:
        assert [*threads.map(compiled, functions)] == alone
    assert (len(set(alone)), numba.config.CACHE_DIR) == (2, before)
