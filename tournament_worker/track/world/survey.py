"""Reduces a world to what the built-in camera draws: a picture of the ground inside four walls."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats, Pixels
from tournament_worker.track.world.bundle import Bundle
from tournament_worker.track.world.lighting import Lighting, encoded, linear
from tournament_worker.track.world.raster import Raster, View, rasterise
from tournament_worker.track.world.surfaces import Surface

_FINEST_TEXEL_M = 0.005
_MOST_TEXELS = 16e6
_GROUND_TOP_M = 0.1
"""Anything lower is painted on the ground. Anything higher could be driven under."""
_VERGE_M = 4.0
"""The ground's picture reaches no further than this from the road."""
_SAMPLES = np.array([[1, 3], [3, -1], [-1, -3], [-3, 1]]) / 8
"""Offsets at which each texel is sampled, so that the edges of painted lines come out smooth."""
_LOWEST_WALL_M = 0.1303
"""DeepRacer's camera looks over anything lower."""
_HORIZON_M = 24.0
"""Where a missing wall is put: twice the range of DeepRacer's lidar."""
_WALL_COLUMNS = 200
_WALL_ROW_M = 0.02
_WALL_ROWS = 250
_LONGEST_RUN = 16
_LEVELS = 2**16 - 1
_LINEAR = (_LEVELS * linear(np.arange(256) / 255)).astype(np.float32)
_ENCODED = np.rint(255 * encoded(np.arange(_LEVELS + 1) / _LEVELS)).astype(np.uint8)


class Wall(NamedTuple):
    at_m: float
    """Its x or y."""
    height_m: float
    colour: Floats


class GroundPicture(NamedTuple):
    least: tuple[float, float]
    texel_m: float
    pixels: Pixels


class Survey:
    """`bounds` are the road's: the least x and y, then the greatest."""

    def __init__(
        self, bundle: Bundle, surfaces: Sequence[Surface], lighting: Lighting, bounds: Floats
    ) -> None:
        self._bundle, self._surfaces = bundle, surfaces
        self._lighting, self._bounds = lighting, bounds
        self._normals = np.concatenate([surface.normals for surface in surfaces])
        self._colours = np.concatenate(
            [np.tile(surface.colour, (len(surface.corners), 1)) for surface in surfaces]
        )

    def wall(self, side: int, sky: Floats) -> Wall:
        """Find the wall beyond one side of `bounds`. It must span at least half of that side."""
        axis, outward = side % 2, 1 if side >= 2 else -1
        low, high = self._bounds[1 - axis], self._bounds[3 - axis]
        along, out = np.eye(3)[1 - axis], outward * np.eye(3)[axis]
        view = View(
            np.array([along * (_WALL_COLUMNS - 1) / (high - low), [0, 0, 1 / _WALL_ROW_M], out]),
            along * low + np.abs(out) * self._bounds[side] + [0, 0, _WALL_ROW_M / 2],
            _WALL_COLUMNS,
            _WALL_ROWS,
        )
        raster = rasterise(self._bundle, self._surfaces, view)
        covered = raster.faces >= 0
        rows = np.flatnonzero(covered.mean(axis=1) >= 0.5)
        if not len(rows) or (rows[-1] + 1) * _WALL_ROW_M <= _LOWEST_WALL_M:
            return Wall(self._bounds[side] + outward * _HORIZON_M, 0.0, sky)
        return Wall(
            self._bounds[side] + outward * float(np.median(raster.depths[rows][covered[rows]])),
            (rows[-1] + 1) * _WALL_ROW_M,
            self._lit(raster, view, sky)[rows][covered[rows]].mean(axis=0),
        )

    def ground(self, box: Floats, sky: Floats) -> GroundPicture:
        """Draw the ground inside the walls at `box`. Where there is none, the sky shows through."""
        least = np.maximum(box[:2], self._bounds[:2] - _VERGE_M) + _FINEST_TEXEL_M
        size_m = np.minimum(box[2:], self._bounds[2:] + _VERGE_M) - least - _FINEST_TEXEL_M
        texel_m = max(_FINEST_TEXEL_M, math.sqrt(size_m.prod() / _MOST_TEXELS))
        columns, rows = np.ceil(size_m / texel_m).astype(int).tolist()
        matrix = np.diag([1 / texel_m, 1 / texel_m, -1])
        total = np.zeros((rows, columns, 3), np.uint16)
        for shift in _SAMPLES:
            view = View(matrix, np.array([*least + shift * texel_m, _GROUND_TOP_M]), columns, rows)
            total += self._lit(rasterise(self._bundle, self._surfaces, view), view, sky)
        pixels = ((total + len(_SAMPLES) // 2) // len(_SAMPLES)).astype(np.uint8)
        return GroundPicture((least[0], least[1]), texel_m, pixels)

    def _lit(self, raster: Raster, view: View, sky: Floats) -> Pixels:
        """Light changes slowly, so it is computed once for each run of pixels on one triangle."""
        faces = raster.faces.ravel()
        first = np.diff(raster.faces, prepend=-2) != 0
        first[:, ::_LONGEST_RUN] = True
        starts = np.flatnonzero(first)
        rows, columns = np.divmod(starts, view.columns)
        depths = np.nan_to_num(raster.depths.ravel()[starts], posinf=0)
        points = (
            np.column_stack([columns, rows, depths]) @ np.linalg.inv(view.matrix).T + view.origin
        )
        light = (
            self._lighting.at(points, self._normals[faces[starts]]) * self._colours[faces[starts]]
        )
        lengths = np.diff(starts, append=len(faces))
        pixels = np.empty_like(raster.texels)
        for channel in range(3):
            amounts = np.repeat(light[:, channel].astype(np.float32), lengths).reshape(first.shape)
            amounts *= _LINEAR[raster.texels[..., channel]]
            pixels[..., channel] = _ENCODED[amounts.clip(0, _LEVELS).astype(np.uint16)]
        pixels[raster.faces < 0] = np.rint(sky)
        return pixels
