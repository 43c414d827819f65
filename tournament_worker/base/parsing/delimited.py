"""Tables of numbers in delimited text, as programs write them and as people save them again.

Any of `,`, `;`, tab, `|` or spaces may separate the cells. Titles, comments, blank rows and empty
columns are skipped; the header may itself be a `#` comment. Decimals may be written with a comma.
Units may stand in a row of their own, or in brackets after each name.
"""

import csv
import re
from dataclasses import dataclass

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.text import decode
from tournament_worker.base.parsing.units import factor, is_row_of_units, split_unit

DELIMITERS = "\t;|, "
"""In the order of preference: a file with semicolons may also hold commas, but not the reverse."""

_SAMPLE_LINES = 200
_HEAD_ROWS = 5
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]$|N/A$)")
"""A spreadsheet's `#DIV/0!` or `#N/A` is a damaged cell, not a comment to skip."""
_NUMBER = re.compile(r"[+\-\u2212]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Delimited:
    source: str
    header: tuple[str, ...]
    """Empty if the file has none."""
    rows: list[list[str]]
    """At least one. Cells are stripped, and a row may be longer or shorter than the header."""
    lines: list[int]
    """Each row's line in the file, from 1."""
    units: tuple[str, ...] = ()
    """The cells of its row of units, if it has one."""

    def find(self, *names: str) -> int | None:
        """The column with one of these names, whatever its letter case, spaces and punctuation."""
        header = [_normalised(split_unit(name)[0]) for name in self.header]
        for name in names:
            if header.count(_normalised(name)) > 1:
                raise InputError(f"{self.source} has two columns named {name}. Remove one.")
            if _normalised(name) in header:
                return header.index(_normalised(name))
        return None

    def texts(self, column: int) -> list[str]:
        """A column's cells. A row that is too short gives empty text."""
        return [row[column] if column < len(row) else "" for row in self.rows]

    def measures(self, column: int, unit: str) -> Floats:
        """A column of numbers in `unit`, converted from whichever the file states."""
        name = self._name(column)
        stated = filter(None, (*self.units[column : column + 1], split_unit(name)[1]))
        factors = {written: factor(written, unit) for written in stated}
        if None in factors.values() or len(set(factors.values())) > 1:
            raise InputError(
                f"{self.source} gives {name[:80]} in {' and '.join(factors)[:80]}. "
                f"Give it in {unit}, and write that as its unit."
            )
        with np.errstate(over="ignore"):
            return self.numbers(column) * (next(iter(factors.values()), None) or 1.0)

    def _name(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else f"column {column + 1}"

    def numbers(self, column: int) -> Floats:
        """A column in which every cell must be a number."""
        cells, name = self.texts(column), self._name(column)
        width = len(self.header or self.rows[0])
        for line, row, cell in zip(self.lines, self.rows, cells, strict=True):
            if len(row) > width:
                raise InputError(
                    f"{self.source}, line {line}: {len(row)} cells, where {width} are expected. "
                    "If decimals are written with commas, separate the cells with semicolons."
                )
            if not _NUMBER.fullmatch(cell):
                found = repr(cell[:40]) if cell else "empty"
                raise InputError(
                    f"{self.source}, line {line}: {name} is {found}. Write a plain number."
                )
        if any("." in cell for cell in cells):
            for line, cell in zip(self.lines, cells, strict=True):
                if "," in cell:
                    raise InputError(
                        f"{self.source}, line {line}: {name} is {cell!r}, but other rows have a "
                        "decimal point. Use one decimal mark, and no thousands separator."
                    )
        return np.array([float(cell.replace(",", ".").replace("\u2212", "-")) for cell in cells])


def read_delimited(content: bytes, source: str) -> Delimited:
    """The table starts at the first row that is mostly numbers; its header is the row above."""
    lines = [
        (number, line)
        for number, line in enumerate(decode(content, source).split("\n"), 1)
        if line.strip(DELIMITERS + '"\xa0')
    ]
    try:
        sample = [line for _, line in lines[:_SAMPLE_LINES]]
        delimiter = max(DELIMITERS, key=lambda mark: _count_data_rows(sample, mark))
        rows = [(number, _cells(line, delimiter)) for number, line in lines]
    except csv.Error as error:
        raise InputError(f"{source} is not a table: {error}.") from error
    start = next((index for index, (_, row) in enumerate(rows) if _is_data(row)), len(rows))
    while 0 < start < len(rows) and _is_damaged_data(rows[start - 1][1], rows[start][1]):
        start -= 1
    if start < len(rows) and _is_pandas_header(rows[start][1]):
        del rows[start]
    body = [(number, row) for number, row in rows[start:] if row and not _COMMENT.match(row[0])]
    if not body:
        raise InputError(f"{source} has no rows of numbers.")
    above = [row for _, row in rows[:start]]
    units = _units(above, body[0][1])
    header = _header([row for row in above if row != units], body[0][1])
    body = [(number, row) for number, row in body if row not in (header, units)] or body  # Repeats.
    if units[:1] == ["#"] and len(units) > len(body[0][1]):  # The comment mark became a cell.
        units = units[1:]
    margin = min(_leading_empty_cells(row) for row in [header or body[0][1], body[0][1]])
    return Delimited(
        source,
        tuple(header[margin:]),
        [row[margin:] for _, row in body],
        [number for number, _ in body],
        tuple(units[margin:]),
    )


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.strip() if delimiter == " " else line
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _count_data_rows(lines: list[str], delimiter: str) -> int:
    return sum(_is_data(_cells(line, delimiter)) for line in lines)


def _is_data(row: list[str]) -> bool:
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in row)
    return numbers >= 2 and 2 * numbers >= sum(map(bool, row)) and not _COMMENT.match(row[0])


def _is_damaged_data(row: list[str], below: list[str]) -> bool:
    return len(row) == len(below) and bool(_NUMBER.fullmatch(row[0])) and not is_row_of_units(row)


def _is_pandas_header(row: list[str]) -> bool:
    """Whether the row is 0, 1, 2, ..., which pandas writes above columns that have no names."""
    return len(row) > 3 and row == [str(index) for index in range(len(row))]


def _units(above: list[list[str]], first: list[str]) -> list[str]:
    """Units that are not known still show by their place, and by repeating as names do not."""
    if known := next((row for row in above[:-_HEAD_ROWS:-1] if is_row_of_units(row)), None):
        return known
    words = [cell for row in above[-1:] for cell in row if any(map(str.isalpha, cell))]
    repeats = 0 < 2 * len(set(words)) <= len(words)
    return above[-1] if repeats and _header(above[:-1], first) else []


def _header(above: list[list[str]], first: list[str]) -> list[str]:
    """The last row above the data that is wide enough not to be a title."""
    for row in reversed(above):
        names = [row[0].lstrip("# "), *row[1:]] if row else []
        if row[:1] == ["#"] and len(row) > len(first):  # The comment mark became a cell.
            names = row[1:]
        if len(names) == 1:  # The header may be quoted as one cell, or use another delimiter.
            names = [name.strip() for name in re.split("[,;\t]", names[0])]
            names = names if len(names) == len(first) else []
        if sum(map(bool, names)) >= max(2, sum(map(bool, first)) / 2):
            return names
    return []


def _leading_empty_cells(row: list[str]) -> int:
    return next((index for index, cell in enumerate(row) if cell), 0)


def _normalised(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
