"""YAML as a tree of text, with limits, so that the schema and not the spelling decides each type.

PyYAML on its own reads `no` as false, `007` as 7 and `1:30` as 90, lets the later of two equal
keys win, and expands aliases without bound.
"""

import re
import sys
from typing import Any, Self

import yaml

from tournament_worker.base.errors import InputError

MAX_DEPTH = 32
MAX_VALUES = 200_000
"""Counted with every alias expanded; so are the characters."""
MAX_CHARACTERS = 8_000_000

_TOO_DEEP = f"the nesting is deeper than the limit of {MAX_DEPTH} levels."
_TOO_LARGE = (
    f"with its aliases expanded, the file is over the limit of {MAX_VALUES:,} values "
    f"or {MAX_CHARACTERS:,} characters."
)
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99})")
_FLOAT = re.compile(
    r"[-+]?(((0|[1-9][0-9]*)\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)"
)
_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|seq|map|merge)")


class Scalar(str):
    """A key or a value as it was written."""

    line: int
    quoted: bool

    def __new__(cls, text: str, line: int = 0, quoted: bool = False) -> Self:
        scalar = super().__new__(cls, text)
        scalar.line, scalar.quoted = line, quoted
        return scalar

    @property
    def is_null(self) -> bool:
        return not self.quoted and self in ("", "~", "null")


def dump_yaml(data: object) -> str:
    """Keys keep their order, and text that any reader might retype is quoted."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def typed(tree: object) -> Any:
    """Plain Python values. Only `true`, `false`, `null` and ordinary numbers cease to be text."""
    if isinstance(tree, dict):
        return {str(key): typed(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [typed(item) for item in tree]
    if not isinstance(tree, Scalar):
        return tree
    if tree.quoted:
        return str(tree)
    if tree.is_null:
        return None
    if tree.lower() in ("true", "false"):
        return tree.lower() == "true"
    if _INTEGER.fullmatch(tree):
        return int(tree)
    return float(tree) if _FLOAT.fullmatch(tree) else str(tree)


def parse_yaml(text: str, source: str) -> Any:
    """Dicts, lists and `Scalar`s; None for an empty file."""
    try:
        documents = [node for node in yaml.compose_all(text, _Loader) if node.value != ""]
        if len(documents) > 1:
            raise _NodeError(documents[1], "a second document starts here. Remove its `---`.")
        return _TreeBuilder().build(documents[0]) if documents else None
    except _NodeError as error:
        raise InputError(f"{source}, {error}") from error
    except RecursionError as error:
        raise InputError(f"{source}: {_TOO_DEEP}") from error
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_message(error, text, source)) from error
    except (yaml.YAMLError, UnicodeError) as error:
        problem = str(error).splitlines()[0]
        raise InputError(f"{source} is not valid YAML: {problem}.") from error


def _syntax_message(error: yaml.MarkedYAMLError, text: str, source: str) -> str:
    if "nesting depth" in str(error.problem):  # LibYAML has a limit of its own.
        return f"{source}: {_TOO_DEEP}"
    lines = text.split("\n")
    marks = [mark.line for mark in (error.context_mark, error.problem_mark) if mark] or [0]
    line = "".join(lines[marks[-1] : marks[-1] + 1])
    first = next((other for other in lines if other.strip(" -") and other[0] != "#"), "")
    if line.lstrip().startswith("```"):
        remedy = "Remove the lines of ```, which belong to the page that this was copied from."
    elif first[:1].isalnum() and ":" not in first:
        remedy = f"If {first[:40]!r} is a title, put # before it."
    elif any("\xa0" in other for other in lines[max(marks[-1] - 1, 0) : marks[-1] + 1]):
        remedy = "Replace the non-breaking spaces here with plain ones."
    elif "alias" in f"{error.context} {error.problem}":
        remedy = "Quote a pattern that starts with *."
    elif re.match(r" *\t", line):
        remedy = "Indent with spaces, not tabs."
    elif "\\" in line and '"' in line:
        remedy = "Put text with backslashes in single quotes."
    else:
        remedy = "Check the indentation and brackets, and quote text that holds ': ' or a symbol."
    context = f" ({error.context} from line {marks[0] + 1})" if marks[0] != marks[-1] else ""
    return f"{source}, line {marks[-1] + 1}: not valid YAML: {error.problem}{context}. {remedy}"


class _NodeError(Exception):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {problem}")


class _Loader(yaml.composer.Composer, yaml.CBaseLoader):
    """Parses in C but composes in Python, where deep nesting cannot overflow the stack."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        self.anchors, self._values = {}, 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event: Any = self.peek_event()
        self._values += 1
        if self._values > MAX_VALUES:  # Before a huge file has filled the memory with nodes.
            raise _NodeError(event, _TOO_LARGE)
        if isinstance(event, yaml.AliasEvent):
            return super().compose_node(parent, index)
        self.anchors.pop(event.anchor, None)  # YAML lets an anchor's name be used again.
        node = super().compose_node(parent, index)
        node.tag = event.tag  # As written, in place of PyYAML's guess.
        return node


class _TreeBuilder:
    """Turns nodes into dicts, lists and `Scalar`s. It counts an alias each time it is expanded."""

    def __init__(self) -> None:
        self._values = self._characters = 0

    def build(self, node: yaml.Node, depth: int = 1) -> object:
        self._values += 1
        self._characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if depth > MAX_DEPTH:
            raise _NodeError(node, _TOO_DEEP)
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise _NodeError(node, _TOO_LARGE)
        if node.tag and not _STANDARD_TAG.fullmatch(node.tag):
            raise _NodeError(node, f"the tag {node.tag} is not supported. Remove it, or quote it.")
        if isinstance(node, yaml.ScalarNode):
            quoted = node.tag.endswith(("str", "!")) if node.tag else bool(node.style)
            return Scalar(node.value, node.start_mark.line + 1, quoted)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        return [self.build(item, depth + 1) for item in node.value]

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[Scalar, object]:
        mapping: dict[Scalar, object] = {}
        for key_node, value_node in node.value:
            key = self.build(key_node, depth)
            if not isinstance(key, Scalar):
                raise _NodeError(key_node, "a key must be text, not a list or a mapping.")
            if key in mapping:
                first = next(other for other in mapping if other == key)
                raise _NodeError(
                    key_node, f"duplicate key {key}; it is also on line {first.line}. Remove one."
                )
            if node.flow_style and value_node.value == "" and key.isdigit():
                raise _NodeError(
                    key_node,
                    f"',{key}' looks like a decimal comma, which inside braces starts a new key. "
                    "Write a decimal point.",
                )
            mapping[key] = self.build(value_node, depth)
        merged = mapping.pop(Scalar("<<"), [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise _NodeError(node, "<< merges mappings only.")
            mapping.update({key: value for key, value in other.items() if key not in mapping})
        return mapping


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None
        if not text.isprintable():
            style = '"'
        elif not isinstance(typed(Scalar(text)), str):
            style = "'"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: list[object] | tuple[object, ...]) -> yaml.SequenceNode:
        numbers = all(isinstance(item, int | float) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=numbers)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)
_Dumper.add_representer(tuple, _Dumper.represent_items)
