"""Which pixels of a map's image are walls, and which are free."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tournament_worker.base.arrays import Bools
from tournament_worker.track.maps.description import MapDescription
from tournament_worker.track.maps.grid import Grid
from tournament_worker.track.pictures import PictureKind, read_picture

_MAP_IMAGE = PictureKind(
    formats=("PNG", "PPM", "BMP", "JPEG"),  # Pillow's PPM includes PGM.
    most_pixels=25_000_000,
    longest_side=16_000,
    if_unreadable="is damaged, or is not a PNG or PGM image. Save it as one, or download it again.",
    if_too_large="Crop it, or shrink it and raise the map's resolution to match.",
)
_SAVED_UNKNOWN = 205
"""The grey that ROS's map saver gives unknown cells, though its `free_thresh` makes them free."""


def read_grid(description: MapDescription, content: bytes, source: str, scale: float) -> Grid:
    levels, white, alpha = _levels(read_picture(content, source, _MAP_IMAGE))
    is_wall, is_free = _meanings(description, white)
    if description.mode == "trinary" and not description.negate:
        unknown = _SAVED_UNKNOWN * white // 255
        is_free[unknown] &= levels.max() <= unknown
    seen = alpha >= {"trinary": 128, "scale": 255, "raw": 0}[description.mode]
    x, y, yaw = description.origin
    return Grid(
        walls=(is_wall[levels] & seen)[::-1],
        free=(is_free[levels] & seen)[::-1],
        cell_m=description.resolution * scale,
        origin=(x * scale, y * scale, yaw),
    )


def _meanings(description: MapDescription, white: int) -> tuple[Bools, Bools]:
    """For each level from black to white: whether it is a wall, and whether it is free."""
    levels = np.arange(white + 1)
    if description.mode == "raw":  # A grey from 0 to 100 is a percentage; any other is unknown.
        percent = np.round(levels * 255 / white)
        occupancy = np.where(percent <= 100, percent / 100, np.nan)
    else:
        occupancy = (levels if description.negate else white - levels) / white
    is_wall = occupancy > description.occupied_thresh
    return is_wall, ~is_wall & ((occupancy < description.free_thresh) | (occupancy == 0))


def _levels(image: Image.Image) -> tuple[NDArray[np.uint16], int, NDArray[np.uint8]]:
    """Each pixel's brightness, that of white, and each pixel's opacity from 0 to 255."""
    opaque = np.array(255, np.uint8)
    if image.mode.startswith("I"):
        return np.asarray(image).astype(np.uint16), 2**16 - 1, opaque
    if image.mode in ("1", "L") and not image.has_transparency_data:
        return np.asarray(image.convert("L"), np.uint16), 255, opaque
    pixels = np.asarray(image.convert("RGBA"))
    return pixels[..., :3].sum(axis=2, dtype=np.uint16), 3 * 255, pixels[..., 3]
