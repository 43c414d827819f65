"""Reads vehicle files: the built-in ones beside this module, and users' own."""

import functools
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.normaliser import Normaliser, Place, fields_of
from tournament_worker.base.parsing.yaml_file import parse_mapping, validate_tree
from tournament_worker.base.parsing.yaml_text import Scalar
from tournament_worker.base.suggestions import did_you_mean, fold
from tournament_worker.vehicles.vehicle import Vehicle

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
DEFAULT = "v5"
_KEYS = {"extends": str, **fields_of(Vehicle)}


def _name_or_path(car: str) -> str:
    if car.strip().lower() in BUILT_IN:
        return car.strip().lower()
    if not car.lower().endswith((".yaml", ".yml")):
        raise ValueError(
            f"there is no car {car[:80]!r}; use one of {', '.join(BUILT_IN)}, or the path of a "
            "vehicle file that ends in .yaml"
        )
    return car


CarName: TypeAlias = Annotated[str, AfterValidator(_name_or_path)]
"""A built-in vehicle's name, or the path of a vehicle file."""


@functools.cache
def builtin_vehicle(name: str = DEFAULT) -> Vehicle:
    return read_vehicle(BUILT_IN[name].read_bytes(), BUILT_IN[name].name)


def read_vehicle(content: bytes, source: str) -> Vehicle:
    tree = _with_inherited_keys(content, source)
    return validate_tree(Vehicle, tree, Normaliser(source, _KEYS))[0]


def _with_inherited_keys(content: bytes, source: str) -> dict[str, Any]:
    tree = parse_mapping(content, source)
    if not (keys := [key for key in tree if fold(key) == "extends"]):
        return tree
    key, *again = keys
    if again:
        raise InputError(f"{Place().key('', again[0]).within(source)} is there twice. Keep one.")
    name = str(tree.pop(key)).strip().lower()
    if name not in BUILT_IN:
        where = Place().key("extends", key).within(source)
        raise InputError(f"{where} must name a built-in vehicle.{did_you_mean(name, BUILT_IN)}")
    # A section with nothing under it changes nothing, while an empty sensor removes that sensor.
    stated = {k: v for k, v in tree.items() if not (isinstance(v, Scalar) and v.is_null)}
    inherited = _with_inherited_keys(BUILT_IN[name].read_bytes(), name)
    for section, sensors in stated.items():
        if fold(section) in ("cameras", "lidars") and isinstance(sensors, dict):
            known = inherited.get(fold(section), {})
            _check_names(sensors, known, Place().key("", section), source)
    return _overlaid(inherited, stated)


def _check_names(sensors: dict[str, Any], known: dict[str, Any], place: Place, source: str) -> None:
    """Refuse to remove a sensor that is not there, or to add one that is spelt nearly alike."""
    for name, sensor in sensors.items():
        is_new = isinstance(sensor, dict) and fold(name) not in map(fold, known)
        if not is_new and name.strip().lower() not in known:
            where = place.key("", name).within(source)
            raise InputError(f"{where} is no inherited sensor.{did_you_mean(name, known)}")


def _overlaid(inherited: dict[str, Any], stated: dict[str, Any]) -> dict[str, Any]:
    spelt = {fold(key): key for key in stated}
    merged = dict(stated)
    for key, value in inherited.items():
        own = spelt.get(fold(key))
        if own is None:
            merged[key] = value
        elif isinstance(value, dict) and isinstance(stated[own], dict):
            merged[own] = _overlaid(value, stated[own])
    return merged
