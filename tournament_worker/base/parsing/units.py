"""The units that people write under or beside the names of a table's columns."""

import math
import re

_SIZES = {
    "m": {
        "m meter meters metre metres": 1.0,
        "mm millimeter millimeters millimetre millimetres": 0.001,
        "cm centimeter centimeters centimetre centimetres": 0.01,
        "dm": 0.1,
        "km": 1000.0,
        "yd yard yards": 0.9144,
        "ft foot feet": 0.3048,
        "in inch inches": 0.0254,
    },
    "deg": {"deg ° degree degrees": 1.0, "rad radian radians": 180 / math.pi},
    "s": {"s sec secs second seconds": 1.0, "ms": 1e-3, "us µs": 1e-6, "ns": 1e-9, "min": 60.0},
    "m/s": {"m/s mps m/sec": 1.0, "km/h kph kmh": 1 / 3.6, "mph": 0.44704, "ft/s": 0.3048},
    "%": {"% percent pct": 1.0, "fraction": 100.0},
}
_FACTORS = {
    wanted: {word: size for words, size in sizes.items() for word in words.split()}
    for wanted, sizes in _SIZES.items()
}
_NONE = {"", "-", "\u2013", "1", "n/a", "none", "unit", "units", "float", "double", "number"}
_OTHERS = {"px", "pixel", "pixels", "bool", "int", "count", "index", "text", "1/m", "m/s2", "m/s^2"}
_BRACKETED = re.compile(r"(.*?)[\[(]([^\[\]()]*)[\])]")


def split_unit(name: str) -> tuple[str, str]:
    """`x [mm]` is the name `x` and the unit `mm`."""
    found = _BRACKETED.fullmatch(name) if len(name) < 200 else None
    return (found[1].strip(), found[2].strip()) if found else (name, "")


def is_row_of_units(row: list[str]) -> bool:
    cells = [cell for cell in row if _bare(cell) not in _NONE]
    units = sum(_is_unit(cell) or not split_unit(cell)[0] for cell in cells)
    return sum(map(bool, row)) >= 2 and 2 * units > len(cells)


def factor(written: str, wanted: str) -> float | None:
    """What turns figures in the `written` unit into the `wanted` one, if anything does."""
    return 1.0 if _bare(written) in _NONE else _FACTORS[wanted].get(_bare(written))


def _is_unit(cell: str) -> bool:
    return any(_bare(cell) in words for words in (_OTHERS, *_FACTORS.values()))


def _bare(unit: str) -> str:
    return unit.strip("[]()#<> ").lower().removeprefix("in ")
