"""Turns SIGINT and SIGTERM into an exception, at a moment when that is safe."""

import signal
import threading
import traceback
from collections.abc import Callable
from types import FrameType

from tournament_worker.base.starting import SIGNALS

_AGAIN_S = 0.01


def interrupt() -> None:
    raise KeyboardInterrupt


def on_signals(action: Callable[[], None]) -> None:
    """Call `action` for each signal, once any import that it came in is over."""

    def handle(number: int, frame: FrameType | None) -> None:
        if not is_importing(frame):
            action()
            return
        again = threading.Timer(_AGAIN_S, signal.pthread_kill, (threading.get_ident(), number))
        again.daemon = True
        again.start()

    for number in SIGNALS:  # A shell starts background jobs deaf to SIGINT.
        signal.signal(number, handle)


def is_importing(frame: FrameType | None) -> bool:
    """An import may swallow a `KeyboardInterrupt`, print it, or turn it into an `ImportError`."""
    callers = traceback.walk_stack(frame) if frame else ()
    return any(caller.f_code.co_filename.startswith("<frozen importlib") for caller, _ in callers)
