"""A file of shell assignments, read without a shell.

Quotes, backslashes, comments, `export`, `$NAME`, `${NAME}` and `${NAME:-default}` mean what they
mean to a shell. Spaces around `=` or in a bare value are forgiven. No command is ever run.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.yaml_text import Scalar

MAX_VALUE_CHARACTERS = 10_000

_ASSIGNMENT = re.compile(r"(?:export\s+)?(\w+)\s*=(.*)", re.IGNORECASE | re.ASCII)
_SETTING = re.compile(r"\b(?i:DR)[_-][\w-]+|^[A-Z0-9]+(_[A-Z0-9]+)+(?=\s*:|\s+\S+$)")
_SECOND_ASSIGNMENT = re.compile(r"[;\s]((?:DR|NUMBER_OF|WORLD|MODEL_S3)_\w+)=", re.IGNORECASE)
_OF_A_PATH = ("_DIR", "_PREFIX", "WORLD_NAME")
_SHELL_LOGIC = re.compile(r"(source|\.|if|case|for|while|eval)\s.*[/$;.]\S")
_PIECE = re.compile(
    r"""\\(?P<escaped>.)
      | \$(?P<name>[A-Za-z_]\w*)
      | \$\{(?P<braced>[A-Za-z_]\w*)(?:(?P<operator>:?-)(?P<default>[^{}]*))?\}
      | (?P<command>\$[({]|`)
      | (?P<comment>[ \t]\#)
      | .""",
    re.VERBOSE | re.ASCII,
)


@dataclass(frozen=True)
class Variable:
    key: Scalar
    value: str
    problem: str | None = None
    """Why the value is not known. It matters only if the variable is used."""
    unset: str | None = None
    """The first variable that it refers to and that is not set."""
    earlier: "Variable | None" = None
    """An assignment that this one replaced."""


def read_variables(text: str, source: str, outside: Mapping[str, str]) -> dict[str, Variable]:
    """Return the variables by upper-case name. The file may also refer to those in `outside`."""
    variables = {name: Variable(Scalar(name), value) for name, value in outside.items()}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        where = f"{source}, line {number}"
        if len(line) > MAX_VALUE_CHARACTERS:
            raise _too_long(where)
        if not (match := _ASSIGNMENT.fullmatch(line)):
            _check_other_line(line, variables, where)
            continue
        name = match[1].upper()
        expansion = _Expansion(variables, where, is_path=name.endswith(_OF_A_PATH))
        value = expansion.expand(match[2]).strip()
        if another := _SECOND_ASSIGNMENT.search(value):
            raise InputError(f"{where}: give {another[1][:100]} a line of its own.")
        key, earlier = Scalar(match[1], number), variables.get(name)
        variables[name] = Variable(key, value, expansion.problem, expansion.unset, earlier)
    return variables


def _check_other_line(line: str, variables: Mapping[str, Variable], where: str) -> None:
    """Refuse a line that is no assignment but may be meant as one. A title or `set -a` is fine."""
    if _SHELL_LOGIC.match(line):
        raise InputError(f"{where} needs a shell, and none is run. Write each as NAME=VALUE.")
    command, *names = line.split()
    is_export = command == "export" and all(name.upper() in variables for name in names)
    if (setting := _SETTING.search(line)) and not is_export:
        raise InputError(
            f"{where}: {setting[0][:100]} is not set as NAME=VALUE. Add the =, or remove the line."
        )


class _Expansion:
    def __init__(self, variables: Mapping[str, Variable], where: str, *, is_path: bool) -> None:
        self._variables, self._where, self._is_path = variables, where, is_path
        self.problem: str | None = None
        self.unset: str | None = None

    def expand(self, written: str) -> str:
        value, quote, at = "", "", 0
        while match := _PIECE.match(written, at):
            piece = written[at] if quote == "'" else match[0]
            at += len(piece)
            if piece in ("'", '"') and quote in ("", piece):
                quote = "" if quote else piece
            elif quote == "'":
                value += piece
            elif match["comment"] and not quote:
                break
            else:
                value += self._expand_piece(match, in_quotes=bool(quote))
            if len(value) > MAX_VALUE_CHARACTERS:
                raise _too_long(self._where)
        if quote:
            self.problem = f"has a {quote} that is not closed on its line"
        return value

    def _expand_piece(self, match: re.Match[str], *, in_quotes: bool) -> str:
        if escaped := match["escaped"]:
            if self._is_path and (escaped.isalnum() or escaped in "._"):
                return match[0]  # A shell would run two folders' names together.
            return escaped if not in_quotes or escaped in '$`"\\' else match[0]
        if match["command"]:
            self.problem = "needs a shell to work out, and none is run"
        if not (name := match["name"] or match["braced"]):
            return match[0]
        variable = self._variables.get(name.upper())
        if match["operator"] and (
            not variable or (match["operator"], variable.value) == (":-", "")
        ):
            return self.expand(match["default"])
        if variable is None:
            self.unset = self.unset or name
            return ""
        self.problem = self.problem or variable.problem
        self.unset = self.unset or variable.unset
        return variable.value


def _too_long(where: str) -> InputError:
    return InputError(
        f"{where} is over the limit of {MAX_VALUE_CHARACTERS:,} characters "
        "with its variables expanded."
    )
