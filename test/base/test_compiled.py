"""Machine code in the cache must never outlive a change to any source that went into it."""

import importlib
import inspect
from pathlib import Path

import grimp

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
