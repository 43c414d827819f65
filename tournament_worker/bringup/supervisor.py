"""`--engine ros`: starts the graph's nodes as processes, and starts again any that dies."""

import importlib.util
import logging
import os
import subprocess
import time
from collections import Counter

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.base.processes import Child, start_child, stop_children
from tournament_worker.bringup.graph import Graph, NodeProcess

_log = logging.getLogger(__name__)

_POLL_S = 0.05
_SETTLED_S = 30.0
_MOST_QUICK_DEATHS = 8
"""A node that dies this often in a row, each time before it has settled, cannot work here."""


def run_graph(graph: Graph) -> int:
    """Run the tournament, and return the orchestrator's exit status."""
    if not importlib.util.find_spec("rclpy"):
        raise InputError(
            "ROS 2 is not installed. Source one, install this package's extra `ros`, "
            "or use --engine local."
        )
    supervisor = _Supervisor(graph)
    try:
        return supervisor.run()
    finally:
        supervisor.stop()


class _Supervisor:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._children: dict[NodeProcess, Child] = {}
        self._started: dict[NodeProcess, float] = {}
        self._quick_deaths: Counter[NodeProcess] = Counter()

    def run(self) -> int:
        while True:
            for node in (self._graph.orchestrator, *self._graph.others):
                if node not in self._children:
                    self._start(node)
            time.sleep(_POLL_S)
            status = self._children[self._graph.orchestrator].poll()
            if status is not None and status >= 0:
                return status
            if status is not None:
                self._on_death(self._graph.orchestrator)
                self.stop()  # The others' orders died with it: resume afresh.
                continue
            for node in self._graph.others:
                if self._children[node].poll() is not None:
                    self._on_death(node)

    def stop(self) -> None:
        stop_children(self._children.values())
        self._children = {}

    def _start(self, node: NodeProcess) -> None:
        environment = os.environ | self._graph.environment
        self._children[node] = start_child(node.command, env=environment, stdin=subprocess.DEVNULL)
        self._started[node] = time.monotonic()

    def _on_death(self, node: NodeProcess) -> None:
        cause = f"the {node.name} node ended with status {self._children.pop(node).returncode}"
        quick = time.monotonic() - self._started[node] < _SETTLED_S
        self._quick_deaths[node] = self._quick_deaths[node] + 1 if quick else 0
        if self._quick_deaths[node] == _MOST_QUICK_DEATHS:
            raise TournamentError(f"{cause}, {_MOST_QUICK_DEATHS} times in a row")
        _log.warning("%s; starting it again", cause)
