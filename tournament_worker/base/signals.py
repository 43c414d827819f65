"""Turns SIGINT and SIGTERM into an exception, at a moment when it will not be lost."""

import signal
import sys
import threading
import traceback
from collections.abc import Callable
from types import FrameType

from tournament_worker.base.starting import SIGNALS

_AGAIN_S = 0.01
_FRAGILE = ("<frozen importlib", "/llvmlite/")
"""An import, or a call from Numba to LLVM, may swallow an exception or turn it into another."""


def interrupt() -> None:
    raise KeyboardInterrupt


def on_signals(action: Callable[[], None], on_lost: Callable[[], None] = lambda: None) -> None:
    """Call `action` for each signal, once any fragile code that it came in is over.

    Python drops an exception in a destructor. Then `on_lost` is called, and `action` again.
    """

    def handle(number: int, frame: FrameType | None) -> None:
        if is_fragile(frame):
            _send_again(number)
        else:
            action()

    def on_dropped(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type is KeyboardInterrupt:
            on_lost()
            _send_again(signal.SIGINT)
        else:
            sys.__unraisablehook__(dropped)

    sys.unraisablehook = on_dropped
    for number in SIGNALS:  # A shell starts background jobs deaf to SIGINT.
        signal.signal(number, handle)


def is_fragile(frame: FrameType | None) -> bool:
    """Whether this is no place to raise `KeyboardInterrupt`. Nor is the hook for a dropped one."""
    codes = [caller.f_code for caller, _ in traceback.walk_stack(frame)] if frame else []
    return any(
        code.co_name == "on_dropped" or any(part in code.co_filename for part in _FRAGILE)
        for code in codes
    )


def _send_again(number: int) -> None:
    again = threading.Timer(_AGAIN_S, signal.pthread_kill, (threading.main_thread().ident, number))
    again.daemon = True
    again.start()
