"""The recorder node: encodes each car's MP4 for as long as it was subscribed to.

It draws the frames from the heat's logged steps once the heat is over, while the next one races.
No picture crosses the network, no frame is dropped, and `tournament render` gives the same video.
"""

import contextlib
import functools
import queue
from pathlib import Path

from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode, run_node
from tournament_worker.nodes.crew import Crew
from tournament_worker.nodes.payloads import Film, FilmJob, FilmReport, FilmResult, RunTrial
from tournament_worker.outputs.clips import WHOLE_HEAT
from tournament_worker.outputs.heat_files import Footage, add_videos, read_record
from tournament_worker.outputs.outbox import Upload
from tournament_worker.race.order import HeatOrder


class RecorderNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("recorder", eager=True)
        self._crew, self._has_rehearsed = Crew(), False
        self._parts: dict[str, list[Footage | None]] = {}
        """By the folder of each heat that is ordered. None is still to be filmed."""
        self._filmed: queue.SimpleQueue[tuple[str, int, Footage]] = queue.SimpleQueue()
        self._report = self.sender(names.FILM_REPORT)
        self.receive(names.FILM_ORDER, Film, self._on_order)
        self.receive(names.TRIAL_ORDER, RunTrial, self._on_trial)

    def work(self) -> None:
        while self._crew.is_whole:
            self.spin_once()
            while not self._filmed.empty():
                self._on_filmed(*self._filmed.get())
        raise self._crew.failure

    def busy_s(self) -> float:
        return max(super().busy_s(), self._crew.busy_s())

    def _on_trial(self, order: RunTrial) -> None:
        if order.trial.heat.views and not self._has_rehearsed:
            self._has_rehearsed = True
            self._crew.tasks.put(functools.partial(_rehearse, order.trial.heat))

    def _on_order(self, order: Film) -> None:
        (self._crew.all_hands.set if order.is_awaited else self._crew.all_hands.clear)()
        self._parts = {key: parts for key, parts in self._parts.items() if key in order.jobs}
        for folder, job in order.jobs.items():
            if folder not in self._parts:
                parts = _parts_of(job)
                self._parts[folder] = [None] * len(parts)
                for index, part in enumerate(parts):
                    self._crew.tasks.put(functools.partial(self._film, folder, index, part))

    def _film(self, folder: str, index: int, part: FilmJob) -> None:
        self._filmed.put((folder, index, _footage(Upload(Path(folder)), part)))

    def _on_filmed(self, folder: str, index: int, footage: Footage) -> None:
        if folder in self._parts:
            self._parts[folder][index] = footage
        results = {
            key: _joined([*filter(None, parts)]) for key, parts in self._parts.items() if all(parts)
        }
        if folder in results:
            self._report(FilmReport(results=results))


def _rehearse(order: HeatOrder) -> None:
    """Load and compile what filming needs, while the first heat still races."""
    with contextlib.suppress(Exception):  # Each video will fail too, and say why.
        from tournament_worker.outputs.video.making import rehearse

        rehearse(order)


def _parts_of(job: FilmJob) -> list[FilmJob]:
    """The broadcast, which takes longest, and then each car's own videos."""
    own = tuple(view for view in job.views if view != "broadcast")
    film = [FilmJob(heat=job.heat, views=("broadcast",), spans=job.spans)] * (own != job.views)
    return film + [
        FilmJob(heat=job.heat, views=own, spans={slot: spans}) for slot, spans in job.spans.items()
    ]


def _footage(upload: Upload, job: FilmJob) -> Footage:
    try:
        record, trials = read_record(upload, job.heat)
    except FileNotFoundError:  # An earlier recorder has filmed it, and it is stored.
        return Footage()
    whole = (0, sum(len(trial.cars) for trial in trials))
    rows = {
        slot: [WHOLE_HEAT if span == whole else range(*span) for span in spans]
        for slot, spans in job.spans.items()
    }
    return add_videos(upload, record, trials, job.views, rows)


def _joined(parts: list[Footage]) -> FilmResult:
    return FilmResult(
        keys={slot: keys for part in parts for slot, keys in part.keys.items()},
        warnings=[warning for part in parts for warning in part.warnings],
    )


def main() -> int:
    return run_node(RecorderNode)


if __name__ == "__main__":
    raise SystemExit(main())
