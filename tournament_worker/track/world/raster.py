"""Draws surfaces as seen from far away along one axis."""

import io
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tournament_worker.base.arrays import Floats, Pixels
from tournament_worker.base.compiled import compiled
from tournament_worker.base.errors import InputError
from tournament_worker.track.world.bundle import Bundle
from tournament_worker.track.world.surfaces import Surface


class View(NamedTuple):
    """Maps a point to its column, row and depth. Pixels are centred on whole numbers."""

    matrix: Floats
    origin: Floats
    columns: int
    rows: int


class Raster(NamedTuple):
    texels: Pixels
    """RGB, as the textures hold it."""
    depths: NDArray[np.float32]
    faces: NDArray[np.int32]
    """The triangle at each pixel, counted through all the surfaces; -1 where there is none."""


def rasterise(bundle: Bundle, surfaces: Sequence[Surface], view: View) -> Raster:
    """The nearest surface at each pixel, among those whose depth is not negative."""
    shape = (view.rows, view.columns)
    raster = Raster(
        np.zeros((*shape, 3), np.uint8),
        np.full(shape, np.inf, np.float32),
        np.full(shape, -1, np.int32),
    )
    first = 0
    for surface in surfaces:
        corners = (surface.corners - view.origin) @ view.matrix.T
        pixels = _area(corners)
        if pixels > 0:
            _draw(raster, corners, surface.uvs, _texture(bundle, surface, pixels), first)
        first += len(corners)
    return raster


def _area(triangles: Floats) -> float:
    a, b = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    return float(np.abs(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]).sum() / 2)


def _texture(bundle: Bundle, surface: Surface, pixels: float) -> Pixels:
    """RGBA with its first row at v = 0, shrunk to about one texel for each pixel."""
    if surface.texture is None:
        return np.full((1, 1, 4), 255, np.uint8)
    try:
        picture = Image.open(io.BytesIO(bundle.read(surface.texture))).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        location = bundle.location(surface.texture)
        raise InputError(f"{location} is not a picture. Save it again as PNG.") from error
    shrink = max(math.sqrt(_area(surface.uvs) * picture.width * picture.height / pixels), 1.0)
    size = (math.ceil(picture.width / shrink), math.ceil(picture.height / shrink))
    return np.array(picture.resize(size, Image.Resampling.BOX))[::-1].copy()


@compiled
def _draw(raster: Raster, corners: Floats, uvs: Floats, texture: Pixels, first: int) -> None:
    rows, columns = raster.depths.shape
    texel = np.empty(4)
    for face in range(len(corners)):
        (x0, y0, z0), (x1, y1, z1), (x2, y2, z2) = corners[face]
        area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
        if abs(area) < 1e-9:
            continue
        top, bottom = _span(min(y0, y1, y2), max(y0, y1, y2), rows)
        left, right = _span(min(x0, x1, x2), max(x0, x1, x2), columns)
        for row in range(top, bottom):
            for column in range(left, right):
                b = ((column - x0) * (y2 - y0) - (x2 - x0) * (row - y0)) / area
                c = ((x1 - x0) * (row - y0) - (column - x0) * (y1 - y0)) / area
                a = 1 - b - c
                depth = np.float32(a * z0 + b * z1 + c * z2)
                if min(a, b, c) < -1e-9 or not 0 <= depth <= raster.depths[row, column]:
                    continue
                u = a * uvs[face, 0, 0] + b * uvs[face, 1, 0] + c * uvs[face, 2, 0]
                v = a * uvs[face, 0, 1] + b * uvs[face, 1, 1] + c * uvs[face, 2, 1]
                _sample(texture, u, v, texel)
                if texel[3] >= 128:
                    raster.depths[row, column], raster.faces[row, column] = depth, first + face
                    for channel in range(3):
                        raster.texels[row, column, channel] = texel[channel] + 0.5


@compiled
def _span(low: float, high: float, count: int) -> tuple[int, int]:
    return math.ceil(min(max(low, 0.0), count)), math.floor(min(max(high + 1, 0.0), count))


@compiled
def _sample(texture: Pixels, u: float, v: float, texel: Floats) -> None:
    """Write the colour at (u, v) into `texel`. Sampling is bilinear, and the texture repeats."""
    height, width = texture.shape[:2]
    x, y = u % 1 * width - 0.5, v % 1 * height - 0.5
    j, i = math.floor(x), math.floor(y)
    x, y = x - j, y - i
    i0, i1, j0, j1 = i % height, (i + 1) % height, j % width, (j + 1) % width
    for channel in range(4):
        low = texture[i0, j0, channel] * (1 - x) + texture[i0, j1, channel] * x
        high = texture[i1, j0, channel] * (1 - x) + texture[i1, j1, channel] * x
        texel[channel] = low * (1 - y) + high * y
