"""The messages: MessagePack, with NumPy's values laid out as msgpack-numpy lays them out.

That library is not used, because it unpickles what a message calls an array of objects.
"""

import re
from typing import Any

import msgpack
import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError
from tournament_worker.race.steps import Status

REQUEST_LIMIT_BYTES = 4096
"""The client's own requests are under 200 bytes."""

_ENDINGS = (
    Status.LAP_COMPLETE,
    Status.CRASHED,
    Status.OFF_TRACK,
    Status.REVERSED,
    Status.IMMOBILIZED,
    Status.TIME_UP,
)
_NUMBER_TYPE = re.compile(r"[<>|](b1|[iu][1248]|f[248])")
_EXPECTED = 'Send {"ready": 1} or {"action": ...} in MessagePack, as the deepracer package does.'


def read_request(parts: list[bytes]) -> list[float] | None:
    """The numbers of an action, or None if the client says that it is ready."""
    if (size := sum(map(len, parts))) > REQUEST_LIMIT_BYTES:
        raise InputError(f"the message has {size:,} bytes; the limit is {REQUEST_LIMIT_BYTES:,}.")
    if len(parts) != 1:
        raise InputError(f"the message has {len(parts)} parts, not one. {_EXPECTED}")
    try:
        request = msgpack.unpackb(parts[0], object_hook=_numbers)
    except (ValueError, msgpack.UnpackException) as error:
        raise InputError(f"the message is malformed. {_EXPECTED}") from error
    if not isinstance(request, dict) or request.keys().isdisjoint(("ready", "action")):
        raise InputError(f"the message is not a known request. {_EXPECTED}")
    if "action" not in request:
        return None
    action = request["action"]
    values = action if isinstance(action, list) else [action]
    if not all(isinstance(value, int | float) for value in values):
        raise InputError("the action must be a number, or a list or an array of numbers.")
    return values


def step_reply(
    observation: dict[str, Table], reward_params: dict[str, Any], status: Status, is_over: bool
) -> bytes:
    """The client moves the channels of a picture from the last axis to the first."""
    arrays = {
        name: _array(np.dstack(tuple(values)) if values.ndim == 3 else values)
        for name, values in observation.items()
    }
    return _reply({"_next_state": arrays}, is_over, reward_params, _flags(status))


def error_reply(problem: str) -> bytes:
    """The client knows no errors. But it logs an ending that it does not know, and then raises
    for want of an observation. With `steps` at 1, its `reset` does the same.
    """
    flags = _flags(Status.IN_PROGRESS) | {f"The server refused the message: {problem}": True}
    return _reply({"error": problem}, True, {"steps": 1}, flags)


def _reply(
    body: dict[str, Any], is_over: bool, reward_params: dict[str, Any], flags: dict[str, bool]
) -> bytes:
    info = {"reward_params": reward_params, "episode_status": flags}
    return bytes(msgpack.packb(body | {"_game_over": is_over, "_goal": None, "info": info}))


def _flags(status: Status) -> dict[str, bool]:
    return {ending.name.lower(): ending == status for ending in _ENDINGS}


def _array(values: Table) -> dict[bytes, object]:
    layout = {b"nd": True, b"type": values.dtype.str, b"kind": b"", b"shape": values.shape}
    return {**layout, b"data": values.tobytes()}


def _numbers(mapping: dict[Any, Any]) -> object:
    """A NumPy array as a flat list, and a NumPy number as a plain one."""
    if b"nd" not in mapping:
        return mapping
    kind, data = mapping.get(b"type"), mapping.get(b"data")
    if not (isinstance(kind, str) and _NUMBER_TYPE.fullmatch(kind) and isinstance(data, bytes)):
        raise InputError("the message holds an array of something other than plain numbers.")
    values = np.frombuffer(data, kind)
    return values.tolist() if mapping[b"nd"] else values.item()
