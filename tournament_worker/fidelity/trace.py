"""The columns of a simtrace that a replay needs."""

import re
from dataclasses import dataclass, replace

import numpy as np
import webencodings
from numpy.typing import NDArray

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.delimited import Delimited, read_delimited
from tournament_worker.base.parsing.text import decode
from tournament_worker.outputs.simtrace import HEADER
from tournament_worker.storage.locations import read_file

MAX_BYTES = 256 * 2**20
MAX_FIGURE = 1e12
"""No position, angle or stamp comes near this, and sums of such figures cannot overflow."""

_COLUMNS = tuple(HEADER.strip().split(","))
_FEWEST_COLUMNS = 16
_UNITS = {"X": "m", "Y": "m", "track_len": "m", "yaw": "deg", "steer": "deg"}
_UNITS |= {"tstamp": "s", "throttle": "m/s", "progress": "%"}
_LOGGED_ROW = re.compile(r'SIM_TRACE_LOG: *(\d[^"\\\x00-\x1f]*)')
"""A row ends with its line, or where a colour code or the quoting of an exported log begins."""
_ACTION_WITH_COMMA = re.compile(r"(\[ *[-+.\de]+ *),( *[-+.\de]+ *\])")


@dataclass(frozen=True)
class Trace:
    """One value for each row. A row's command is the answer to that row's own pose."""

    source: str
    stamps_s: Floats
    """DeepRacer stamps a row when its command has had its step: that is at the next row's pose."""
    x: Floats
    y: Floats
    """Of the car's front point."""
    yaw_rad: Floats
    steering_deg: Floats
    speed_mps: Floats
    """As the policy gave them: before clamping and scaling."""
    steps: Floats
    status: NDArray[np.str_]
    progress: Floats
    reward: Floats
    track_length_m: Floats
    """A replay needs none of these three, so each is NaN if its column cannot be read."""


def read_trace(location: str) -> Trace:
    """Read a simtrace, or a log that has its rows among other lines."""
    return parse_trace(read_file(location, MAX_BYTES), location)


def parse_trace(content: bytes, location: str) -> Trace:
    table = read_delimited(_table_in(content, location), location)
    if not table.header and len(table.rows[0]) >= _FEWEST_COLUMNS:  # Lines cut from a log.
        table = replace(table, header=_COLUMNS[: len(table.rows[0])])
    status = table.texts(_column(table, "episode_status"))
    if "" in status:
        raise InputError(
            f"{location}, line {table.lines[status.index('')]}: episode_status is empty. "
            "Complete the row or remove it."
        )
    return Trace(
        location,
        stamps_s=_figures(table, "tstamp"),
        x=_figures(table, "X"),
        y=_figures(table, "Y"),
        yaw_rad=np.radians(_figures(table, "yaw")),
        steering_deg=_figures(table, "steer", "steering_angle"),
        speed_mps=_figures(table, "throttle", "speed"),
        steps=_figures(table, "steps"),
        status=np.array([re.sub(r"\s+", "_", text.lower()[:40]) for text in status]),
        progress=_optional_figures(table, "progress"),
        reward=_optional_figures(table, "reward"),
        track_length_m=_optional_figures(table, "track_len"),
    )


def _table_in(content: bytes, source: str) -> bytes:
    """Blank all of a log but its rows, and make each action one cell. Lines keep their numbers."""
    text = webencodings.decode(content, "utf-8", "replace")[0]  # Other lines may hold any bytes.
    if _LOGGED_ROW.search(text):
        return "\n".join(_rows_of_log(text)).encode()
    if source.lower().endswith(".log") and "in_progress" not in text:
        raise InputError(
            f"{source} has no SIM_TRACE_LOG rows. Give the simulator's log, which is usually "
            "named after robomaker or simulation, or a simtrace."
        )
    return _ACTION_WITH_COMMA.sub(r"\1 \2", decode(content, source)).encode()


def _rows_of_log(text: str) -> list[str]:
    """One for each line, empty if the line has no new row."""
    rows, last = [], ""
    for line in re.split("\r\n?|\n", _ACTION_WITH_COMMA.sub(r"\1 \2", text)):
        row = found[1].strip() if (found := _LOGGED_ROW.search(line)) else ""
        rows.append("" if row == last else row)  # Some logs print every line twice.
        last = row or last
    if rows[-1].count(",") < max(row.count(",") for row in rows):
        rows.pop()  # The log was copied, or its job killed, while this line was being written.
    return rows


def _column(table: Delimited, *names: str) -> int:
    """Find a column by one of its names. The later ones are those that deepracer-utils uses."""
    column = table.find(*names)
    if column is None:
        raise InputError(
            f"{table.source} has no column {names[0]}. Give a simtrace: its header starts with "
            f"{','.join(_COLUMNS[:_FEWEST_COLUMNS])}."
        )
    return column


def _figures(table: Delimited, *names: str) -> Floats:
    column, unit = _column(table, *names), _UNITS.get(names[0])
    figures = table.measures(column, unit) if unit else table.numbers(column)
    wild = np.flatnonzero(np.abs(figures) > MAX_FIGURE)
    if len(wild):
        raise InputError(
            f"{table.source}, line {table.lines[wild[0]]}: {names[0]} is {figures[wild[0]]:g}. "
            "Give metres, degrees and seconds."
        )
    return figures


def _optional_figures(table: Delimited, name: str) -> Floats:
    try:
        return _figures(table, name)
    except InputError:
        return np.full(len(table.rows), np.nan)
