"""Ctrl-C in the process of `ros2 launch`.

Launch hears of the signal through a socket, and shuts down. Python also raises `KeyboardInterrupt`
in whatever launch is doing, which launch drops without a word, and then it may exit with status 0.
"""

import asyncio
import contextlib
import signal
from collections.abc import Iterator
from types import FrameType

from tournament_worker.base.errors import TournamentError
from tournament_worker.base.signals import is_fragile


class CtrlC:
    def __init__(self) -> None:
        self._pressed = self._may_raise = False

    def listen(self) -> None:
        """From now on, while an event loop runs, a Ctrl-C is noted and not raised."""
        signal.signal(signal.SIGINT, self._on_signal)

    def check(self) -> None:
        """Raise if there has been one since the last check."""
        pressed, self._pressed = self._pressed, False
        if pressed:
            raise TournamentError("interrupted")

    @contextlib.contextmanager
    def checked(self) -> Iterator[None]:
        """For work that may wait long. One before or during it raises as `check` does."""
        try:
            with contextlib.suppress(KeyboardInterrupt):
                try:
                    self._may_raise = True
                    self.check()
                    yield
                finally:
                    self._may_raise = False
        finally:
            self.check()

    def _on_signal(self, _: int, frame: FrameType | None) -> None:
        try:
            asyncio.get_running_loop()
        except RuntimeError:  # The program that launched us has gone on to other things.
            raise KeyboardInterrupt from None
        self._pressed = True
        if self._may_raise and not is_fragile(frame):
            self._may_raise = False
            raise KeyboardInterrupt


ctrl_c = CtrlC()
"""There is one for the whole process, since launch may load a file several times."""
