"""Delivers uploads in the background, so that racing goes on while the store is slow or away."""

import queue
import threading
from typing import Generic, TypeVar

from tournament_worker.base.errors import TournamentError
from tournament_worker.outputs.outbox import Upload, deliver_together
from tournament_worker.storage.folder import FolderStore
from tournament_worker.storage.protocol import Store

Receipt = TypeVar("Receipt")

_FEWEST_TOGETHER, _MOST_TOGETHER = 4, 256
"""Uploads that have queued up for a folder share their waits for the disk."""


class Uploader(Generic[Receipt]):
    def __init__(self, store: Store) -> None:
        self.waiting = 0
        """How many receipts `delivered` has yet to return."""
        self._store = store
        self._closed = False
        self._uploads: queue.SimpleQueue[tuple[Upload, Receipt] | None] = queue.SimpleQueue()
        self._receipts: queue.SimpleQueue[Receipt | Exception] = queue.SimpleQueue()
        # A daemon, because an upload that is waiting out an outage must not delay Ctrl-C.
        threading.Thread(target=self._work, name="uploader", daemon=True).start()

    def send(self, upload: Upload, receipt: Receipt) -> None:
        self.waiting += 1
        self._uploads.put((upload, receipt))

    def delivered(self, wait: bool = False) -> list[Receipt]:
        """The receipts of the uploads confirmed since last time. Raises what stopped a delivery.

        Waiting ends when the store gives up, at the latest.
        """
        receipts: list[Receipt] = []
        while not self._receipts.empty() or (wait and self.waiting and not receipts):
            receipt = self._receipts.get()
            if isinstance(receipt, Exception):
                raise receipt
            receipts.append(receipt)
            self.waiting -= 1
        return receipts

    def close(self) -> None:
        self._closed = True
        self._uploads.put(None)

    def _work(self) -> None:
        failure: Exception = TournamentError("the thread that uploads results has ended")
        try:
            while not self._closed and (item := self._uploads.get()):
                items, queued = [item], min(self._uploads.qsize(), _MOST_TOGETHER - 1)
                if isinstance(self._store, FolderStore) and queued + 1 >= _FEWEST_TOGETHER:
                    items += filter(None, (self._uploads.get() for _ in range(queued)))
                    deliver_together([upload for upload, _ in items], self._store)
                else:
                    item[0].deliver(self._store)
                for _, receipt in items:
                    self._receipts.put(receipt)
        except (TournamentError, OSError) as error:
            failure = error
        finally:
            self._receipts.put(failure)
