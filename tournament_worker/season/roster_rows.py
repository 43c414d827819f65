"""Splits a roster into rows of cells, within limits."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator
from typing import TypeAlias

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.delimited import DELIMITERS
from tournament_worker.base.parsing.text import decode

MAX_ROWS = 10_000
MAX_COLUMNS = 1_000
MAX_CHARACTERS = 200
"""Of a name or an ID. Any longer cell, such as a note, is cut to one character more."""
_SAMPLE_ROWS = 200
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_ONLY_DELIMITERS = re.compile(f"^[{DELIMITERS}]+$", re.MULTILINE)
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
"""How .xlsx, .ods and .numbers files begin, and how .xls files do."""

Row: TypeAlias = tuple[int, list[str]]
"""With its line in the file."""
Rows: TypeAlias = list[Row]


def read_rows(content: bytes, source: str, fit: Callable[[Rows], tuple[int, int]]) -> Rows:
    """Without empty rows and comments. The delimiter is the one whose first rows `fit` best."""
    if content.startswith(_WORKBOOKS):
        raise InputError(f"{source} is a workbook. Save its sheet of students as CSV UTF-8.")
    text = decode(content, source)
    if re.match(r'[\s\[]*\{\s*"', text):
        raise InputError(f"{source} is JSON. Save it as CSV, with the headings `name` and `id`.")
    text = _ONLY_DELIMITERS.sub("", text).rstrip()  # A spreadsheet may save a million such rows.
    delimiter = max(DELIMITERS.strip(" "), key=lambda mark: fit(_sample(text, mark)))
    rows = list(itertools.islice(_rows(text, delimiter, source), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise InputError(
            f"{source} is past the limit of {MAX_ROWS:,} rows. Keep only this league's students."
        )
    return rows


def _sample(text: str, delimiter: str) -> Rows:
    """The first rows, up to any fault. The fault may come only from this delimiter."""
    rows: Rows = []
    with contextlib.suppress(InputError):
        rows.extend(itertools.islice(_rows(text, delimiter, ""), _SAMPLE_ROWS))
    return rows


def _rows(text: str, delimiter: str, source: str) -> Iterator[Row]:
    # A row takes in the added blank line only if a quotation mark is still open.
    reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=delimiter, skipinitialspace=True)
    line, last = 1, text.count("\n") + 1
    try:
        for cells in reader:
            if cells and _is_content(cells):
                yield line, [cell.strip()[: MAX_CHARACTERS + 1] for cell in cells[:MAX_COLUMNS]]
                if reader.line_num > last:
                    raise InputError(
                        f"{source}, line {line}: a quotation mark is never closed. Remove it."
                    )
                if any(cells[MAX_COLUMNS:]):
                    raise InputError(
                        f"{source}, line {line}: this row is past the limit of {MAX_COLUMNS:,} "
                        "columns. Keep only the names, IDs and hand-ins."
                    )
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: this row is past the limit of {csv.field_size_limit():,} "
            "characters. If a quotation mark is never closed, remove it."
        ) from error


def _is_content(cells: list[str]) -> bool:
    filled = [cell.strip() for cell in itertools.islice(filter(_LETTER_OR_DIGIT.search, cells), 2)]
    is_comment = len(filled) == 1 and filled[0].startswith("# ")
    return bool(filled) and not is_comment and not filled[0].lower().startswith("sep=")
