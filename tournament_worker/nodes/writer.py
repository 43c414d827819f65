"""The writer node: uploads each heat's files to the folder or to S3, and confirms them."""

from pathlib import Path

from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode, run_node
from tournament_worker.nodes.payloads import Uploads
from tournament_worker.outputs.outbox import Upload
from tournament_worker.storage.locations import open_store


class WriterNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("writer")
        self._store = open_store(
            self.parameter("out", "out", "A folder or S3 URI"), known_good=True
        )
        self._report = self.sender(names.UPLOAD_REPORT)
        self.receive(names.UPLOAD_ORDER, Uploads, self._on_order)

    def _on_order(self, order: Uploads) -> None:
        """Delivering an upload a second time does nothing, so there is nothing to remember."""
        for count, folder in enumerate(order.folders, start=1):
            Upload(Path(folder)).deliver(self._store)
            self._report(Uploads(folders=order.folders[:count]))


def main() -> int:
    return run_node(WriterNode)


if __name__ == "__main__":
    raise SystemExit(main())
