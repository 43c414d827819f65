"""Loads a baked world as the built-in simulator's ground."""

import itertools

import cv2
import numpy as np
from PIL import Image

from tournament_worker.sim.builtin.ground import (
    LEVEL_SIDES,
    LEVELS,
    TILE_TEXELS,
    Ground,
    Painter,
    build_ground,
)
from tournament_worker.track.world.asset import GROUND_FILE, WorldTrack


def baked_ground(track: WorldTrack) -> Ground:
    layout = track.layout
    with Image.open(track.folder / GROUND_FILE) as file:
        picture = np.asarray(file)
    rim = np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    beyond = np.median(rim, axis=0).astype(np.uint8)
    counts = [-(-side // TILE_TEXELS) for side in picture.shape[:2]]
    padding = [
        (0, n * TILE_TEXELS + 1 - side) for n, side in zip(counts, picture.shape, strict=False)
    ]
    levels = [np.pad(picture, [*padding, (0, 0)], mode="edge")]
    while len(levels) < LEVELS:  # Each keeps every other sample of the last, as `Ground` wants.
        levels.append(np.asarray(cv2.pyrDown(levels[-1]), np.uint8))

    def painter(row: int, column: int) -> Painter:
        return lambda level: levels[level][
            row * TILE_TEXELS >> level :, column * TILE_TEXELS >> level :
        ][: LEVEL_SIDES[level], : LEVEL_SIDES[level]]

    return build_ground(
        (layout["least"][0], layout["least"][1]),
        layout["texel_m"],
        elsewhere=lambda level: np.tile(beyond, (LEVEL_SIDES[level], LEVEL_SIDES[level], 1)),
        tiles=itertools.product(range(counts[0]), range(counts[1])),
        painter=painter,
    )
