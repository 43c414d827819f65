"""Waiting for a whole file system."""

import ctypes
import errno
import os
from types import SimpleNamespace

import pytest

from tournament_worker.base.disk import sync_disk


def fail_with(monkeypatch, number):
    monkeypatch.setattr(ctypes, "CDLL", lambda *_, **__: SimpleNamespace(syncfs=lambda _: -1))
    monkeypatch.setattr(ctypes, "get_errno", lambda: number)


def test_a_system_without_syncfs_flushes_everything(tmp_path, monkeypatch):
    flushes = []
    fail_with(monkeypatch, errno.ENOSYS)
    monkeypatch.setattr(os, "sync", lambda: flushes.append("all"))
    sync_disk(tmp_path)
    assert flushes == ["all"]


def test_a_failed_write_is_not_passed_over(tmp_path, monkeypatch):
    fail_with(monkeypatch, errno.ENOSPC)
    with pytest.raises(OSError, match="No space"):
        sync_disk(tmp_path)
