"""Collects each lane's rows while its trial runs."""

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.race.steps import CAR_STEP, TrialSteps

_PAGE_ROWS = 256


class StepLog:
    """All lanes write to one open page, so a step costs the same few calls whatever the batch."""

    def __init__(self, lanes: int, cars: int, traffic: int) -> None:
        self._cars = np.zeros((lanes, _PAGE_ROWS, cars), CAR_STEP)
        self._traffic = np.zeros((lanes, _PAGE_ROWS, traffic, 3))
        self._wall_clock = np.zeros((lanes, _PAGE_ROWS))
        self._used = np.zeros(lanes, np.int64)
        self._full_pages: list[list[tuple[Table, ...]]] = [[] for _ in range(lanes)]

    def clear(self, lane: int) -> None:
        self._used[lane], self._full_pages[lane] = 0, []

    def append(self, lanes: Ints, rows: Table, bodies: Table, now: float) -> None:
        for lane in np.flatnonzero(self._used == _PAGE_ROWS).tolist():
            self._full_pages[lane].append(self._open_page(lane))
            self._used[lane] = 0
        _append(lanes, rows, bodies, now, self._used, self._cars, self._traffic, self._wall_clock)

    def amend(self, lane: int, rows: Table) -> None:
        """Replace the row that a lane logged last."""
        self._cars[lane, self._used[lane] - 1] = rows

    def steps(self, lane: int) -> TrialSteps:
        pages = [*self._full_pages[lane], self._open_page(lane)]
        return TrialSteps(*(np.concatenate(tables) for tables in zip(*pages, strict=True)))

    def _open_page(self, lane: int) -> tuple[Table, ...]:
        tables = (self._cars, self._traffic, self._wall_clock)
        return tuple(table[lane, : self._used[lane]].copy() for table in tables)


@compiled
def _append(
    lanes: Ints,
    rows: Table,
    bodies: Table,
    now: float,
    used: Ints,
    cars: Table,
    traffic: Floats,
    wall_clock: Floats,
) -> None:
    for lane in lanes:
        row = used[lane]
        for slot in range(rows.shape[1]):
            cars[lane, row, slot] = rows[lane, slot]
        for i in range(traffic.shape[2]):
            body, pose = bodies[lane, rows.shape[1] + i], traffic[lane, row, i]
            pose[0], pose[1], pose[2] = body.x, body.y, body.yaw
        wall_clock[lane, row] = now
        used[lane] += 1
