"""Resumes a run from within, so that its caller sees one run."""

import logging
from collections.abc import Callable
from typing import TypeVar

from tournament_worker.base.errors import DamagedCacheError
from tournament_worker.running.events import Event, HeatFinished, Started
from tournament_worker.storage.locations import open_store

Result = TypeVar("Result")

_log = logging.getLogger(__name__)

_MOST_REBUILDS = 8
"""In a row, with no heat finished in between."""


class Resumption:
    def __init__(self, on_event: Callable[[Event], object]) -> None:
        self._on_event = on_event
        self._known: set[str] | None = None
        self._rebuilds = 0

    def despite_damage(self, work: Callable[[], Result]) -> Result:
        """Start again if the cache is damaged meanwhile: finding models and tracks rebuilds it."""
        while True:
            try:
                return work()
            except DamagedCacheError:
                self._rebuilds += 1
                if self._rebuilds > _MOST_REBUILDS:
                    raise
                _log.warning("the cache was damaged while in use; rebuilding it")

    def pass_on(self, out: str, event: Event) -> None:
        """The caller hears of one start and of each heat once, however often the run starts."""
        if isinstance(event, Started):
            if self._known is not None:
                self._catch_up(out, event, self._known)
                return
            self._known = set(event.stored)
        elif isinstance(event, HeatFinished) and self._known is not None:
            self._known.add(event.id)
            self._rebuilds = 0
        self._on_event(event)

    def _catch_up(self, out: str, event: Started, known: set[str]) -> None:
        """Pass on the heats that were stored just before the break."""
        from tournament_worker.competition.summary import summarize  # Both are slow to load.
        from tournament_worker.outputs.stored import StoredOutput

        stored = StoredOutput(open_store(out))
        for heat in sorted(set(event.stored) - known):
            summary = summarize(stored.record(heat))
            self.pass_on(out, HeatFinished.of(heat, summary, len(known) + 1, event.expected))
