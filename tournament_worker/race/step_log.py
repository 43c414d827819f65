"""Collects each arena's rows while its trial runs."""

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.race.steps import CAR_STEP, TrialSteps

_PAGE_ROWS = 256


class StepLog:
    """All arenas write to one open page, so a step costs the same few calls whatever the batch."""

    def __init__(self, arenas: int, cars: int, traffic: int) -> None:
        self._cars = np.zeros((arenas, _PAGE_ROWS, cars), CAR_STEP)
        self._traffic = np.zeros((arenas, _PAGE_ROWS, traffic, 3))
        self._wall_clock = np.zeros((arenas, _PAGE_ROWS))
        self._used = np.zeros(arenas, np.int64)
        self._full_pages: list[list[tuple[Table, ...]]] = [[] for _ in range(arenas)]

    def clear(self, arena: int) -> None:
        self._used[arena], self._full_pages[arena] = 0, []

    def append(self, arenas: Ints, rows: Table, bodies: Table, now: float) -> None:
        for arena in np.flatnonzero(self._used == _PAGE_ROWS).tolist():
            self._full_pages[arena].append(self._open_page(arena))
            self._used[arena] = 0
        _append(arenas, rows, bodies, now, self._used, self._cars, self._traffic, self._wall_clock)

    def amend(self, arena: int, rows: Table) -> None:
        """Replace the row that an arena logged last."""
        self._cars[arena, self._used[arena] - 1] = rows

    def steps(self, arena: int) -> TrialSteps:
        pages = [*self._full_pages[arena], self._open_page(arena)]
        return TrialSteps(*(np.concatenate(tables) for tables in zip(*pages, strict=True)))

    def _open_page(self, arena: int) -> tuple[Table, ...]:
        tables = (self._cars, self._traffic, self._wall_clock)
        return tuple(table[arena, : self._used[arena]].copy() for table in tables)


@compiled
def _append(
    arenas: Ints,
    rows: Table,
    bodies: Table,
    now: float,
    used: Ints,
    cars: Table,
    traffic: Floats,
    wall_clock: Floats,
) -> None:
    for arena in arenas:
        row = used[arena]
        for slot in range(rows.shape[1]):
            cars[arena, row, slot] = rows[arena, slot]
        for i in range(traffic.shape[2]):
            body, pose = bodies[arena, rows.shape[1] + i], traffic[arena, row, i]
            pose[0], pose[1], pose[2] = body.x, body.y, body.yaw
        wall_clock[arena, row] = now
        used[arena] += 1
