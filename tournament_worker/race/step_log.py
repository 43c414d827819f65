"""Collects each arena's rows while its trial runs."""

from typing import TypeAlias

import numpy as np

from tournament_worker.base.arrays import Ints, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.race.steps import CAR_STEP, TrialSteps

_PAGE_ROWS = 256
Page: TypeAlias = tuple[Table, ...]


class StepLog:
    """All arenas write to one open page, so a step costs the same few calls whatever the batch."""

    def __init__(self, arenas: int, cars: int, traffic: int) -> None:
        size = (arenas, _PAGE_ROWS)
        self._cars = np.zeros((*size, cars), CAR_STEP)
        self._page = (self._cars, np.zeros((*size, traffic, 3)), np.zeros(size))
        """The three tables of `TrialSteps`, by arena."""
        self._used = np.zeros(arenas, np.int64)
        self._full_pages: list[list[Page]] = [[] for _ in range(arenas)]

    def clear(self, arena: int) -> None:
        self._used[arena], self._full_pages[arena] = 0, []

    def append(self, arenas: Ints, rows: Table, bodies: Table, now: float) -> None:
        for arena in np.flatnonzero(self._used == _PAGE_ROWS).tolist():
            self._full_pages[arena].append(self._open_page(arena))
            self._used[arena] = 0
        _append(arenas, rows, bodies, now, self._used, self._page)

    def amend(self, arena: int, rows: Table) -> None:
        """Replace the row that an arena logged last."""
        self._cars[arena, self._used[arena] - 1] = rows

    def steps(self, arena: int) -> TrialSteps:
        pages = [*self._full_pages[arena], self._open_page(arena)]
        return TrialSteps(*(np.concatenate(tables) for tables in zip(*pages, strict=True)))

    def _open_page(self, arena: int) -> Page:
        return tuple(table[arena, : self._used[arena]].copy() for table in self._page)


@compiled
def _append(arenas: Ints, rows: Table, bodies: Table, now: float, used: Ints, page: Page) -> None:
    cars, traffic, wall_clock = page
    for arena in arenas:
        row = used[arena]
        for slot in range(rows.shape[1]):
            cars[arena, row, slot] = rows[arena, slot]
        for i in range(traffic.shape[2]):
            body, pose = bodies[arena, rows.shape[1] + i], traffic[arena, row, i]
            pose[0], pose[1], pose[2] = body.x, body.y, body.yaw
        wall_clock[arena, row] = now
        used[arena] += 1
