"""Rosters, as people and course platforms save them."""

from datetime import UTC, datetime

import pytest

from tournament_worker.base.errors import InputError
from tournament_worker.season.publishing import check_season
from tournament_worker.season.roster import read_roster
from tournament_worker.spec.season import SeasonSpec

PLAIN = "name,id\nAda Lovelace,0071\nZoë Li,0072\n"


def listed(content):
    content = content if isinstance(content, bytes) else content.encode()
    return [(one.name, one.id) for one in read_roster(content, "roster.csv")]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        *(PLAIN.replace(",", mark) for mark in (";", "\t", " | ", ", ")),
        *(PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16")),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", ",,\r\n,,,\r\n"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        "Students\nAutumn 2026, section A\n\n" + PLAIN + "# the end\n",
        "Student\n" + PLAIN + PLAIN,
        ',STUDENT ID,Notes,Full Name\n,0071,"late,\nill",Ada  Lovelace\n,0072,,Zoë Li\n,Total: 2',
        'ID;Name\n="0071";Ada Lovelace\n\'0072;Zoë Li',
        "Last name,First name,Campus ID\nLovelace,Ada,0071\nLi,Zoë,0072",
        "Name;Vorname;Matrikelnummer\nLovelace;Ada;0071\nLi;Zoë;0072",
        "Name,Surname,SID\nAda,Lovelace,0071\nZoë Li,Li,0072",
        "Name,First name,SID\nAda Lovelace,Ada,0071\nLi,Zoë,0072",
        "OrgDefinedId,Last Name,First Name\n#0071,Lovelace,Ada\n#0072,Li,Zoë",
        "Student,ID,SIS User ID\n  Points Possible,,\nAda Lovelace,5,0071\nZoë Li,6,0072",
        "Ada Lovelace,0071\nZoë Li,0072",
        "```\nAda Lovelace,0071.0\nZoë Li,0072.0\nTotal,143\n```",
        "Class list,\n,\nAda Lovelace,0071\nZoë Li,0072",
        "Class list\n1;0071;Ada;Lovelace\n2;0072;Zoë;Li",
        "Ada Lovelace,0071,Student\nZoë Li,0072,Student",
        "Opiskelija,Numero\nAda Lovelace,0071\nZoë Li,0072",
        "Opiskelija,ID\nAda Lovelace,0071\nZoë Li,0072",
        'Name;ID;Notes\nAda Lovelace;0071;"late,";\nZoë Li;0072',
        f"name,id,notes\nAda Lovelace,0071,{'so on ' * 999}\nZoë Li,0072{',' * 16_000}",
        "name,id,ID\nAda Lovelace,0071,0071\nZoë Li,0072,0072",
        # Canvas without the right to see SIS IDs, then Moodle in German and in French.
        'Student,ID,SIS User ID\nAda Lovelace,0071,\nZoë Li,0072,\n"Student, Test",0099,',
        "Vorname,Nachname,ID-Nummer,Abteilung\nAda,Lovelace,0071,\nZoë,Li,0072,",
        "Prénom;Nom de famille;Numéro d'identification\nAda;Lovelace;0071\nZoë;Li;0072",
        # Google Forms, then Microsoft Forms.
        "Timestamp,Email Address,What is your name?,What's your student ID?\n"
        "1/12/2026 9:30:00,a@example.edu,Ada Lovelace,0071\n"
        "1/13/2026 9:30:00,z@example.edu,Zoë Li,0072",
        "Id,Completion time,Email,Name,Your name,Campus ID\n"
        "1,1/12/26 9:30:00,anonymous,,Ada Lovelace,0071\n2,1/12/26 9:31:00,anonymous,,Zoë Li,0072",
    ],
    ids=lambda content: repr(content)[:60],
)
def test_every_form_gives_the_same_students(content):
    assert listed(content) == [("Ada Lovelace", "0071"), ("Zoë Li", "0072")]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d-%m-%Y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y"),
        *("%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %I:%M:%S %p GMT+1", "%H:%M"),
    ],
)
def test_a_date_is_neither_a_name_nor_an_id(form):
    first, second = (datetime(2026, 1, day, day, tzinfo=UTC).strftime(form) for day in (12, 13))
    content = f"Aikaleima;Nimi;Numero\n{first};Ada Lovelace;0071\n{second};Zoë Li;0072"
    assert listed(content) == listed(PLAIN)


def test_a_second_row_may_add_a_students_team():
    students = read_roster(b"name,id,team\nAda,1,\nBo,2,Red\nAda,1,Blue\nBo,2,red", "roster.csv")
    assert [(one.name, one.hand_in) for one in students] == [("Ada", "Blue"), ("Bo", "Red")]


@pytest.mark.parametrize(
    ("content", "students"),
    [
        ("Ada\nBo Li\n", [("Ada", ""), ("Bo Li", "")]),
        ("Name\nLovelace, Ada\nLi, Bo\n", [("Lovelace, Ada", ""), ("Li, Bo", "")]),
        ("Lovelace, Ada;1\nLi, Bo;2\n", [("Lovelace, Ada", "1"), ("Li, Bo", "2")]),
        ("s001\ns002\n", [("", "s001"), ("", "s002")]),
        ("name,id\nAda\n,2\n", [("Ada", ""), ("", "2")]),
        ("id,section\n1,A\n2,A\n", [("", "1"), ("", "2")]),
        ("name,email\nAda,a@example.edu\n", [("Ada", "a@example.edu")]),
        ("name,id\nAda,n/a\nBo,n/a\n", [("Ada", ""), ("Bo", "")]),
        ("Ada,\nBo,2\nCy,3\n", [("Ada", ""), ("Bo", "2"), ("Cy", "3")]),
        ("Ada,n/a\nBo,2\nCy,3\n", [("Ada", ""), ("Bo", "2"), ("Cy", "3")]),
        ("Ada;1.155.001\nBo;1 155 002\n", [("Ada", "1.155.001"), ("Bo", "1 155 002")]),
        ("Ada,21-1-0345\nBo,21-1-0346\n", [("Ada", "21-1-0345"), ("Bo", "21-1-0346")]),
        ("Name,ID number,Email\nAda,,a@example.edu\n", [("Ada", "a@example.edu")]),
        ("team\nRed\n", [("Red", "")]),
    ],
)
def test_a_name_or_an_id_may_be_missing(content, students):
    assert listed(content) == students


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "does not exist"),
        (b"", "lists nobody"),
        (b"name,id\n", "lists nobody"),
        (b"PK\x03\x04\0\0", "is a workbook. Save its sheet of students as CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "is a workbook"),
        (b'[{"name": "Ada", "id": 1},\n{"name": "Bo", "id": 2}]', "is JSON"),
        (b"name,name,id\nAda,Lovelace,1\n", "has two columns headed 'name'"),
        (b"name,id\nAda,1\nBo,#REF!\n", "line 3: #REF! is a formula that failed"),
        (b"name,id,team\nAda,1,Red\nAda,1,Blue\n", "line 3: 'Ada' has the hand-in 'Blue', but"),
        (b'Ada,"1\nBo,2\n', "line 1: a quotation mark is never closed"),
        (PLAIN.encode("cp1252"), "line 3: this is not UTF-8"),
        (b"name,id\nAda,1\nBo,1\n", "line 3: 'Bo' has the ID '1', like 'Ada' on line 2"),
        (b"Ada,1.16E+11\nBo,1.17E+11\n", "line 1: a spreadsheet has turned an ID into 1.16E"),
        (b"name,id\nLovelace, Ada,1\n", "line 2: 3 cells, under 2 headings"),
        (b'name,id\n"Ada,1\nBo,2\n', "line 2: a quotation mark is never closed"),
    ],
)
def test_a_bad_roster_is_refused_before_the_round(tmp_path, content, message):
    if content is not None:
        (tmp_path / "class.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"season.roster: .*class.csv.*{message}"):
        check_season(SeasonSpec(roster="class.csv"), str(tmp_path))
