"""Keeps `results.json` and a provisional report up to date while the heats are raced."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import TypeAlias

from tournament_worker.base.errors import InputError
from tournament_worker.competition.plan import Plan
from tournament_worker.competition.progress import Progress
from tournament_worker.competition.summary import HeatSummaries
from tournament_worker.outputs import layout
from tournament_worker.outputs.report.document import report_page
from tournament_worker.outputs.results import results_files
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.storage.locations import is_s3

_MOST_SHARE, _USUAL_SHARE = 0.03, 0.005
"""Of the time, for rewriting the results, and again for the report."""
_MOST_LAG = 0.25
"""The usual share is raised if a file would otherwise miss more than this of the run so far."""
_LAST_WRITE_S = 3.0
"""How long a stop waits for a write that is under way. Beyond that, S3 must be away."""

Maker: TypeAlias = Callable[[Progress, HeatSummaries], dict[str, bytes]]


@dataclass
class _Edition:
    make: Maker
    heats: int = 0
    """How many the stored one counts."""
    next_write: float = 0.0


class Interim:
    """On S3 a thread makes and writes the files, so that an outage does not stop the racing."""

    def __init__(
        self,
        stored: StoredOutput,
        plan: Plan,
        on_results: Callable[[Progress, HeatSummaries], None],
    ) -> None:
        self._stored, self._plan, self._on_results = stored, plan, on_results
        self._report, self._table = _Edition(self._report_file), _Edition(self._results_files)
        # Its thread is a daemon: a write that is waiting out an outage must not delay Ctrl-C.
        self._background = ThreadPool(1) if is_s3(stored.store.location) else None
        self._writing: AsyncResult[None] | None = None
        self._closed = False
        self._began = time.monotonic()

    def write(self, progress: Progress, results: HeatSummaries) -> None:
        """Write both at once. The next heat is not made to wait for its turn."""
        for edition in (self._report, self._table):
            self._store(edition, progress, results)
        self._on_results(progress, results)

    def refresh(self, results: HeatSummaries) -> None:
        """Write whatever is out of date and has its turn. Raises what stopped an earlier write."""
        if self._writing and not self._writing.ready():
            return
        self.finish()
        started = time.monotonic()
        editions = (self._report, self._table)
        due = [one for one in editions if one.heats != len(results) and started >= one.next_write]
        if not due:
            return
        progress = self._plan.progress(results)
        progress_s = time.monotonic() - started
        if progress.complete:  # Complete results are written last, after the final report.
            self._report.heats = self._table.heats = len(results)
            return
        if self._background:
            job = (due, progress, dict(results), progress_s)
            self._writing = self._background.apply_async(self._store_in_turn, job)
        else:
            self._store_in_turn(due, progress, results, progress_s)
        if self._table in due:
            self._on_results(progress, results)

    def finish(self) -> None:
        """Wait for the last write, or it might overwrite the final files."""
        if self._writing:
            self._writing.get()

    def is_idle_soon(self) -> bool:
        if self._writing:
            self._writing.wait(_LAST_WRITE_S)
            return self._writing.ready() and self._writing.successful()
        return True

    def close(self) -> None:
        self._closed = True
        if self._background:
            self._background.close()

    def _store_in_turn(
        self, due: list[_Edition], progress: Progress, results: HeatSummaries, progress_s: float
    ) -> None:
        # Waiting for S3 takes nothing from the racing.
        clock = time.thread_time if self._background else time.monotonic
        for edition in due:
            started = clock()
            self._store(edition, progress, results)
            cost_s, now = progress_s + clock() - started, time.monotonic()
            usual_s = min(cost_s / _USUAL_SHARE, (now - self._began) * _MOST_LAG)
            edition.next_write = now + max(cost_s / _MOST_SHARE, usual_s)

    def _store(self, edition: _Edition, progress: Progress, results: HeatSummaries) -> None:
        for key, content in edition.make(progress, results).items():
            if not self._closed:
                self._stored.store.write(key, content)
        edition.heats = len(results)

    def _results_files(self, progress: Progress, results: HeatSummaries) -> dict[str, bytes]:
        return results_files(self._plan.tournament, progress, results, self._plan.entrants)

    def _report_file(self, progress: Progress, results: HeatSummaries) -> dict[str, bytes]:
        with contextlib.suppress(InputError):  # The end of the run tells of a record that has gone.
            if results:
                return {layout.REPORT: report_page(self._stored, self._plan, progress, results)}
        return {}
