"""Finished heats wait here, on local disk, until the store has confirmed every file.

A heat's files travel as a *parcel*: a flat folder of files and a manifest of their keys. The
manifest is written last, so a parcel that has one is whole, and a later run can still deliver it.
"""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path

from tournament_worker.cache import cache_folder
from tournament_worker.storage.folder import explained
from tournament_worker.storage.locations import is_s3
from tournament_worker.storage.protocol import Store

_MANIFEST = "manifest.json"


class Parcel:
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
        """Declare the parcel whole. Its last key, the heat record, is delivered last."""
        with explained(self.folder):
            (self.folder / "unsealed").write_text(json.dumps(keys))
            (self.folder / "unsealed").rename(self.folder / _MANIFEST)

    @property
    def sealed(self) -> bool:
        return (self.folder / _MANIFEST).exists()

    def deliver(self, store: Store) -> None:
        """Safe to repeat after a crash: a file is gone only once the store has confirmed it."""
        if self.sealed:
            for key in json.loads((self.folder / _MANIFEST).read_text()):
                if self.path(key).exists():
                    store.take(key, self.path(key))
        self.discard()

    def discard(self) -> None:
        (self.folder / _MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)


class Outbox:
    """Inside a folder output, so that delivery is a rename; in the cache for one on S3."""

    def __init__(self, out: str) -> None:
        if is_s3(out):
            name = hashlib.sha256(out.rstrip("/").encode()).hexdigest()[:16]
            self.folder = cache_folder("outbox") / name
        else:
            self.folder = Path(out).absolute() / ".outbox"

    def new_parcel(self) -> Parcel:
        with explained(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            return Parcel(Path(tempfile.mkdtemp(dir=self.folder, prefix="parcel-")))

    def deliver_all(self, store: Store) -> None:
        """Deliver what an earlier run finished, and drop what it had only begun."""
        for folder in sorted(self.folder.glob("parcel-*")):
            Parcel(folder).deliver(store)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
