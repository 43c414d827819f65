"""`1,5` among an entrant's options. It is text until its receiver is known to want a number."""

import re
from typing import Any

_WITH_A_COMMA = re.compile(r"[-+]?[0-9]{1,20},[0-9]{1,20}")
_MAY_BE_OTHERWISE = re.compile(r"[-+]?[1-9]([0-9]{0,2},[0-9]{3}|[0-9]+,[1-9][0-9]+)")
"""`1,000` may be a thousand, and `-30,30` a range."""


def with_points(value: Any) -> Any:
    """Each `1,5` becomes 1.5, at any depth. One that may mean something else stays text."""
    if isinstance(value, dict):
        return {key: with_points(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_points(item) for item in value]
    if _has_comma(value) and not _MAY_BE_OTHERWISE.fullmatch(value):
        return float(value.replace(",", "."))
    return value


def first_with_comma(value: object) -> str | None:
    """The first text, at any depth, that may be meant as a number."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return next(filter(None, map(first_with_comma, items)), None)
    return str(value) if _has_comma(value) else None


def comma_advice(text: str) -> str:
    return f"If that is a decimal comma, write {text.replace(',', '.')}"


def _has_comma(value: object) -> bool:
    return isinstance(value, str) and bool(_WITH_A_COMMA.fullmatch(value))
