"""Rewrites a YAML tree with the keys spelt as in the schema, and the values in their types."""

import functools
import operator
import re
import types
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin

from pydantic import BaseModel

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.yaml_text import Scalar, typed
from tournament_worker.base.suggestions import closest, fold, meant_key

KeyPath: TypeAlias = tuple[str | int, ...]
Fields: TypeAlias = Mapping[str, Any]
"""The annotation of each key of a section."""

_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+")
_LEADING_ZEROS = re.compile(r"^0+(?=[0-9])")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")


def fields_of(model: type[BaseModel]) -> dict[str, Any]:
    return {info.alias or name: info.annotation for name, info in model.model_fields.items()}


@dataclass(frozen=True)
class Place:
    """Where a value stands in the file, spelt as it is there."""

    path: KeyPath = ()
    name: str = ""
    line: int = 0

    def key(self, proper: str, written: str) -> "Place":
        name = f"{self.name}.{written}" if self.name else written
        return Place((*self.path, proper), name, getattr(written, "line", self.line))

    def item(self, index: int, value: object) -> "Place":
        first = next(iter(value), None) if isinstance(value, dict | list) else value
        return Place(
            (*self.path, index), f"{self.name}[{index}]", getattr(first, "line", self.line)
        )

    def within(self, source: str) -> str:
        line = f", line {self.line}" if self.line else ""
        return f"{source}{line}: {self.name[:200]}" if self.name else source


@dataclass
class Normaliser:
    """Refuses unknown keys, and notes where each value stands for the sake of later errors."""

    source: str
    top: Fields
    origins: Mapping[KeyPath, Scalar] = field(default_factory=dict)
    """For an imported tree: the key of the user's own file that each value came from."""
    places: dict[KeyPath, Place] = field(default_factory=dict)

    def section(self, tree: dict[str, object], fields: Fields, place: Place) -> dict[str, Any]:
        proper = {fold(name): name for name in fields}
        section: dict[str, Any] = {}
        for written, value in tree.items():
            name = proper.get(fold(written), "")
            here = place.key(name, written)
            if not name:
                raise self._refusal(here, f"is an unknown key. {self._hint(written, fields)}")
            if here.path in self.places:
                first = self.places[here.path]
                raise self._refusal(here, f"is a duplicate of {first.name} on line {first.line}.")
            self.places[here.path] = here
            # A stage keeps its `race` as a mapping, to lay over the tournament's.
            annotation = self.top[name] if name == "race" else fields[name]
            if not _is_empty_section(value, annotation):
                section[name] = self._value(value, annotation, here)
        return section

    def locate(self, path: KeyPath) -> tuple[Place, KeyPath]:
        """The deepest place on the path that the file has, and the steps beyond it."""
        place = Place()
        rest: KeyPath = ()
        for step in path:
            # A stage takes what it lacks from the top level.
            inherits = path[0] == "stages" and len(place.path) <= 2
            found = self.places.get((*place.path, step)) or (inherits and self.places.get((step,)))
            place, rest = (found, ()) if found else (place, (*rest, step))
        return place, rest

    def _value(self, tree: object, annotation: Any, place: Place) -> Any:
        if origin := self.origins.get(place.path):
            place = Place(place.path, origin, origin.line)
        self.places[place.path] = place
        kinds = _kinds(annotation)
        items = [get_args(kind)[0] for kind in kinds if get_origin(kind) in (tuple, list)]
        if isinstance(tree, list):
            kind = items[0] if items else _any_field(kinds)
            return [
                self._value(item, kind, place.item(index, item)) for index, item in enumerate(tree)
            ]
        kinds += _kinds(items[0]) if items else []  # One item may stand for a list of one.
        if isinstance(tree, Scalar):
            return self._scalar(tree, kinds, place)
        fields = {name: kind for model in _models(kinds) for name, kind in fields_of(model).items()}
        named = [get_args(kind)[1] for kind in kinds if get_origin(kind) is dict]
        if isinstance(tree, dict) and named and _models(_kinds(named[0])):  # Users name these.
            fields = {key.strip().lower(): named[0] for key in tree}
        if isinstance(tree, dict) and named == [float]:
            return {str(k): self._value(v, float, place.key(str(k), k)) for k, v in tree.items()}
        if isinstance(tree, dict) and fields:
            return self.section(tree, fields, place)
        return typed(tree)

    def _scalar(self, scalar: Scalar, kinds: list[Any], place: Place) -> Any:
        if scalar.is_null:
            return None
        if str in kinds:
            return str(scalar)
        for kind in kinds:
            for choice in get_args(kind) if get_origin(kind) is Literal else ():
                if fold(str(choice)) == fold(scalar):
                    return choice
        text = scalar.strip()
        if type(None) in kinds and text.lower() in ("null", "none"):
            return None
        if _THOUSANDS.fullmatch(text):
            meanings = f"{text.replace(',', '')} or {text.replace(',', '.')}"
            raise self._refusal(place, f"is {text}, which could be {meanings}. Write one of them.")
        if _DECIMAL_COMMA.fullmatch(text):
            text = text.replace(",", ".")
        value = typed(Scalar(_LEADING_ZEROS.sub("", text)))
        # Pydantic would take `laps: true` for one lap.
        return text if isinstance(value, bool) and bool not in kinds else value

    def _hint(self, written: str, fields: Fields) -> str:
        elsewhere = {name: f"{name} at the top level" for name in self.top}
        for section, annotation in self.top.items():
            for model in _models(_kinds(annotation)):
                elsewhere = {name: f"{section}.{name}" for name in fields_of(model)} | elsewhere
        known = elsewhere | {name: name for name in fields}
        meant = closest(written, known, 1) or meant_key(written, known)
        return f"Did you mean {known[meant]}?" if meant else f"The keys here: {', '.join(fields)}."

    def _refusal(self, place: Place, problem: str) -> InputError:
        return InputError(f"{place.within(self.source)} {problem}")


def _kinds(annotation: Any) -> list[Any]:
    """The alternatives of a union, without their constraints."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _kinds(get_args(annotation)[0])
    if origin in (Union, types.UnionType):
        return [kind for option in get_args(annotation) for kind in _kinds(option)]
    return [annotation]


def _models(kinds: list[Any]) -> list[type[BaseModel]]:
    return [kind for kind in kinds if type(kind) is type(BaseModel)]


def _any_field(kinds: list[Any]) -> Any:
    """The type of an item when a list stands for a section, as `[0.2, outer]` does."""
    fields = [kind for model in _models(kinds) for kind in fields_of(model).values()]
    return functools.reduce(operator.or_, fields) if fields else object


def _is_empty_section(value: object, annotation: Any) -> bool:
    """Whether a section has no keys, like `race:` with every line below it commented out."""
    kinds = _kinds(annotation)
    is_section = bool(_models(kinds)) or any(get_origin(kind) is dict for kind in kinds)
    return is_section and isinstance(value, Scalar) and value.is_null
