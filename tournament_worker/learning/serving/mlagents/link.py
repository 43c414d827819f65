"""The connection to the trainer, which is the gRPC server. It answers each call with an order."""

import contextlib
from collections.abc import Iterator

import grpc
from google.protobuf.message import DecodeError

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.learning.serving.mlagents.messages import METHOD, OK, STOP, Envelope, Message
from tournament_worker.live.address import Address

_OPTIONS = {
    "grpc.enable_http_proxy": 0,
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 500,
}
_FAREWELL_S = 2.0
_HUNG_UP = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED, grpc.StatusCode.UNKNOWN)
"""A trainer that closes may stop its server, or break its handler's pipe, before it answers."""


class TrainerClosedError(Exception):
    """The usual end of a session."""


class Link:
    def __init__(self, channel: grpc.Channel, address: Address) -> None:
        self._call, self._address = channel.unary_unary(METHOD), address

    def greet(self, introduction: Message, wait_s: float) -> Message:
        """Wait for a trainer to listen, and return its greeting."""
        try:
            answer = self._send({"introduction": introduction}, timeout=wait_s, wait_for_ready=True)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
                raise TournamentError(
                    f"no trainer answered at {self._address} within {wait_s:g} s. Start "
                    "mlagents-learn without --env, and check --port."
                ) from error
            raise InputError(
                f"what listens at {self._address} is no ML-Agents trainer ({error.details()}). "
                "Check --port."
            ) from error
        if not answer.HasField("greeting"):
            raise InputError(
                f"the trainer at {self._address} sent no greeting, so it may be talking to "
                "another environment. Start it again."
            )
        return answer.greeting

    def exchange(self, from_us: Message) -> Message:
        """Return the next order. It has no deadline: a trainer may learn for a long time."""
        try:
            answer = self._send(from_us)
        except grpc.RpcError as error:
            if error.code() in _HUNG_UP:
                raise TrainerClosedError from error
            hint = " Lower --envs." * (error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED)
            raise TournamentError(
                f"the trainer refused a step: {error.details()}.{hint}"
            ) from error
        if not answer.HasField("order"):
            raise InputError("the trainer sent a message with no command. Use ML-Agents' client.")
        return answer.order

    def say_farewell(self) -> None:
        """Otherwise the trainer would notice only at its timeout."""
        with contextlib.suppress(grpc.RpcError):
            self._call(Envelope(header={"status": STOP}).SerializeToString(), timeout=_FAREWELL_S)

    def _send(self, from_us: Message, **waiting: float) -> Message:
        request = Envelope(header={"status": OK}, from_us=from_us).SerializeToString()
        try:
            answer = Envelope.FromString(self._call(request, **waiting))
        except DecodeError as error:
            raise InputError(
                f"the answer from {self._address} is no ML-Agents message. Check --port."
            ) from error
        if not answer.header.status:
            raise InputError(f"the answer from {self._address} has no status. Check --port.")
        if answer.header.status != OK:
            raise TrainerClosedError
        return answer.from_trainer


@contextlib.contextmanager
def connected(address: Address) -> Iterator[Link]:
    """Ends quietly when the trainer closes, and tells the trainer if we fail."""
    with grpc.insecure_channel(f"dns:///{address}", list(_OPTIONS.items())) as channel:
        link = Link(channel, address)
        try:
            yield link
        except TrainerClosedError:
            pass
        except BaseException:
            link.say_farewell()
            raise
