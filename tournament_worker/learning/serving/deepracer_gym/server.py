"""The ZeroMQ socket: takes each request to `Clients`, and tells it who has gone."""

import contextlib
import errno
import logging
import socket
from collections.abc import Iterator
from typing import Any, NoReturn, cast

import zmq
from zmq.utils.monitor import recv_monitor_message

from tournament_worker.base.errors import InputError
from tournament_worker.learning.serving.deepracer_gym.clients import Clients
from tournament_worker.live.address import Address

_PART_LIMIT_BYTES = 64 * 2**20
"""ZeroMQ hangs up on a part that is longer, without reading it."""
_QUEUED_MESSAGES = 4
"""For each connection. The client has one request under way at a time."""
_WAKE_MS = 500
"""Python runs a signal's handler only between calls."""

_log = logging.getLogger(__name__)


class Server:
    def __init__(self, router: "zmq.Socket[bytes]", monitor: "zmq.Socket[bytes]") -> None:
        self._router, self._monitor = router, monitor
        self._peers: dict[int, bytes] = {}
        """By file descriptor, which is all that the monitor tells of a connection."""

    @property
    def address(self) -> Address:
        host, port = self._router.getsockopt_string(zmq.LAST_ENDPOINT).split("//")[1].split(":")
        return Address(host, int(port))

    def serve(self, clients: Clients) -> NoReturn:
        poller = zmq.Poller()
        poller.register(self._router, zmq.POLLIN)
        poller.register(self._monitor, zmq.POLLIN)
        while True:
            has_request = self._router in dict(poller.poll(_WAKE_MS))
            frames = self._router.recv_multipart(copy=False) if has_request else []
            self._note_departures(clients)  # First, since the sender may have a leaver's number.
            if frames:
                self._answer(clients, frames)

    def _answer(self, clients: Clients, frames: list[zmq.Frame]) -> None:
        """The frames are the sender's name, an empty one if it is a REQ socket, and its message."""
        parts, descriptor = [frame.bytes for frame in frames], cast(Any, frames[-1]).get(zmq.SRCFD)
        peer, start = parts[0], parts.index(b"") + 1 if b"" in parts else 1
        if self._peers.setdefault(descriptor, peer) != peer:
            clients.leave(self._peers[descriptor])
            self._peers[descriptor] = peer
        self._router.send_multipart([*parts[:start], clients.answer(peer, parts[start:])])

    def _note_departures(self, clients: Clients) -> None:
        while self._monitor.poll(0):
            descriptor = int(recv_monitor_message(self._monitor)["value"])
            if peer := self._peers.pop(descriptor, None):
                clients.leave(peer)
            else:
                _log.info(
                    "A connection has ended with no request read: it closed at once, spoke no "
                    "ZeroMQ, or sent over %d MiB.",
                    _PART_LIMIT_BYTES // 2**20,
                )


@contextlib.contextmanager
def listening(address: Address) -> Iterator[Server]:
    with zmq.Context() as context, context.socket(zmq.ROUTER) as router:
        router.linger, router.hwm, router.maxmsgsize = 0, _QUEUED_MESSAGES, _PART_LIMIT_BYTES
        with router.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
            try:
                _bind(router, address)
                yield Server(router, monitor)
            finally:
                router.disable_monitor()


def _bind(router: "zmq.Socket[bytes]", address: Address) -> None:
    """The client speaks IPv4 only."""
    try:
        router.bind(f"tcp://{socket.gethostbyname(address.host)}:{address.port}")
    except (zmq.ZMQError, OSError, UnicodeError) as error:
        problem = {
            errno.EADDRINUSE: "the port is in use. Choose another with --port, or use the server "
            "that is there: one serves many environments.",
            errno.EACCES: "you may not use that port. Choose one from 1024 up.",
        }.get(
            getattr(error, "errno", 0),
            "the host is not an IPv4 address of this machine. Leave out --host, or use 0.0.0.0.",
        )
        raise InputError(f"cannot serve on {address}: {problem}") from error
