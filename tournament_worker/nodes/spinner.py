"""Waits for a node's messages, and hands them over on the main thread."""

from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.executors import SingleThreadedExecutor

from tournament_worker.nodes.interruption import interruption

try:
    from rclpy.experimental import EventsExecutor
except ImportError:  # Older distributions lack it. They race more slowly, to the same result.
    EventsExecutor = SingleThreadedExecutor


class Spinner:
    """With `eager`, on rclpy's events executor, which builds no wait set for each message.

    That saves a race a fifth of its time. It prints any exception that passes through it as fatal,
    so none does: callbacks run, and signals take effect, once it has returned.
    """

    def __init__(self, node: Any, eager: bool) -> None:
        self._executor = (EventsExecutor if eager else SingleThreadedExecutor)(context=node.context)
        self._executor.add_node(node)
        self._arrived: deque[tuple[Callable[[Any], None], Any]] = deque()

    def deferred(self, callback: Callable[[Any], None]) -> Callable[[Any], None]:
        """What to give a subscription in place of `callback`."""
        return lambda message: self._arrived.append((callback, message))

    def spin_once(self, timeout_s: float) -> bool:
        """Return whether a message came."""
        with interruption.held():
            self._executor.spin_once(timeout_s)
        has_come = bool(self._arrived)
        while self._arrived:
            callback, message = self._arrived.popleft()
            callback(message)
        return has_come

    def let_go(self) -> None:
        """An executor keeps a destroyed subscription alive, until it is given its node anew."""
        (node,) = self._executor.get_nodes()
        self._executor.remove_node(node)
        with interruption.held():
            self._executor.spin_once(0)
        self._executor.add_node(node)

    def close(self) -> None:
        self._executor.shutdown()
