"""`--engine ros`: starts the graph's nodes as processes, and starts again any that dies."""

import logging
import time
from collections import Counter
from collections.abc import Callable

from tournament_worker.base.errors import TournamentError
from tournament_worker.base.processes import stop_children
from tournament_worker.base.relay import RelayedChild, listen
from tournament_worker.bringup.graph import Graph, NodeProcess
from tournament_worker.running.events import Event, HeatFinished, Started
from tournament_worker.storage.locations import open_store

_log = logging.getLogger(__name__)

_SETTLED_S = 30.0
_MOST_QUICK_DEATHS = 8
"""A node that dies this often in a row, each time before it has settled, cannot work here."""


class Supervisor:
    def __init__(self, graph: Graph, out: str, on_event: Callable[[Event], object]) -> None:
        self._graph, self._out, self._on_event = graph, out, on_event
        self._children: dict[NodeProcess, RelayedChild] = {}
        self._started: dict[NodeProcess, float] = {}
        self._quick_deaths: Counter[NodeProcess] = Counter()
        self._known_heats: set[str] | None = None

    def run(self) -> None:
        """Returns when the tournament is finished. Raises the error that a node reports."""
        graph = self._graph
        try:
            while True:
                for node in (graph.orchestrator, *graph.others):
                    if node not in self._children:
                        self._children[node] = RelayedChild(node.command, graph.environment)
                        self._started[node] = time.monotonic()
                listen(self._children.values(), self._pass_on)
                orchestrator = self._children[graph.orchestrator]
                if (status := orchestrator.process.poll()) is None:
                    for node in graph.others:
                        if self._children[node].process.poll() is not None:
                            self._on_death(node)
                elif status < 0:
                    self._on_death(graph.orchestrator)
                    self._stop()  # The others' orders died with it: resume afresh.
                else:
                    break
        finally:
            self._stop()
        orchestrator.require_success("the orchestrator node")

    def _pass_on(self, event: Started | HeatFinished) -> None:
        """The caller hears of one start and of each heat once, even if the orchestrator dies."""
        if self._known_heats is None:
            self._known_heats = set(event.stored if isinstance(event, Started) else ())
        elif isinstance(event, Started):
            self._catch_up(event, self._known_heats)
            return
        else:
            self._known_heats.add(event.id)
        self._on_event(event)

    def _catch_up(self, event: Started, known: set[str]) -> None:
        """Pass on the heats that an orchestrator stored just before it died."""
        from tournament_worker.competition.summary import summarize  # Both are slow to load.
        from tournament_worker.outputs.stored import StoredOutput

        stored = StoredOutput(open_store(self._out))
        for heat in sorted(set(event.stored) - known):
            summary = summarize(stored.record(heat))
            self._pass_on(HeatFinished.of(heat, summary, len(known) + 1, event.expected))

    def _stop(self) -> None:
        stop_children(child.process for child in self._children.values())
        while self._children:
            self._children.popitem()[1].close()

    def _on_death(self, node: NodeProcess) -> None:
        child = self._children.pop(node)
        child.close()
        child.raise_reported_error()
        cause = f"the {node.name} node ended with status {child.process.returncode}"
        quick = time.monotonic() - self._started[node] < _SETTLED_S
        self._quick_deaths[node] = self._quick_deaths[node] + 1 if quick else 0
        if self._quick_deaths[node] == _MOST_QUICK_DEATHS:
            raise TournamentError(f"{cause}, {_MOST_QUICK_DEATHS} times in a row")
        _log.warning("%s; starting it again", cause)
