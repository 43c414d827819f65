import pytest

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.delimited import read_delimited

CLEAN = "step,X,status\n1,-0.5,prepare\n2,1e-3,in progress\n"


def column_x(content):
    table = read_delimited(content, "trace.csv")
    return table.numbers(table.find("x"))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        f"Lap 2,,\n,,\n{CLEAN},,\n\n# the end".encode(),
        f"sep=,\n# {CLEAN}".encode(),
        b'"STEP"," x ","Status"\n"1","-0,5","prepare"\n"2","0,001","in progress"',
        b",step,X,status,\n,1,-0.5,prepare,\n,2,.001,in progress,\n",
        b",step,X,status\n0,1,-0.5,prepare\n1,2,.001,in progress\n",
        CLEAN.replace("prepare\n", "prepare\nstep,X,status\n").encode(),
    ],
)
def test_the_same_table_however_it_was_saved(content):
    table = read_delimited(content, "trace.csv")
    assert table.numbers(table.find("step")).tolist() == [1, 2]
    assert table.numbers(table.find("x")).tolist() == [-0.5, 0.001]
    assert table.texts(table.find("status")) == ["prepare", "in progress"]
    assert table.find("absent") is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a;x\n1;1.5\n\n2;1,500\n", "line 4: x is '1,500', but other rows have a decimal point"),
        (b"a,x\n1,2\n3,\n", "line 3: x is empty"),
        (b"a,x\n1,2\n3,nan\n", "line 3: x is 'nan'"),
        (b"a,x\n1,2\n3,4,5\n", "line 3: 3 cells"),
        (b"a,b,x\n1,?,?\n1,2,3\n", "line 2: x is '\\?'"),
        (b"x,a\n1,2\n#DIV/0!,3\n", "line 3: x is '#DIV/0!'"),
        (b"x,X\n1,2\n", "two columns"),
        (b"a,x\n1,2\n\xe9,3\n", "line 3: this is not UTF-8"),
        (b"", "no rows"),
    ],
)
def test_what_is_unclear_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        column_x(content)
