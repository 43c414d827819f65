"""Heats that queue up for a folder share their waits for the disk."""

import threading

import pytest

from tournament_worker.base.errors import InputError
from tournament_worker.outputs.outbox import Outbox, deliver_together
from tournament_worker.outputs.uploader import Uploader
from tournament_worker.storage import folder
from tournament_worker.storage.folder import FolderStore

HEATS = range(20)


def sealed(out, heat):
    keys = [f"entrants/Ada/{heat}.csv", f"heats/{heat}/steps.npz", f"heats/{heat}/record.json"]
    upload = Outbox(str(out)).new_upload()
    upload.add({key: key.encode() for key in keys})
    upload.seal(keys)
    return upload


def test_bytes_reach_the_disk_before_names_and_all_else_before_records(tmp_path, monkeypatch):
    store, flushed, sync_disk = FolderStore(str(tmp_path)), [], folder.sync_disk

    def spy(root):
        flushed.append((len(store.sizes("entrants/")), len(store.sizes("heats/"))))
        sync_disk(root)

    monkeypatch.setattr(folder, "sync_disk", spy)
    deliver_together([sealed(tmp_path, heat) for heat in HEATS], store)
    assert flushed == [(0, 0), (20, 20), (20, 20), (20, 40)]
    assert all(store.read(key) == key.encode() for key in store.sizes())


def test_a_queue_is_delivered_at_once(tmp_path, monkeypatch):
    stuck, free, flushes = threading.Event(), threading.Event(), []
    monkeypatch.setattr(folder, "sync", lambda path: (stuck.set(), free.wait(60)))
    monkeypatch.setattr(folder, "sync_disk", flushes.append)
    uploader, receipts = Uploader(FolderStore(str(tmp_path))), []
    for heat in HEATS:
        uploader.send(sealed(tmp_path, heat), heat)
        assert stuck.wait(60)
    free.set()
    while uploader.waiting:
        receipts += uploader.delivered(wait=True)
    uploader.close()
    assert (receipts, len(flushes)) == (list(HEATS), 4)


def test_a_failure_stores_no_record_and_loses_no_heat(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "sync_disk", lambda root: None)
    store, uploads = FolderStore(str(tmp_path)), [sealed(tmp_path, heat) for heat in HEATS]
    store.write("heats/7", b"in the way")
    with pytest.raises(InputError, match="a file is in the way"):
        deliver_together(uploads, store)
    assert not list(tmp_path.rglob("record.json"))
    store.delete("heats/7")
    deliver_together(uploads, store)
    assert len(store.sizes()) == 3 * len(HEATS)
