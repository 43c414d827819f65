"""`--engine ros`: starts the graph's nodes as processes, and starts again any that dies."""

import logging
import time
from collections import Counter
from collections.abc import Callable

from tournament_worker.base.errors import TournamentError
from tournament_worker.base.processes import stop_children
from tournament_worker.base.relay import RelayedChild, listen
from tournament_worker.bringup.graph import Graph, NodeProcess
from tournament_worker.running.events import Event

_log = logging.getLogger(__name__)

_SETTLED_S = 30.0
_MOST_QUICK_DEATHS = 8
"""A node that dies this often in a row, each time before it has settled, cannot work here."""


class Supervisor:
    def __init__(self, graph: Graph, on_event: Callable[[Event], object]) -> None:
        self._graph, self._on_event = graph, on_event
        self._children: dict[NodeProcess, RelayedChild] = {}
        self._started: dict[NodeProcess, float] = {}
        self._quick_deaths: Counter[NodeProcess] = Counter()

    def run(self) -> None:
        """Returns when the tournament is finished. Raises the error that a node reports."""
        graph = self._graph
        try:
            while True:
                for node in (graph.orchestrator, *graph.others):
                    if node not in self._children:
                        self._children[node] = RelayedChild(node.command, graph.environment)
                        self._started[node] = time.monotonic()
                listen(self._children.values(), self._on_event)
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
