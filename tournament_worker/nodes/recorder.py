"""The recorder node: encodes each car's MP4 for as long as it was subscribed to.

It draws the frames from the heat's logged steps once the heat is over, while the next one races.
No picture crosses the network, no frame is dropped, and `tournament render` gives the same video.
"""

import functools
import math
import queue
import threading
import time
from pathlib import Path

from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock

from tournament_worker.base.errors import TournamentError
from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode, run_node
from tournament_worker.nodes.payloads import Film, FilmJob, FilmReport, FilmResult, Spans
from tournament_worker.outputs.clips import WHOLE_HEAT
from tournament_worker.outputs.heat_files import add_videos, read_record
from tournament_worker.outputs.outbox import Upload
from tournament_worker.outputs.ros.making import Message
from tournament_worker.outputs.ros.names import CLOCK

_FOR_EVER = 1e15


class RecorderNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("recorder", wakes_each_step=True)
        self._clock_s = 0.0
        self._windows: list[list[tuple[float, float]]] = [[] for _ in self.cars]
        """By slot: from which second of `/clock` until which it was subscribed to."""
        self._results: dict[str, FilmResult] = {}
        self._jobs: queue.SimpleQueue[tuple[str, str, Spans]] = queue.SimpleQueue()
        self._filmed: queue.SimpleQueue[tuple[str, FilmResult]] = queue.SimpleQueue()
        self._filming_since = math.inf
        self._failure = TournamentError("the recorder's encoder has ended")
        self._encoder = threading.Thread(target=self._encode, name="encoder", daemon=True)
        self._encoder.start()

        self._report = self.sender(names.FILM_REPORT)
        self.receive(names.FILM_ORDER, Film, self._on_order)
        self.subscribe(Clock, CLOCK, self._on_clock, qos_profile_sensor_data)
        for slot, car in enumerate(self.cars):
            self.serve(f"{car}/{names.SUBSCRIBE_MP4}", functools.partial(self._subscribe, slot))
            self.serve(f"{car}/{names.UNSUBSCRIBE_MP4}", functools.partial(self._unsubscribe, slot))

    def work(self) -> None:
        while self._encoder.is_alive():
            self.spin_once()
            while not self._filmed.empty():
                folder, self._results[folder] = self._filmed.get()
                self._report(FilmReport(results=self._results))
        raise self._failure

    def busy_s(self) -> float:
        return max(super().busy_s(), time.monotonic() - self._filming_since)

    def _on_clock(self, message: Message) -> None:
        self._clock_s = message.clock.sec + message.clock.nanosec / 1e9

    def _subscribed(self, slot: int) -> bool:
        return bool(self._windows[slot]) and self._windows[slot][-1][1] == _FOR_EVER

    def _subscribe(self, slot: int) -> None:
        if not self._subscribed(slot):
            self._windows[slot].append((self._clock_s, _FOR_EVER))

    def _unsubscribe(self, slot: int) -> None:
        if self._subscribed(slot):
            self._windows[slot][-1] = (self._windows[slot][-1][0], self._clock_s)

    def _on_order(self, order: Film) -> None:
        self._results = {key: done for key, done in self._results.items() if key in order.jobs}
        for folder, job in order.jobs.items():
            is_known = job.spans is not None or job.recorder == self.instance_id
            if is_known and folder not in self._results:
                spans = self._take_spans(job) if job.spans is None else job.spans
                self._results[folder] = FilmResult(spans=spans, done=not spans)
                if spans:
                    self._jobs.put((folder, job.heat, spans))
        self._report(FilmReport(results=self._results))

    def _take_spans(self, job: FilmJob) -> Spans:
        """End every subscription with its heat, since a car has another entrant in the next."""
        spans: Spans = {}
        for slot, windows in enumerate(self._windows):
            for window in windows:
                start, stop = (round(time_s * job.rate_hz) - job.first_tick for time_s in window)
                first, last = max(start, 0), min(stop, job.rows)
                if first < last:
                    spans.setdefault(slot, []).append((first, last))
            windows.clear()
        return spans

    def _encode(self) -> None:
        while True:
            folder, heat, spans = self._jobs.get()
            self._filming_since = time.monotonic()
            try:
                self._filmed.put((folder, _film(Upload(Path(folder)), heat, spans)))
            except TournamentError as error:
                self._failure = error
                return
            self._filming_since = math.inf


def _film(upload: Upload, heat: str, spans: Spans) -> FilmResult:
    try:
        record, trials = read_record(upload, heat)
    except FileNotFoundError:  # The orchestrator has given this attempt up.
        return FilmResult(spans=spans, done=True)
    whole = (0, sum(len(trial.cars) for trial in trials))
    rows = {
        slot: [WHOLE_HEAT if span == whole else range(*span) for span in spans[slot]]
        for slot in spans
        if slot < len(record.cars)
    }
    footage = add_videos(upload, record, trials, record.order.views or ("pip",), rows)
    return FilmResult(spans=spans, done=True, keys=footage.keys, warnings=footage.warnings)


def main() -> int:
    return run_node(RecorderNode)


if __name__ == "__main__":
    raise SystemExit(main())
