"""A map's YAML file, with the keys of ROS's map server."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.normaliser import Normaliser, fields_of
from tournament_worker.base.parsing.text import decode
from tournament_worker.base.parsing.yaml_file import parse_mapping, validate_tree
from tournament_worker.base.section import Section
from tournament_worker.base.suggestions import NEAR_MISS, closest, fold
from tournament_worker.storage.locations import read_file
from tournament_worker.track.waypoints import MAX_COORDINATE_M

MAP_SUFFIXES = (".yaml", ".yml")
MAX_YAML_BYTES = 2**20
_KEY = re.compile(r"""(?:^|[{,])[ \t]*["']?(\w+)["']?[ \t]*:""", re.MULTILINE)


class MapDescription(Section):
    image: str = Field(min_length=1)
    resolution: float = Field(ge=1e-6, le=1000)
    """The side of a pixel, in metres."""
    origin: tuple[Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)], ...]
    """The x, y and yaw of the image's lower-left corner."""
    negate: bool = False
    occupied_thresh: float = Field(0.65, ge=0, le=1)
    free_thresh: float = Field(0.196, ge=0, le=1)
    mode: Literal["trinary", "scale", "raw"] = "trinary"

    @field_validator("origin")
    @classmethod
    def _is_a_pose(cls, origin: tuple[float, ...]) -> tuple[float, ...]:
        if len(origin) != 3:
            raise ValueError("must be three numbers with decimal points: [x, y, yaw]")
        return origin


def read_description(location: str) -> MapDescription:
    tree = parse_mapping(read_file(location, MAX_YAML_BYTES), location)
    fields = fields_of(MapDescription)
    written = {fold(key) for key in tree}
    absent = [name for name in fields if fold(name) not in written]
    if {"image", "resolution"} <= set(absent):
        raise InputError(f"{location} is not a ROS map, which has image, resolution and origin.")
    # Other tools add keys of their own. A mistyped key stays, to be refused.
    known = {fold(name) for name in fields}
    kept = {k: v for k, v in tree.items() if fold(k) in known or closest(k, absent, NEAR_MISS)}
    return validate_tree(MapDescription, kept, Normaliser(location, fields))[0]


def is_map(location: str) -> bool:
    """Whether a YAML file is meant as a map, even a faulty one."""
    try:
        keys = set(_KEY.findall(decode(read_file(location, MAX_YAML_BYTES), location).lower()))
    except InputError:
        return False
    return "image" in keys and "entrants" not in keys and bool(keys & {"resolution", "origin"})
