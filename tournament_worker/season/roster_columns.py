"""Which columns of a roster hold names and IDs: by their headings, or else by what they hold."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tournament_worker.season.names import alike, words
from tournament_worker.season.roster_rows import Rows

# Each list is in the order of preference.
_FULL = (
    "fullname studentname firstandlastname vorundnachname name student names students participant "
    "displayname member 姓名"
)
_FIRST = "firstname firstnames givenname givennames forename first vorname prenom nombre"
_LAST = "lastname surname familyname last nachname nom nomdefamille apellido apellidos"
_ID = (
    "studentid studentnumber studentno sid sisuserid orgdefinedid idnumber matriculationnumber "
    "matrikelnummer idnummer numerodidentification numerodeid rollnumber rollno uin 学号 學號 "
    "id userid netid"
)
_LOGIN = (
    "username sisloginid loginid login email emailaddress mail emailadresse adressedecourriel "
    "direcciondecorreo"
)
_HAND_IN = "handin entrant folder team teamname"

_NOT_A_PERSON = ("course", "class", "section", "group", "team")
_QUESTION = re.compile(r"(?i)^(what.?s |what is |(please )?(enter|type|give) )?your ")
"""How a form's heading begins, as in `What is your name?`."""
_ID_LIKE = re.compile(r"(?=.*\d)[\w/.,+-]+|[\d\s]+")
_DATE = re.compile(
    r"""(?: (19|20)\d\d [-/.] [01]?\d [-/.] [0-3]?\d
          | [0-3]?\d (?: [/.] [0-3]?\d [/.] (19|20)? | - [0-3]?\d - (19|20) ) \d\d
          | [0-3]?\d \.? [\ -] [^\W\d]{3,9} [\ -] (19|20)?\d\d
          | [^\W\d]{3,9} \ [0-3]?\d , \ (19|20)\d\d
          | [0-2]?\d : \d\d (:\d\d)?
        ) ([\ ,T].*)?""",
    re.VERBOSE,
)
_WRAPPED = re.compile(r"""="(.*)"|['#](\w.*)|(\d+)\.0+""")
"""How exports keep a spreadsheet from taking an ID for a number, and how pandas writes one."""
_NO_ID = ("", "na", "nan", "none", "null", "tbd", "unknown")


@dataclass(frozen=True)
class Columns:
    names: tuple[int, ...] = ()
    """The parts of a name, in order."""
    ids: tuple[int, ...] = ()
    """The first is the one for the gradebook."""
    hand_ins: tuple[int, ...] = ()

    @property
    def used(self) -> tuple[int, ...]:
        return (*self.names, *self.ids, *self.hand_ins)

    @property
    def count(self) -> int:
        return len(self.used)


def as_id(cell: str) -> str:
    if alike(cell) in _NO_ID:
        return ""
    return "".join(wrapped.groups("")) if (wrapped := _WRAPPED.fullmatch(cell)) else cell


def by_heading(row: Sequence[str]) -> Columns:
    headings = [alike(re.sub(r"\(.*\)", "", _QUESTION.sub("", cell))) for cell in row]
    if "completiontime" in headings:  # Microsoft Forms numbers its responses under `ID`.
        headings[0], row = "", ["", *row[1:]]

    def find(known: str) -> list[int]:
        return [headings.index(heading) for heading in known.split() if heading in headings]

    full, first, last = (find(known)[:1] for known in (_FULL, _FIRST, _LAST))
    # Beside `Surname`, a column `Name` holds the rest of the name, or all of it.
    names = first + last if first and last else first + full + last
    ids = find(_ID)
    if names and not ids:  # Such as `Campus ID`.
        ids = [column for column, cell in enumerate(row) if words(cell)[-1:] == ["id"]][:1]
        ids = [column for column in ids if words(row[column])[0] not in _NOT_A_PERSON]
    return Columns(tuple(names), tuple(dict.fromkeys(ids + find(_LOGIN))), tuple(find(_HAND_IN)))


def by_content(rows: Rows) -> tuple[Columns, Rows]:
    """For a roster with no heading that is known: its columns, and the rows that are students."""
    rows = _without_titles(rows)
    width = max((len(row) for _, row in rows), default=0)
    cells = [[row[c] for _, row in rows if c < len(row) and row[c]] for c in range(width)]
    # A section or a role is the same for many students, so it is neither a name nor an ID.
    varied = [c for c in range(width) if 2 * len(set(cells[c])) > max(len(rows), len(cells[c]))]
    varied = [c for c in varied if not _mostly(cells[c], _DATE.fullmatch)]
    ids = [c for c in varied if _mostly(cells[c], _is_id)]
    ids.sort(key=lambda c: -len(cells[c][-1]))  # An ID is longer than a row's number or a mark.
    emails = [c for c in varied if _mostly(cells[c], lambda cell: "@" in cell)]
    texts = [c for c in varied if c not in ids + emails and _mostly(cells[c], _has_letter)]
    whole = bool(texts) and _mostly(cells[texts[0]], lambda cell: " " in cell)
    if ids and not any(character.isdigit() for character in "".join(rows[0][1])):
        heading = rows[0][1][ids[0] : ids[0] + 1]
        rows = (
            rows[1:] if any(map(as_id, heading)) else rows
        )  # Headings in words that are not known.
    return Columns(tuple(texts[: 1 if whole else 2]), (*ids[:1], *emails)), rows


def _without_titles(rows: Rows) -> Rows:
    """A lone cell above the table is a title, unless it could be a student who lacks an ID."""
    full = [index for index, (_, row) in enumerate(rows) if sum(map(bool, row)) > 1]
    start = full[0] if 2 * len(full) >= len(rows) > 0 else 0
    while start and rows[start - 1][0] + 1 == rows[start][0] and len(rows[start - 1][1]) > 1:
        start -= 1
    return rows[start:]


def _mostly(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def _is_id(cell: str) -> bool:
    return bool(_ID_LIKE.fullmatch(as_id(cell)))


def _has_letter(cell: str) -> bool:
    return any(character.isalpha() for character in cell)
