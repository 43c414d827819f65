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
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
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


def load_yaml(text: str, source: str) -> Any:
    """Plain Python values. Only `true`, `false`, `null` and ordinary numbers cease to be text."""
    return typed(parse_yaml(text, source))


def dump_yaml(data: object) -> str:
    """Keys keep their order, and text that any reader might retype is quoted."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def typed(tree: object) -> Any:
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
        return _Builder(text, source).document()
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_message(error, text, source)) from error
    except (yaml.YAMLError, UnicodeError) as error:
        problem = str(error).splitlines()[0]
        raise InputError(f"{source} is not valid YAML: {problem}.") from error


def _syntax_message(error: yaml.MarkedYAMLError, text: str, source: str) -> str:
    if "nesting depth" in str(error.problem):  # LibYAML's scanner reads ahead of our own count.
        return f"{source}: {_TOO_DEEP}"
    lines = text.split("\n")
    marks = [mark.line for mark in (error.context_mark, error.problem_mark) if mark] or [0]
    line = "".join(lines[marks[-1] : marks[-1] + 1])
    first = next((other for other in lines if other.strip(" -") and other[0] != "#"), "")
    if first[:1].isalnum() and ":" not in first:
        remedy = f"If {first[:40]!r} is a title, put # before it."
    elif any("\xa0" in other for other in lines[max(marks[-1] - 1, 0) : marks[-1] + 1]):
        remedy = "Replace the non-breaking spaces here with plain ones."
    elif re.match(r" *\t", line):
        remedy = "Indent with spaces, not tabs."
    elif "\\" in line and '"' in line:
        remedy = "Put text with backslashes in single quotes."
    else:
        remedy = "Check the indentation and brackets, and quote text that holds ': ' or a symbol."
    context = f" ({error.context} from line {marks[0] + 1})" if marks[0] != marks[-1] else ""
    return f"{source}, line {marks[-1] + 1}: not valid YAML: {error.problem}{context}. {remedy}"


class _Builder:
    """Builds from the parser's events, so that a limit is met before the work is done."""

    def __init__(self, text: str, source: str) -> None:
        self._events = yaml.parse(text, _LOADER)
        self._source = source
        self._anchors: dict[str, object] = {}
        self._values = self._characters = self._line = 0

    def document(self) -> object:
        trees = []
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and (tree := self._node(event, 1)) != "":
                trees.append(tree)
            if len(trees) > 1:
                raise self._refusal("a second document ends here. Remove the `---` between them.")
        return trees[0] if trees else None

    def _next(self) -> yaml.Event:
        event: yaml.Event = next(self._events)
        self._line = event.start_mark.line + 1 if event.start_mark else 0
        return event

    def _node(self, event: Any, depth: int) -> object:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._refusal(
                    f"the alias *{event.anchor} has no finished anchor above it. "
                    "Quote a pattern that starts with *."
                )
            self._count_tree(self._anchors[event.anchor], depth)
            return self._anchors[event.anchor]
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            raise self._refusal(f"the tag {event.tag} is not supported. Remove it, or quote it.")
        self._count(depth, len(getattr(event, "value", "")))
        tree: object
        if isinstance(event, yaml.ScalarEvent):
            quoted = event.tag.endswith(("str", "!")) if event.tag else bool(event.style)
            tree = Scalar(event.value, self._line, quoted)
        elif isinstance(event, yaml.SequenceStartEvent):
            tree = self._items(depth)
        else:
            tree = self._mapping(self._items(depth), bool(event.flow_style))
        if event.anchor:
            self._anchors[event.anchor] = tree
        return tree

    def _items(self, depth: int) -> list[object]:
        items = []
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            items.append(self._node(event, depth + 1))
        return items

    def _mapping(self, items: list[object], in_braces: bool) -> dict[Scalar, object]:
        mapping: dict[Scalar, object] = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key, Scalar):
                raise self._refusal("a key must be text, not a list or a mapping.")
            if key in mapping:
                first = next(other for other in mapping if other == key)
                raise self._refusal(
                    f"duplicate key {key}; it is also on line {first.line}. Remove one.", key.line
                )
            if in_braces and isinstance(value, Scalar) and value == "" and key.isdigit():
                raise self._refusal(
                    f"',{key}' looks like a decimal comma, which inside braces starts a new key. "
                    "Write a decimal point.",
                    key.line,
                )
            mapping[key] = value
        merged = mapping.pop(Scalar("<<"), [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self._refusal("<< merges mappings only.")
            mapping.update({key: value for key, value in other.items() if key not in mapping})
        return mapping

    def _count_tree(self, tree: object, depth: int) -> None:
        self._count(depth, len(tree) if isinstance(tree, str) else 0)
        if isinstance(tree, dict | list):
            for item in [*tree, *tree.values()] if isinstance(tree, dict) else tree:
                self._count_tree(item, depth + 1)

    def _count(self, depth: int, characters: int) -> None:
        self._values += 1
        self._characters += characters
        if depth > MAX_DEPTH:
            raise self._refusal(_TOO_DEEP)
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise self._refusal(
                f"with its aliases expanded, the file is over the limit of {MAX_VALUES:,} values "
                f"or {MAX_CHARACTERS:,} characters."
            )

    def _refusal(self, problem: str, line: int = 0) -> InputError:
        return InputError(f"{self._source}, line {line or self._line}: {problem}")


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
