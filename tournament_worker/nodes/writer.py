"""The writer node: makes each heat's simtraces, metrics and replay, and stores all its files."""

import contextlib
from pathlib import Path

from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode, run_node
from tournament_worker.nodes.payloads import Uploads
from tournament_worker.nodes.spun_node import SPIN_S
from tournament_worker.outputs.heat_files import read_record, seal_heat
from tournament_worker.outputs.outbox import Upload
from tournament_worker.outputs.uploader import Uploader
from tournament_worker.storage.locations import open_store

_UPLOADING_SPIN_S = 0.005


class WriterNode(GraphNode):
    """Every step is safe to repeat, so a writer that is started again needs only the last order."""

    def __init__(self) -> None:
        super().__init__("writer", eager=True)
        store = open_store(self.parameter("out", "out", "A folder or S3 URI"), known_good=True)
        self._uploader: Uploader[tuple[str, str]] = Uploader(store)
        self._ordered: dict[str, str] = {}
        self._stored: dict[str, str] = {}
        self._report = self.sender(names.UPLOAD_REPORT)
        self.receive(names.UPLOAD_ORDER, Uploads, self._on_order)

    def work(self) -> None:
        while True:
            self.spin_once(_UPLOADING_SPIN_S if self._uploader.waiting else SPIN_S)
            if delivered := self._uploader.delivered():
                stored = [*self._stored.items(), *delivered]
                self._stored = {folder: heat for folder, heat in stored if folder in self._ordered}
                self._report(Uploads(heats=self._stored))

    def close(self) -> None:
        self._uploader.close()
        super().close()

    def _on_order(self, order: Uploads) -> None:
        """Seal at once, even while the store is away: a later run can deliver what is sealed."""
        for folder, heat in order.heats.items():
            if folder not in self._ordered:
                upload = Upload(Path(folder))
                if not upload.keys:
                    with contextlib.suppress(FileNotFoundError):  # An earlier writer stored it.
                        seal_heat(upload, *read_record(upload, heat))
                self._uploader.send(upload, (folder, heat))
        self._ordered = order.heats


def main() -> int:
    return run_node(WriterNode)


if __name__ == "__main__":
    raise SystemExit(main())
