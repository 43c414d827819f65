"""How SIGINT and SIGTERM stop a node."""

import contextlib
from collections.abc import Iterator

from tournament_worker.base.signals import on_signals


class Interruption:
    """One `KeyboardInterrupt`, however many signals come.

    One Ctrl-C can come from both the terminal and the launcher, and tidying up must survive that.
    """

    def __init__(self) -> None:
        self._holding = self._pending = self._raised = False

    def install(self) -> None:
        on_signals(self._on_signal, self._on_lost)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """A signal that comes during this takes effect at its end."""
        self._holding = True
        try:
            yield
        finally:
            self._holding = False
        if self._pending:
            self._on_signal()

    def _on_lost(self) -> None:
        self._raised = False

    def _on_signal(self) -> None:
        self._pending = self._holding
        if not (self._holding or self._raised):
            self._raised = True
            raise KeyboardInterrupt


interruption = Interruption()
"""There is one for the whole process, since signals reach the whole process."""
