"""The recorder node: encodes each car's MP4 for as long as it was subscribed to.

It draws the frames from the heat's logged steps once the heat is over, while the next one races.
No picture crosses the network, no frame is dropped, and `tournament render` gives the same video.
"""

import contextlib
import functools
import math
import os
import queue
import threading
import time
from collections.abc import Callable
from multiprocessing.pool import ThreadPool
from pathlib import Path

from tournament_worker.base.errors import TournamentError
from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode, run_node
from tournament_worker.nodes.payloads import Film, FilmJob, FilmReport, FilmResult, RunTrial
from tournament_worker.outputs.clips import WHOLE_HEAT
from tournament_worker.outputs.heat_files import add_videos, read_record
from tournament_worker.outputs.outbox import Upload
from tournament_worker.race.order import HeatOrder
from tournament_worker.spec.tournament import View


class RecorderNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("recorder", eager=True)
        self._ordered: set[str] = set()
        self._results: dict[str, FilmResult] = {}
        self._tasks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._filmed: queue.SimpleQueue[tuple[str, FilmResult]] = queue.SimpleQueue()
        self._working_since, self._has_rehearsed = math.inf, False
        self._failure = TournamentError("the recorder's encoder has ended")
        self._encoder = threading.Thread(target=self._encode, name="encoder", daemon=True)
        self._encoder.start()

        self._report = self.sender(names.FILM_REPORT)
        self.receive(names.FILM_ORDER, Film, self._on_order)
        self.receive(names.TRIAL_ORDER, RunTrial, self._on_trial)

    def work(self) -> None:
        while self._encoder.is_alive():
            self.spin_once()
            while not self._filmed.empty():
                folder, self._results[folder] = self._filmed.get()
                self._report(FilmReport(results=self._results))
        raise self._failure

    def busy_s(self) -> float:
        return max(super().busy_s(), time.monotonic() - self._working_since)

    def _on_trial(self, order: RunTrial) -> None:
        if order.trial.heat.views and not self._has_rehearsed:
            self._has_rehearsed = True
            self._tasks.put(functools.partial(_rehearse, order.trial.heat))

    def _on_order(self, order: Film) -> None:
        for folder, job in order.jobs.items():
            if folder not in self._ordered:
                self._tasks.put(functools.partial(self._film, folder, job))
        self._ordered = set(order.jobs)
        self._results = {key: done for key, done in self._results.items() if key in order.jobs}

    def _film(self, folder: str, job: FilmJob) -> None:
        self._filmed.put((folder, _film(Upload(Path(folder)), job)))

    def _encode(self) -> None:
        while True:
            task = self._tasks.get()
            self._working_since = time.monotonic()
            try:
                task()
            except TournamentError as error:
                self._failure = error
                return
            self._working_since = math.inf


def _rehearse(order: HeatOrder) -> None:
    """Load and compile what filming needs, while the first heat still races."""
    with contextlib.suppress(Exception):  # Each video will fail too, and say why.
        from tournament_worker.outputs.video.making import rehearse

        rehearse(order)


def _film(upload: Upload, job: FilmJob) -> FilmResult:
    """Each car has a thread, as far as there are cores."""
    try:
        record, trials = read_record(upload, job.heat)
    except FileNotFoundError:  # An earlier recorder has filmed it, and it is stored.
        return FilmResult()
    whole, views = (0, sum(len(trial.cars) for trial in trials)), record.order.views or ("pip",)
    own_views: list[View] = [view for view in views if view != "broadcast"]
    rows = {
        slot: [WHOLE_HEAT if span == whole else range(*span) for span in spans]
        for slot, spans in sorted(job.spans.items())
    }
    shares = [(own_views, {slot: spans}) for slot, spans in rows.items()]
    if "broadcast" in views:
        shares.insert(0, (["broadcast"], rows))
    with ThreadPool(min(len(shares), os.cpu_count() or 1)) as pool:
        parts = pool.starmap(functools.partial(add_videos, upload, record, trials), shares, 1)
    return FilmResult(
        keys={slot: keys for part in parts for slot, keys in part.keys.items()},
        warnings=[warning for part in parts for warning in part.warnings],
    )


def main() -> int:
    return run_node(RecorderNode)


if __name__ == "__main__":
    raise SystemExit(main())
