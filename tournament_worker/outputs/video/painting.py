"""Translucent pictures and plates, laid over a frame."""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy import uint16, uint64
from PIL import Image, ImageDraw

from tournament_worker.base.arrays import Pixels
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.filming.car_model import is_light
from tournament_worker.spec.looks import Colour

WHITE: Colour = (255, 255, 255)
DIM: Colour = (176, 187, 201)
AMBER: Colour = (255, 196, 60)
NIGHT: Colour = (13, 17, 26)

_OVERSIZE = 4
_DARK = 110
"""A colour with no level above this is lost on a dark plate, unless it has a light edge."""

Box: TypeAlias = tuple[int, int, int, int]
"""Left, top, width and height."""


class Sprite(NamedTuple):
    ink: Pixels
    """Its colours, already multiplied by their opacity."""
    clear: Pixels
    """How much of the frame shows through, from 0 to 255, in each channel."""


Layer: TypeAlias = tuple[Sprite, int, int]
"""A picture, with the column and row of its top left corner."""


def sprite(mask: Pixels, colour: Colour | Pixels, channels: int = 4) -> Sprite:
    """A colour or an RGB picture, as opaque as `mask` says."""
    ink = np.zeros((*mask.shape, channels), np.uint8)
    ink[..., :3] = mask[..., None] / 255 * colour + 0.5
    return Sprite(ink, np.repeat(~mask[..., None], channels, axis=2))


def sprite_of(width: int, height: int, draw: Callable[[Pixels], None]) -> Sprite:
    """All that `draw` lays on a frame of this size, to be laid in one go."""
    on_black, on_white = (np.full((height, width, 4), level, np.uint8) for level in (0, 255))
    draw(on_black)
    draw(on_white)
    return Sprite(on_black, np.maximum(on_white, on_black) - on_black)


def lay(frame: Pixels, picture: Sprite, left: int, top: int) -> None:
    """Whatever lies outside the frame is left out."""
    if frame.flags.c_contiguous:
        _blend(frame, *picture, left, top)
        return
    rows, columns = picture.ink.shape[:2]
    region = frame[max(top, 0) : max(top + rows, 0), max(left, 0) : max(left + columns, 0)]
    _blend(copy := region.copy(), *picture, min(left, 0), min(top, 0))
    region[:] = copy


@compiled
def _blend(frame: Pixels, ink: Pixels, clear: Pixels, left: int, top: int) -> None:
    (height, width, channels), (rows, columns, _) = frame.shape, ink.shape
    levels, inks, clears = frame.reshape(-1), ink.reshape(-1), clear.reshape(-1)
    first, stop = max(left, 0), min(left + columns, width)
    for row in range(max(top, 0), min(top + rows, height)):
        here = uint64((row * width + first) * channels)
        there = uint64(((row - top) * columns + first - left) * channels)
        for i in range(uint64(max(stop - first, 0) * channels)):
            behind = uint16(uint16(levels[here + i]) * uint16(clears[there + i]) + uint16(128))
            behind = uint16(behind + (behind >> uint16(8))) >> uint16(8)  # Divided by 255.
            levels[here + i] = min(uint16(behind + uint16(inks[there + i])), uint16(255))


def plate(
    frame: Pixels, box: Box, colour: Colour = NIGHT, opacity: float = 0.86, radius: int = 8
) -> None:
    lay(frame, plate_sprite(box[2], box[3], colour, opacity, radius), box[0], box[1])


def swatch(frame: Pixels, box: Box, colour: Colour, radius: int = 3) -> None:
    """An entrant's colour, which shows on a dark plate even if it is black."""
    left, top, width, height = box
    if max(colour) < _DARK:
        plate(frame, box, DIM, 1.0, radius)
        box = left + 1, top + 1, width - 2, height - 2
    plate(frame, box, colour, 1.0, radius)


@functools.lru_cache(maxsize=256)
def ink_on(colour: Colour) -> Colour:
    return NIGHT if is_light(colour) else WHITE


@functools.lru_cache(maxsize=64)
def rounded(width: int, height: int, radius: int) -> Pixels:
    """The mask of a rectangle with round corners."""
    mask = Image.new("L", (width * _OVERSIZE, height * _OVERSIZE))
    corners = (0, 0, mask.width - 1, mask.height - 1)
    ImageDraw.Draw(mask).rounded_rectangle(corners, radius * _OVERSIZE, 255)
    return np.asarray(mask.reduce(_OVERSIZE))


@functools.lru_cache(maxsize=256)
def plate_sprite(width: int, height: int, colour: Colour, opacity: float, radius: int) -> Sprite:
    return sprite((rounded(width, height, radius) * opacity).astype(np.uint8), colour)
