"""Reads the trainer's settings out of the bytes that come with an order."""

import math
import struct
from collections.abc import Iterator
from typing import Any
from uuid import UUID

import numpy as np

from tournament_worker.base.errors import InputError
from tournament_worker.learning.config import changed
from tournament_worker.spec.conditions import Conditions

_ENGINE = UUID("e951342c-4f7e-11ea-b238-784f4387d1f7")
_PARAMETERS = UUID("534c891e-810f-11ea-a9d0-822485860400")
_RESOLUTION, _QUALITY, _TIME_SCALE, _TARGET_FRAME_RATE, _CAPTURE_FRAME_RATE = range(5)
_CONSTANT, _SAMPLER = range(2)
_UNIFORM, _GAUSSIAN, _RANGES = range(3)


class Settings:
    """All that the trainer has set so far."""

    def __init__(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self.sampler_seeds: dict[str, int] = {}
        self._time_scale, self._has_capture_rate = math.inf, False

    @property
    def most_time_scale(self) -> float:
        """As in Unity, a capture frame rate cuts simulated time loose from the clock."""
        return math.inf if self._has_capture_rate else self._time_scale

    def read(self, content: bytes) -> None:
        """Other channels are passed over."""
        for channel, frame in _frames(content):
            if channel == _ENGINE:
                self._set_engine(_Reader(frame, "an engine configuration"))
            elif channel == _PARAMETERS:
                self._set_parameter(_Reader(frame, "an environment parameter"))

    def _set_engine(self, reader: "_Reader") -> None:
        kind = reader.whole()
        if kind == _TIME_SCALE:
            if not (scale := reader.number()) > 0:
                raise InputError(f"the trainer's time_scale is {scale:g}. Keep it above 0.")
            self._time_scale = scale
        elif kind == _CAPTURE_FRAME_RATE:
            self._has_capture_rate = reader.whole() > 0
        elif kind in (_RESOLUTION, _QUALITY, _TARGET_FRAME_RATE):  # Of a window that we lack.
            reader.take(8 if kind == _RESOLUTION else 4)
        else:
            raise reader.malformed(f"has the unknown kind {kind}")

    def _set_parameter(self, reader: "_Reader") -> None:
        name, kind = reader.take(reader.whole()).decode(errors="replace"), reader.whole()
        value: float | dict[str, Any]
        if kind == _CONSTANT:
            value = reader.number()
            self.sampler_seeds.pop(name, None)
        elif kind == _SAMPLER:
            self.sampler_seeds[name], value = reader.whole(), _sampler(reader)
        else:
            raise reader.malformed(f"has the unknown kind {kind}")
        self.conditions = changed(
            self.conditions, {name: value}, "the trainer's environment_parameters"
        )


class _Reader:
    def __init__(self, content: bytes, subject: str) -> None:
        self.rest, self._subject = memoryview(content), subject

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.rest):
            raise self.malformed(f"is cut short: it needs {size} bytes, and has {len(self.rest)}")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return bytes(taken)

    def whole(self) -> int:
        return int(struct.unpack("<i", self.take(4))[0])

    def number(self) -> float:
        """As it was typed: in 32 bits, 0.3 is a little above a limit of 0.3."""
        return float(str(np.frombuffer(self.take(4), "<f4")[0]))

    def malformed(self, why: str) -> InputError:
        return InputError(f"{self._subject} from the trainer {why}. Check its side channels.")


def _frames(content: bytes) -> Iterator[tuple[UUID, bytes]]:
    reader = _Reader(content, "a side-channel frame")
    while reader.rest:
        yield UUID(bytes_le=reader.take(16)), reader.take(reader.whole())


def _sampler(reader: _Reader) -> dict[str, Any]:
    """As a tournament file writes it."""
    kind = reader.whole()
    if kind in (_UNIFORM, _GAUSSIAN):
        return {"uniform" if kind == _UNIFORM else "gaussian": [reader.number(), reader.number()]}
    if kind != _RANGES:
        raise reader.malformed(f"has the unknown sampler {kind}")
    if (ends := reader.whole()) % 2:
        raise reader.malformed(f"has {ends} numbers for its intervals, which take two each")
    return {"ranges": [[reader.number(), reader.number()] for _ in range(ends // 2)]}
