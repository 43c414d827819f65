"""Machine code in the cache must never outlive a change to any source that went into it."""

import importlib
import inspect
import struct
from pathlib import Path

import grimp
import pytest
from support.cache_harms import HARMS

from tournament_worker.base.compiled import _code_folder, compiled, sources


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


def scaled(value):
    return value * 1234.5


def loaded_anew(value):
    """The function's result as in a new process, and whether it had to be compiled."""
    function = compiled(scaled)
    return function(value), not function.stats.cache_hits


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path))
    _code_folder.cache_clear()
    yield tmp_path
    _code_folder.cache_clear()


def test_each_signature_is_compiled_once(cache):
    assert [loaded_anew(value) for value in (2.0, 2, 2.0, 2)] == [
        (2469, is_compiled) for is_compiled in (True, True, False, False)
    ]


def change_the_constant(file):
    content, constant = file.read_bytes(), struct.pack("d", 1234.5)
    assert constant in content
    file.write_bytes(content.replace(constant, struct.pack("d", 1234.75)))


@pytest.mark.parametrize("harm", [*HARMS, change_the_constant])
def test_damaged_machine_code_is_compiled_again_and_kept(cache, harm):
    loaded_anew(2.0)
    (file,) = cache.rglob("*.nbc")
    harm(file)
    assert loaded_anew(2.0)[0] == 2469
    assert loaded_anew(2.0) == (2469, False)
