"""The list of everyone who should hand in, as people and course platforms save it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tournament_worker.base.errors import InputError
from tournament_worker.season.names import alike, words
from tournament_worker.season.roster_columns import Columns, as_id, by_content, by_heading
from tournament_worker.season.roster_rows import MAX_CHARACTERS, Rows, read_rows
from tournament_worker.storage.locations import join, read_file

MAX_BYTES = 8 * 2**20
_TITLE_ROWS = 20
_REMARKS = ("pointspossible", "studenttest", "total")
"""Rows that are nobody. Canvas writes the first two."""
_ROUNDED = re.compile(r"\d[.,]\d+E[+-]?\d+", re.IGNORECASE)
_FAILED_FORMULA = re.compile(r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|SPILL!|VALUE!)")


@dataclass(frozen=True)
class Student:
    line: int
    name: str
    id: str = ""
    other_ids: tuple[str, ...] = field(default=(), compare=False)
    """Such as a user name or an email address."""
    hand_in: str = ""
    """The name of the student's hand-in, if the roster gives it. A team shares one."""


def load_roster(path: str, base: str) -> list[Student]:
    location = join(base, path)
    return read_roster(read_file(location, MAX_BYTES), location)


def read_roster(content: bytes, source: str) -> list[Student]:
    rows = read_rows(content, source, _fit)
    if (start := _heading_row(rows)) is None:
        columns, body = by_content(rows)
    else:
        body = _below(rows, start, source)
        columns = _headed(rows[start][1], body, source)
    for line, row in body:
        for column in columns.used:
            _check_cell(_cell(row, column), f"{source}, line {line}")
    students = [one for line, row in body if (one := _student(line, row, columns))]
    if not students:
        raise InputError(
            f"{source} lists nobody. Give it the headings `name` and `id`, and a row for each "
            "student."
        )
    return _each_once(students, source)


def _fit(rows: Rows) -> tuple[int, int]:
    """The right delimiter reveals the most headings, and then splits most of the rows."""
    start = _heading_row(rows)
    split = sum(len(row) > 1 for _, row in rows)
    if start is not None:
        return by_heading(rows[start][1]).count, len(rows[start][1])
    return 0, 2 * split > len(rows)


def _heading_row(rows: Rows) -> int | None:
    def headings(index: int) -> int:
        row = rows[index][1]
        columns = by_heading(row)
        # A column that says "Student" in every row gives a role, and no heading.
        others = (other for _, other in rows[: 2 * _TITLE_ROWS] if other != row)
        repeated = any(_cell(o, c) == row[c] for o in others for c in columns.names)
        return 0 if repeated and columns.count == 1 else columns.count

    best = max(range(len(rows))[:_TITLE_ROWS], key=headings, default=None)
    return best if best is not None and headings(best) else None


def _below(rows: Rows, start: int, source: str) -> Rows:
    header = rows[start][1]
    body = [(line, row) for line, row in rows[start + 1 :] if row != header]
    for line, row in body:
        if any(row[len(header) :]):
            raise InputError(
                f"{source}, line {line}: {len(row)} cells, under {len(header)} headings. "
                "Put a name that holds a comma in quotation marks."
            )
    return body


def _headed(header: list[str], body: Rows, source: str) -> Columns:
    """An empty column is passed over: platforms export one for each field that they know."""

    def cells(column: int) -> list[str]:
        return [_cell(row, column) for _, row in body]

    filled = {column for _, row in body for column, cell in enumerate(row) if cell}
    headings = [heading if column in filled else "" for column, heading in enumerate(header)]
    columns, plain = by_heading(headings), list(map(alike, headings))
    for column in columns.used:
        twins = (c for c, heading in enumerate(plain) if heading == plain[column] and c != column)
        if any(cells(twin) != cells(column) for twin in twins):
            raise InputError(
                f"{source} has two columns headed {header[column]!r:.60}. Remove or rename one."
            )
    if columns.names:
        return columns
    return replace(columns, names=tuple(sorted({*by_content(body)[0].names} - {*columns.used})))


def _check_cell(cell: str, where: str) -> None:
    if len(cell) > MAX_CHARACTERS:
        raise InputError(
            f"{where}: {cell[:40]!r}... is past the limit of {MAX_CHARACTERS} characters for a "
            "name or an ID. Shorten it."
        )
    if _FAILED_FORMULA.fullmatch(cell):
        raise InputError(f"{where}: {cell} is a formula that failed. Mend that cell.")


def _student(line: int, row: list[str], columns: Columns) -> Student | None:
    name = _joined([_cell(row, column) for column in columns.names])
    ids = [as_id(_cell(row, column)) for column in columns.ids]
    hand_in = next(filter(None, (_cell(row, column) for column in columns.hand_ins)), "")
    is_footer = not name and all(re.search(r"\D ", each) for each in ids if each)  # "Total: 30"
    is_remark = is_footer or alike(name) in _REMARKS
    if is_remark and not (hand_in and not columns.names):
        return None
    name = name if name or any(ids) else hand_in
    return Student(line, name, ids[0] if ids else "", tuple(filter(None, ids[1:])), hand_in)


def _joined(parts: list[str]) -> str:
    """One part may already be the whole name."""
    whole = max(parts, key=len, default="")
    if " " in whole and all(set(words(part)) <= set(words(whole)) for part in parts):
        return whole
    return " ".join(filter(None, parts))


def _cell(row: Sequence[str], column: int) -> str:
    return " ".join(row[column].split()) if column < len(row) else ""


def _each_once(students: list[Student], source: str) -> list[Student]:
    """A student may be listed again, as for a second section. Two may not share an ID."""
    first: dict[object, Student] = {}
    for one in students:
        if _ROUNDED.fullmatch(one.id):
            raise InputError(
                f"{source}, line {one.line}: a spreadsheet has turned an ID into {one.id}. Format "
                "that column as text, and save the file again."
            )
        key = one.id.casefold() or one.line
        other = first.setdefault(key, one)
        if alike(other.name) != alike(one.name):
            raise InputError(
                f"{source}, line {one.line}: {one.name!r:.60} has the ID {one.id!r:.60}, like "
                f"{other.name!r:.60} on line {other.line}. Give each student an ID of their own."
            )
        if one.hand_in and not other.hand_in:
            first[key] = replace(other, hand_in=one.hand_in)
        elif one.hand_in and alike(one.hand_in) != alike(other.hand_in):
            raise InputError(
                f"{source}, line {one.line}: {one.name or one.id!r:.60} has the hand-in "
                f"{one.hand_in!r:.60}, but {other.hand_in!r:.60} on an earlier line. Remove the "
                "row that no longer holds."
            )
    return list(first.values())
