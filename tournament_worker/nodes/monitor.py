"""Follows the other nodes' heartbeats, so that the orchestrator never waits for a dead node."""

import time
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.qos import QoSProfile
from std_srvs.srv import Empty

from tournament_worker.base.errors import DamagedCacheError, InputError, TournamentError
from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode
from tournament_worker.nodes.payloads import NodeStatus

_CALL_AGAIN_S = 2.0
_STALE_S = 3.0
_STUCK_S = 7200.0
"""How long a node may be busy: more than any decision timeout. The writer has no such limit."""
_WITHOUT_STATE = ("recorder", "writer")
"""Started again, these need only their last order."""


class LostHeatError(Exception):
    """A node or simulator that held part of a heat has died. The heat must start again."""


class NodeMonitor:
    def __init__(self, own: GraphNode) -> None:
        self._own = own
        self._silence_s = own.parameter("silence_s", 120.0, "How long a node may go unheard")
        nodes = [node for node in names.node_names(len(own.cars)) if node != "orchestrator"]
        self._spun = time.monotonic()
        self._heard = dict.fromkeys(nodes, self._spun)
        self._statuses: dict[str, NodeStatus] = {}
        self._restarted: list[str] = []
        self._clients: dict[str, Any] = {}
        self.activity: dict[str, str] = {}
        """Shown on `/diagnostics`."""
        own.receive(names.NODE_STATUS, NodeStatus, self._on_status, QoSProfile(depth=100))
        self._diagnostics = own.publisher(DiagnosticArray, names.DIAGNOSTICS)
        own.node.create_timer(1.0, self._publish_diagnostics)

    def gather(self) -> None:
        """Wait for every node, before a heat starts."""
        while len(self._statuses) < len(self._heard):
            self.spin()
        self._restarted.clear()

    def instance_ids(self) -> dict[str, str]:
        return {node: status.instance_id for node, status in self._statuses.items()}

    def spin(self) -> None:
        """Wait a moment for messages. Raises if a node has failed, or has been silent too long."""
        self._own.spin_once()
        for status in self._statuses.values():
            if status.damaged_cache:
                raise DamagedCacheError(status.error)
            if status.error:
                raise (InputError if status.bad_input else TournamentError)(status.error)
            if status.busy_s > _STUCK_S and status.node != "writer":
                raise TournamentError(f"the {status.node} node has been stuck for {_STUCK_S:g} s")
        last_spun, self._spun = self._spun, time.monotonic()
        if self._spun - last_spun > _STALE_S:  # We were busy or suspended, so we heard nothing.
            self._heard = dict.fromkeys(self._heard, self._spun)
        for node, heard in self._heard.items():
            if time.monotonic() - heard > self._silence_s:
                raise TournamentError(
                    f"the {node} node has been silent for {self._silence_s:g} s. "
                    "Run the same command again to resume."
                )

    def until(self, condition: Callable[[], object]) -> None:
        """Wait for a condition. Raises `LostHeatError` if a node restarts meanwhile."""
        while not condition():
            self.spin()
            self.check_heat()

    def check_heat(self) -> None:
        if self._restarted:
            raise LostHeatError(f"the {self._restarted[0]} node died")

    def call(self, service: str) -> None:
        """Call one of the graph's own services during a heat. Each is safe to call twice."""
        if service not in self._clients:
            self._clients[service] = self._own.node.create_client(Empty, service)
        client = self._clients[service]
        self.until(client.service_is_ready)
        while not self._try_call(client):
            pass

    def _try_call(self, client: Any) -> bool:
        future, deadline = client.call_async(Empty.Request()), time.monotonic() + _CALL_AGAIN_S
        try:
            self.until(lambda: future.done() or time.monotonic() > deadline)
            return bool(future.done())
        finally:
            client.remove_pending_request(future)

    def _on_status(self, status: NodeStatus) -> None:
        if status.node not in self._heard:
            return
        last = self._statuses.get(status.node, status)
        if last.instance_id != status.instance_id and status.node not in _WITHOUT_STATE:
            self._restarted.append(status.node)
        self._statuses[status.node], self._heard[status.node] = status, time.monotonic()

    def _publish_diagnostics(self) -> None:
        values = [KeyValue(key=key, value=value) for key, value in self.activity.items()]
        statuses = [
            DiagnosticStatus(name="tournament: orchestrator", message="running", values=values)
        ]
        for node, heard in self._heard.items():
            stale = node not in self._statuses or time.monotonic() - heard > _STALE_S
            level = DiagnosticStatus.STALE if stale else DiagnosticStatus.OK
            text = "silent" if stale else "running"
            statuses.append(DiagnosticStatus(level=level, name=f"tournament: {node}", message=text))
        message = DiagnosticArray(status=statuses)
        message.header.stamp = self._own.node.get_clock().now().to_msg()
        self._diagnostics.publish(message)
