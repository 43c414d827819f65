"""How far training has come, and the time left: a bar in a terminal, and plain lines in a log."""

import logging
import time
from datetime import timedelta
from typing import Self

from rich import progress
from rich.console import Console

_LINE_EVERY_S = 15.0

logger = logging.getLogger(__name__)


class Progress:
    """Counts steps from `done` up to `goal`. The rate includes updates and evaluations.

    It is measured from the first step, since what comes before that does not come again.
    """

    def __init__(self, done: int, goal: int) -> None:
        self._first, self._goal = done, goal
        self._start: tuple[int, float] | None = None
        """The steps done, and the time."""
        self._line_s: float | None = None
        self._bar = progress.Progress(
            progress.BarColumn(),
            "{task.description}",
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("starting", total=goal - done)

    def __enter__(self) -> Self:
        if self._bar.console.is_terminal:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def step(self, done: int) -> None:
        now_s = time.monotonic()
        if self._start is None:
            self._start = done, now_s
        elif self._bar.live.is_started:
            words = self._words(done)
            self._bar.update(self._task, completed=done - self._first, description=words)
        elif now_s >= (self._line_s or self._start[1]) + _LINE_EVERY_S:
            self._log(done)

    def updated(self, done: int) -> None:
        """The first update tells the true rate, and a log gets that at once."""
        if self._line_s is None and not self._bar.live.is_started:
            self._log(done)

    def _log(self, done: int) -> None:
        self._line_s = time.monotonic()
        logger.info("%s", self._words(done))

    def _words(self, done: int) -> str:
        assert self._start
        first, started_s = self._start
        rate = (done - first) / (time.monotonic() - started_s)
        left = timedelta(seconds=round((self._goal - done) / rate))
        ending = f"about {left} left" if done < self._goal else "finishing"
        return f"{done:,} of {max(self._goal, done):,} steps, {rate:,.0f} a second, {ending}"
