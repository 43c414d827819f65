"""Makes a heat's bag in a scratch folder, and stores it only once it is whole."""

import tempfile
from pathlib import Path

from tournament_worker import __version__
from tournament_worker.outputs import layout
from tournament_worker.outputs.bag.topics import HeatTopics
from tournament_worker.outputs.bag.writing import write_bag
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.race.record import HeatRecord
from tournament_worker.storage.folder import explained
from tournament_worker.storage.protocol import Store


def store_bag(stored: StoredOutput, record: HeatRecord, store: Store, prefix: str = "") -> None:
    order = record.order
    stored.track(order)
    messages = HeatTopics(record).messages(stored.checked_steps(record))
    notes = {
        "heat": order.id,
        "digest": record.digest,
        "raced_in": order.simulator,
        "written_by": f"tournament_worker {__version__}",
    }
    with tempfile.TemporaryDirectory() as scratch:
        with explained(folder := Path(scratch, order.id)):
            write_bag(folder, messages, notes)
        for name in layout.bag_files(order.id):
            store.take(prefix + name, folder / name)
