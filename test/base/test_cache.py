"""What is damaged in the cache is never used, and is made again."""

import contextlib
import hashlib
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.cache_harms import HARMS, empty, flip_a_bit

from tournament_worker.base import cache
from tournament_worker.base.errors import DamagedCacheError

SMALL = {"top.txt": b"top", "inner/weights": b"weights"}
LARGE = SMALL | {"inner/weights": bytes(range(256)) * 1024}


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("files", [SMALL, LARGE], ids=["small", "large"])
def test_a_damaged_asset_is_refused_until_it_is_put_again(root, files, name, harm):
    asset = cache.put_asset(files)
    harm(cache.asset_folder(asset) / name)
    assert not cache.has_asset(asset)
    with pytest.raises(DamagedCacheError, match="Run the same command again"):
        cache.read_asset(asset)
    assert cache.put_asset(files) == asset
    assert cache.read_asset(asset) == files
    assert [path.name for path in (root / "assets").iterdir()] == [asset]


def test_a_large_asset_is_hashed_once_until_it_changes_or_an_hour_passes(root, monkeypatch):
    def is_hashed():
        hashed.clear()
        assert cache.has_asset(asset)
        return bool(hashed)

    asset, hashed, digest, now = cache.put_asset(LARGE), [], hashlib.file_digest, 0
    monkeypatch.setattr(hashlib, "file_digest", lambda *both: hashed.append(1) or digest(*both))
    monkeypatch.setattr(cache.time, "time", lambda: now)
    while not (root / "checked").exists():  # Files that were just written get no note.
        assert is_hashed()
    assert not is_hashed()
    now += 3600
    assert (is_hashed(), is_hashed()) == (True, False)
    flip_a_bit(cache.asset_folder(asset) / "inner/weights")
    assert not cache.has_asset(asset)


@pytest.mark.parametrize("read", [bytes, int])
def test_damage_while_an_asset_is_read_replaces_both_a_result_and_an_error(read):
    def read_as_it_is_emptied():
        with cache.opened_asset(cache.put_asset(SMALL)) as folder:
            empty(folder / "top.txt")
            return read((folder / "top.txt").read_bytes())

    with pytest.raises(DamagedCacheError):
        read_as_it_is_emptied()


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_memo_is_made_again_once(root, harm):
    def recall():
        return cache.remembered(memo, lambda: made.append(1) or ("note", SMALL))

    memo, made = cache.cache_folder("memos") / "memo", []
    first = recall()
    harm(memo)
    assert recall() == first
    made.clear()
    assert (recall(), made) == (first, [])


def test_a_memo_under_another_name_is_not_believed(root):
    cache.keep(root / "one", b"content")
    shutil.copy(root / "one", root / "other")
    assert (cache.kept(root / "one"), cache.kept(root / "other")) == (b"content", None)


@pytest.mark.parametrize("harm", HARMS)
def test_many_may_repair_and_read_at_once(harm):
    def repair_and_read(_):
        together.wait()
        return cache.read_asset(cache.put_asset(LARGE))

    together = threading.Barrier(6)
    for name in LARGE:
        harm(cache.asset_folder(cache.put_asset(LARGE)) / name)
        with ThreadPoolExecutor(6) as threads:
            assert list(threads.map(repair_and_read, range(6))) == [LARGE] * 6


def test_a_stray_that_goes_during_a_check_hides_no_other(monkeypatch):
    def as_a_repair_begins(folder):
        entries = sorted(scandir(folder), key=lambda entry: entry.name)
        (folder / "y").unlink()
        return contextlib.nullcontext(entries)

    asset, scandir = cache.put_asset({"a": b""}), os.scandir
    folder = cache.asset_folder(asset)
    for stray in "yz":
        (folder / stray).touch()
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", as_a_repair_begins)
        assert not cache.has_asset(asset)


def test_a_file_in_place_of_one_of_its_folders_goes(root):
    (root / "assets").touch()
    assert cache.read_asset(cache.put_asset(SMALL)) == SMALL
