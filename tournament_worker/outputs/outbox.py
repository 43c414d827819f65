"""Finished heats wait here, on local disk, until the store has confirmed every file.

A heat's files travel as an *upload*: a flat folder of files and a manifest of their keys. The
manifest is written last, so an upload that has one is whole, and a later run can still deliver it.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from tournament_worker.base.cache import cache_folder
from tournament_worker.base.errors import DamagedCacheError, InputError
from tournament_worker.outputs import layout
from tournament_worker.outputs.checksums import checksum, parse_sums
from tournament_worker.storage.folder import FolderStore, explained
from tournament_worker.storage.locations import is_s3
from tournament_worker.storage.protocol import Store
from tournament_worker.storage.refusals import check_key

_MANIFEST = "manifest.json"
_SUMS = layout.sums_key("").rpartition("/")[2]
_parse_manifest = TypeAdapter(list[str]).validate_json
_OURS = re.compile(r"parcel-[a-z0-9_]{8}|[0-9a-f]{64}")
"""The names that we put in an outbox. Nothing else there is touched: it may be the user's."""
_SERVER_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "S3_ENDPOINT_URL", "AWS_PROFILE")


class Upload:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, key: str) -> Path:
        """Where the file of a key waits."""
        return self.folder / hashlib.sha256(key.encode()).hexdigest()[:32]

    def add(self, files: dict[str, bytes]) -> None:
        with explained(self.folder):
            for key, content in files.items():
                self.path(key).write_bytes(content)

    def seal(self, keys: list[str]) -> None:
        """Declare the upload whole. Its last key, the heat record, is delivered last."""
        with explained(self.folder):
            (self.folder / "unsealed").write_text(json.dumps(keys))
            (self.folder / "unsealed").rename(self.folder / _MANIFEST)

    @property
    def keys(self) -> list[str]:
        """The keys of its files, or none unless it is sealed and its manifest is whole."""
        manifest = self.folder / _MANIFEST
        try:
            keys = _parse_manifest(manifest.read_bytes()) if manifest.is_file() else []
            for key in keys:
                check_key(key, str(self.folder))
        except (FileNotFoundError, ValueError, InputError):
            return []
        return keys

    def deliver(self, store: Store) -> None:
        """Store the files. This is safe to repeat: each is removed only once it is stored."""
        if not isinstance(store, FolderStore) and not self._is_whole(store):  # It is in the cache.
            raise DamagedCacheError(
                f"a heat was damaged while it waited in {self.folder}, in the cache. "
                "Run the same command again to race it anew."
            )
        for key in self.keys:
            if self.path(key).exists():
                store.take(key, self.path(key))
        self.discard()

    def _is_whole(self, store: Store) -> bool:
        """Whether each file has its checksum, or else was stored by an earlier try."""
        keys = self.keys
        waiting = {key: self.path(key) for key in keys if self.path(key).exists()}
        if not all(waiting[key].is_file() if key in waiting else store.read(key) for key in keys):
            return False
        if not (listed := next((key for key in keys if key.endswith(_SUMS)), None)):
            return True
        sums = parse_sums(
            waiting.pop(listed).read_bytes() if listed in waiting else store.read(listed)
        )
        return all(sums.get(key) == checksum(path.read_bytes()) for key, path in waiting.items())

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            (self.folder / _MANIFEST).unlink()
        shutil.rmtree(self.folder, ignore_errors=True)


def deliver_together(uploads: Sequence[Upload], store: FolderStore) -> None:
    """Like `deliver` for each. All their records go last, once the rest is on the disk."""
    files = [[(key, upload.path(key)) for key in upload.keys] for upload in uploads]
    for part in (slice(-1), slice(-1, None)):
        store.take_together(
            {key: path for own in files for key, path in own[part] if path.exists()}
        )
    for upload in uploads:
        upload.discard()


class Outbox:
    """It lies inside a folder output, so that delivery is a rename. For S3 it is in the cache."""

    def __init__(self, out: str) -> None:
        if is_s3(out):
            server = [os.environ.get(name, "") for name in _SERVER_VARIABLES]
            name = hashlib.sha256(json.dumps([*server, out.rstrip("/")]).encode()).hexdigest()[:16]
            self.folder = cache_folder("outbox") / name
            if self.folder.is_file():
                self.folder.unlink(missing_ok=True)
        else:
            self.folder = Path(out).absolute() / ".outbox"

    def new_upload(self) -> Upload:
        with explained(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            return Upload(Path(tempfile.mkdtemp(dir=self.folder, prefix="parcel-")))

    def take_over(self, store: Store) -> None:
        """Deliver what an earlier run of this tournament finished and nobody has stored since."""
        plan = store.read(layout.PLAN) or b""
        mark = self.folder / hashlib.sha256(plan).hexdigest()
        for upload in map(Upload, sorted(self.folder.glob("parcel-*"))) if mark.exists() else ():
            keys = upload.keys
            if keys and upload.path(keys[-1]).exists() and not store.read(keys[-1]):
                with contextlib.suppress(DamagedCacheError):  # That heat is raced again.
                    upload.deliver(store)
        self.remove()
        with explained(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            mark.touch()

    def holds_other_files(self) -> bool:
        ours = (_OURS.fullmatch(path.name) for path in self.folder.glob("*"))
        return self.folder.is_file() or not all(ours)

    def remove(self) -> None:
        for path in list(self.folder.glob("*")):
            if _OURS.fullmatch(path.name) and path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            elif _OURS.fullmatch(path.name):
                path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.folder.rmdir()
