"""A run's progress on stderr: a bar in a terminal, and plain lines in a log."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from tournament_worker.outputs.text_table import printable
from tournament_worker.race.record import CarResult, HeatRecord

_EVERY_HEAT_UP_TO = 100
_LINE_EVERY_S = 5.0


class ProgressBar:
    def __init__(self, done: int, expected: int) -> None:
        self._done, self._expected, self._next_line = done, expected, 0.0
        console = Console(stderr=True)
        columns = ("Heats", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        self._bar = Progress(
            *columns, console=console, transient=True, refresh_per_second=2, redirect_stdout=False
        )
        self._task = self._bar.add_task("", completed=done, total=expected)

    def __enter__(self) -> Self:
        if self._bar.console.is_terminal:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.console.is_terminal:
            self._bar.stop()

    def expect(self, heats: int) -> None:
        self._expected = heats

    def advance(self, record: HeatRecord) -> None:
        self._done += 1
        self._bar.update(self._task, completed=self._done, total=self._expected)
        if self._expected <= _EVERY_HEAT_UP_TO or time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _LINE_EVERY_S
            cars = ", ".join(map(_outcome, sorted(record.cars, key=lambda car: car.position)))
            print(f"[{self._done}/{self._expected}] {record.order.id}: {cars}", file=sys.stderr)


def _outcome(car: CarResult) -> str:
    name = printable(car.name)
    return f"{name} {car.status if car.total_time_s is None else f'{car.total_time_s:.2f} s'}"
