"""Tracks as delimited text: a centre line with widths, as F1TENTH and TUM publish it."""

import itertools
import re

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.delimited import Delimited, read_delimited
from tournament_worker.track.defects import has_no_widths, is_pose_log, refuse_damage
from tournament_worker.track.geometry import distinct_rows
from tournament_worker.track.waypoints import (
    MAX_WAYPOINTS,
    NO_WIDTHS,
    OWN_FILE,
    check_numbers,
    ends_meet,
    from_centre_line,
)

COLUMNS = (
    ("x_m", "x", "x_ref_m", "x_ref"),
    ("y_m", "y", "y_ref_m", "y_ref"),
    (
        "w_tr_right_m",
        "w_tr_right",
        "w_right_m",
        "w_right",
        "width_right_m",
        "width_right",
        "right_width",
    ),
    ("w_tr_left_m", "w_tr_left", "w_left_m", "w_left", "width_left_m", "width_left", "left_width"),
)
"""The accepted names of each column, in the order of a file without a header."""
_FILLED_LINE = re.compile(rb"[^\s\0,;|][^\r\n]*")
_MOST_LINES = MAX_WAYPOINTS + 10_000
"""With room for comments. Lines are counted first, since reading millions takes gigabytes."""


def read_centre_line(content: bytes, source: str, meant_open: bool) -> Floats:
    if next(itertools.islice(_FILLED_LINE.finditer(content), _MOST_LINES, None), None):
        raise InputError(
            f"{source} is past the limit of {MAX_WAYPOINTS:,} waypoints. Thin out its rows."
        )
    table = read_delimited(content, source)
    rows = np.column_stack([table.measures(column, "m") for column in _columns(table)])
    check_numbers(rows, source)
    if is_pose_log(rows):
        raise InputError(
            f"{source}, from line {table.lines[0]} on, is a driven line: where a track has a "
            f"width, it has the car's heading. {OWN_FILE}"
        )
    if not table.header and has_no_widths(rows):
        raise InputError(
            f"{source}, from line {table.lines[0]} on, looks like a driven line: its last two "
            f"columns are unlike widths. {OWN_FILE} If they are widths, add that header."
        )
    narrow = (rows[:, 2:] <= 0).any(axis=1)
    if narrow.any():
        raise InputError(
            f"{source}, line {table.lines[narrow.argmax()]}: a width is not above 0. "
            "Each is the distance from the centre line to one border."
        )
    kept = distinct_rows(rows)
    rows = rows[kept]
    if len(rows) < 2:
        raise InputError(f"{source}: every row is at the same place.")
    repeats_first = len(rows) > 2 and np.hypot(*(rows[0, :2] - rows[-1, :2])) < 1e-6
    if repeats_first:
        rows = rows[:-1]
    closed = bool(repeats_first or ends_meet(rows[:, :2]))
    refuse_damage(
        rows[:, :2],
        rows[:, 2] + rows[:, 3],
        lambda row: f"{source}, line {table.lines[kept[row]]}",
        closed=closed,
        meant_open=meant_open,
    )
    return from_centre_line(rows[:, :2], rows[:, 2], rows[:, 3], closed=closed)


def _columns(table: Delimited) -> list[int]:
    wanted = ", ".join(names[0] for names in COLUMNS)
    if not table.header:
        count = len(table.rows[0])
        if count == len(COLUMNS):
            return list(range(count))
        remedy = NO_WIDTHS if count in (2, 3, 7) else f"Without a header they must be {wanted}."
        raise InputError(f"{table.source} has {count} columns and no header. {remedy}")
    found = [table.find(*names) for names in COLUMNS]
    missing = [names[0] for names, column in zip(COLUMNS, found, strict=True) if column is None]
    if missing:
        racing_line = found[2:] == [None, None] and None not in found[:2]
        raise InputError(
            f"{table.source} has no column {' or '.join(missing)}; its header is "
            f"{', '.join(table.header)[:200]}. "
            + (NO_WIDTHS if racing_line else f"A centre line has {wanted}.")
        )
    return [column for column in found if column is not None]
