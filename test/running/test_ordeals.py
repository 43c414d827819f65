"""Our own faults change no result. docs/faults.md says how to inject many more."""

import os

import pytest
from support.faults import NODES
from support.ordeal import Ordeal, cup, gazebo_duel, rematch, season

from tournament_worker.base.cache import cache_folder

pytestmark = pytest.mark.slow

COUNT = int(os.environ.get("TOURNAMENT_FAULTS", "0"))
SEED = int(os.environ.get("TOURNAMENT_FAULTS_SEED", "1"))

ANYWHERE = ["main killed", "main terminated", "S3 down", "damaged output", "damaged cache"]
LOCAL = [*ANYWHERE, "worker killed", "worker crashed", "worker stalled"]
GRAPH = [*(f"{node} killed" for node in NODES), "node stalled", "main killed", "S3 down"]
PARTS = {
    "local": (cup, "local", LOCAL, []),
    "ros": (cup, "ros", GRAPH, ANYWHERE),
    "ray": (cup, "ray", ["Ray task killed", "Ray killed"], ANYWHERE),
    "gazebo": (gazebo_duel, "local", ["Gazebo killed"], ["worker killed", "main killed"]),
    "league": (season, "local", ["main killed", "worker killed", "damaged output"], LOCAL),
    "reuse": (rematch, "local", ["main killed", "damaged source"], LOCAL),
}
"""Each part's job and engine, the faults that CI tries once, and those that a long run adds."""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """One of its own to damage, with the machine's compiled code."""
    (folder := tmp_path / "cache").mkdir()
    (folder / "compiled").symlink_to(cache_folder("compiled"))
    monkeypatch.setenv("TOURNAMENT_CACHE", str(folder))
    return folder


@pytest.mark.timeout(600 + 60 * COUNT)
@pytest.mark.parametrize("part", PARTS)
def test_faults_at_any_moment_change_nothing(tmp_path, minio, cache, part):
    job, engine, kinds, further = PARTS[part]
    kinds = sorted({*kinds, *further}) if COUNT else kinds
    ordeal, count = Ordeal(tmp_path, minio, cache, job, SEED), COUNT or len(kinds)
    ordeal.suffer(engine, kinds, count)
    assert ordeal.suffered.total() == count
    print(f"{part}: {count} faults in {ordeal.passes} jobs: {dict(ordeal.suffered)}")
