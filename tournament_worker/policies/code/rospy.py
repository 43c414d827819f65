"""Stands in for ROS 1's `rospy`, from which DeepRacer's reward functions read simulated time."""

import functools
from typing import NoReturn, Self

_NANO = 10**9
_now_s = 0.0


def set_clock(now_s: float) -> None:
    global _now_s
    _now_s = now_s


@functools.total_ordering
class _Nanoseconds:
    def __init__(self, secs: float = 0, nsecs: int = 0) -> None:
        self.secs, self.nsecs = divmod(round(secs * _NANO) + nsecs, _NANO)

    @classmethod
    def from_sec(cls, float_secs: float) -> Self:
        return cls(float_secs)

    def to_nsec(self) -> int:
        return self.secs * _NANO + self.nsecs

    def to_sec(self) -> float:
        return self.to_nsec() / _NANO

    def is_zero(self) -> bool:
        return not self

    def __bool__(self) -> bool:
        return bool(self.to_nsec())

    def __hash__(self) -> int:
        return hash(self.to_nsec())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_nsec() == other.to_nsec()

    def __lt__(self, other: Self) -> bool:
        return self.to_nsec() < other.to_nsec()

    def __str__(self) -> str:
        return str(self.to_nsec())

    def __add__(self, other: "_Nanoseconds") -> "_Nanoseconds":
        kind = Time if isinstance(other, Time) else type(self)
        return kind(0, self.to_nsec() + other.to_nsec())

    def __sub__(self, other: "_Nanoseconds") -> "_Nanoseconds":
        kind = Duration if isinstance(other, Time) else type(self)
        return kind(0, self.to_nsec() - other.to_nsec())


class Duration(_Nanoseconds):
    def __mul__(self, factor: float) -> "Duration":
        return Duration(self.to_sec() * factor)

    __rmul__ = __mul__

    def __truediv__(self, other: "Duration | float") -> "Duration | float":
        if isinstance(other, Duration):
            return self.to_nsec() / other.to_nsec()
        return Duration(self.to_sec() / other)


class Time(_Nanoseconds):
    to_time = _Nanoseconds.to_sec

    @staticmethod
    def now() -> "Time":
        return Time(_now_s)


get_rostime = Time.now


def get_time() -> float:
    return _now_s


def _log(*_: object, **__: object) -> None:
    """Dropped, like prints."""


logdebug = loginfo = logwarn = logerr = logfatal = _log


def __getattr__(name: str) -> NoReturn:
    raise AttributeError(f"rospy has only its clock here, and no {name}")
