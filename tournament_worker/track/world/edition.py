"""DeepRacer's worlds come in two editions, which the same meshes look different in."""

from typing import Literal, TypeAlias

Edition: TypeAlias = Literal["classic", "modern"]
"""Gazebo Classic drew the worlds of DeepRacer up to version 5, and today's Gazebo those of 6."""

TITLES: dict[Edition, str] = {
    "classic": "Gazebo Classic (DeepRacer up to version 5)",
    "modern": "today's Gazebo (DeepRacer 6)",
}
_OF_CAR: dict[str, Edition] = {
    "v1": "classic",
    "v2": "classic",
    "v4": "classic",
    "v5": "classic",
    "v6": "modern",
}


def edition_of_car(car: str | None) -> Edition | None:
    """The one that this car drives in, if it is one of DeepRacer's."""
    return _OF_CAR.get(car or "")
