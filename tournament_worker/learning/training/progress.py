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
    """Counts steps from `done` up to `goal`. The rate includes updates and evaluations."""

    def __init__(self, done: int, goal: int) -> None:
        self._first, self._goal = done, goal
        self._started_s = self._line_s = time.monotonic()
        self._bar = progress.Progress(
            progress.BarColumn(),
            "{task.description}",
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=goal - done)

    def __enter__(self) -> Self:
        if self._bar.console.is_terminal:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def update(self, done: int) -> None:
        done, now_s = min(done, self._goal), time.monotonic()
        if done <= self._first:
            return
        if self._bar.live.is_started:
            words = self._words(done, now_s)
            self._bar.update(self._task, completed=done - self._first, description=words)
        elif now_s >= self._line_s + _LINE_EVERY_S:
            self._line_s = now_s
            logger.info("%s", self._words(done, now_s))

    def _words(self, done: int, now_s: float) -> str:
        rate = (done - self._first) / (now_s - self._started_s)
        left = timedelta(seconds=round((self._goal - done) / rate))
        return f"{done:,} of {self._goal:,} steps, {rate:,.0f} a second, about {left} left"
