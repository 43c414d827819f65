"""Paints a track's road, border lines, centre dashes and grass from its waypoints."""

import functools
import itertools
import math
from collections import defaultdict

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Pixels
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.builtin.ground import TILE_TEXELS, Ground, Painter, build_ground
from tournament_worker.spec.looks import Palette
from tournament_worker.track.geometry import ALONG, LEFT_X, RIGHT_X, Track, X
from tournament_worker.track.projection import in_segment

BORDER_M = 0.076
DASH_WIDTH_M = 0.025
DASH_LENGTH_M = 0.051

_FINEST_TEXEL_M = 0.005
_MOST_TILES = 1500
"""135 MB. A longer track gets coarser texels instead of more tiles."""
_FIELD_CELLS = 32
"""Distances to the lines are smooth, so they are measured on a coarse grid and interpolated."""
_FAR_M = 10.0
_ROAD, _BORDER, _DASHES, _GRASS = range(4)
_GRAIN = np.array([0.16, 0.09, 0.09, 0.05])
"""How much each material's brightness varies from texel to texel."""
_GRAIN_OF_LINES = _GRAIN * [0, 1, 1, 0]


def paint_ground(track: Track, palette: Palette, plain: bool = False) -> Ground:
    """With `plain`, the road and the grass have no grain."""
    texel_m = _FINEST_TEXEL_M
    while _estimate_tiles(track, texel_m * TILE_TEXELS) > _MOST_TILES:
        texel_m *= 1.5
    tile_m = texel_m * TILE_TEXELS
    least = (track.bounds[0] - tile_m, track.bounds[1] - tile_m)
    segments = _segments_by_tile(track, np.array(least), tile_m)
    colours = np.array([palette.road, palette.border, palette.dashes, palette.grass], np.float64)
    grain = np.random.default_rng(0).uniform(-1, 1, (TILE_TEXELS, TILE_TEXELS))
    strengths = _GRAIN_OF_LINES if plain else _GRAIN

    def painter(near: list[int], x: float, y: float) -> Painter:
        fields = _measure(track.ribbon, np.array(near, np.int64), x, y, tile_m)
        return functools.partial(_shade, fields, colours, grain, strengths, texel_m)

    return build_ground(
        least,
        texel_m,
        elsewhere=painter([], 0.0, 0.0),
        tiles=segments,
        painter=lambda row, column: painter(
            segments[row, column], least[0] + column * tile_m, least[1] + row * tile_m
        ),
    )


def _estimate_tiles(track: Track, tile_m: float) -> float:
    return track.length_m / tile_m * (float(track.widths_m.mean()) / tile_m + 1.5)


def _segments_by_tile(
    track: Track, least: Floats, tile_m: float
) -> dict[tuple[int, int], list[int]]:
    points = track.waypoints.reshape(-1, 3, 2)
    corners = np.concatenate([points[:-1], points[1:]], axis=1) - least
    margin_m = 2 * BORDER_M + tile_m / _FIELD_CELLS
    firsts = np.maximum((corners.min(axis=1) - margin_m) // tile_m, 0).astype(int).tolist()
    lasts = ((corners.max(axis=1) + margin_m) // tile_m).astype(int).tolist()
    segments = defaultdict(list)
    for segment, ((x0, y0), (x1, y1)) in enumerate(zip(firsts, lasts, strict=True)):
        for place in itertools.product(range(y0, y1 + 1), range(x0, x1 + 1)):
            segments[place].append(segment)
    return segments


@compiled
def _to_line(ribbon: Floats, i: int, column: int, x: float, y: float) -> tuple[float, float]:
    """The distance to one segment of a line, left positive, and the fraction along it."""
    ax, ay = ribbon[i, column], ribbon[i, column + 1]
    dx, dy = ribbon[i + 1, column] - ax, ribbon[i + 1, column + 1] - ay
    fraction = min(max(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy + 1e-18), 0.0), 1.0)
    distance = math.sqrt((x - ax - fraction * dx) ** 2 + (y - ay - fraction * dy) ** 2)
    return math.copysign(distance, dx * (y - ay) - dy * (x - ax)), fraction


@compiled
def _measure(ribbon: Floats, near: Ints, least_x: float, least_y: float, tile_m: float) -> Floats:
    """At each grid point: depth inside the road, offset from the centre line, distance along it."""
    fields = np.empty((_FIELD_CELLS + 1, _FIELD_CELLS + 1, 3))
    for row in range(_FIELD_CELLS + 1):
        for column in range(_FIELD_CELLS + 1):
            x, y = least_x + column * tile_m / _FIELD_CELLS, least_y + row * tile_m / _FIELD_CELLS
            edge, offset, along, inside = _FAR_M, _FAR_M, 0.0, False
            for i in near:
                inside |= in_segment(ribbon, i, x, y)
                edge = min(edge, abs(_to_line(ribbon, i, LEFT_X, x, y)[0]))
                edge = min(edge, abs(_to_line(ribbon, i, RIGHT_X, x, y)[0]))
                distance, fraction = _to_line(ribbon, i, X, x, y)
                if abs(distance) < abs(offset):
                    offset = distance
                    along = ribbon[i, ALONG] * (1 - fraction) + ribbon[i + 1, ALONG] * fraction
            point = fields[row, column]
            point[0], point[1], point[2] = edge if inside else -edge, offset, along
    return fields


@compiled
def _interpolate(fields: Floats, row: float, column: float, field: int) -> float:
    i, j = min(int(row), _FIELD_CELLS - 1), min(int(column), _FIELD_CELLS - 1)
    v, u = row - i, column - j
    low = fields[i, j, field] * (1 - u) + fields[i, j + 1, field] * u
    high = fields[i + 1, j, field] * (1 - u) + fields[i + 1, j + 1, field] * u
    return float(low * (1 - v) + high * v)


@compiled
def _past(distance_m: float, blur_m: float) -> float:
    """The share of a sample that lies beyond an edge."""
    return min(max(distance_m / blur_m + 0.5, 0.0), 1.0)


@compiled
def _dashed_m(along_m: float) -> float:
    """How much of the centre line up to here is painted."""
    periods, rest = divmod(along_m, 2 * DASH_LENGTH_M)
    return periods * DASH_LENGTH_M + min(rest, DASH_LENGTH_M)


@compiled
def _shade(
    fields: Floats, colours: Floats, grain: Floats, strengths: Floats, texel_m: float, level: int
) -> Pixels:
    side, blur_m = (TILE_TEXELS >> level) + 1, texel_m * (1 << level)
    pixels = np.empty((side, side, 3), np.uint8)
    shares = np.empty(4)
    for row in range(side):
        for column in range(side):
            v, u = row * _FIELD_CELLS / (side - 1), column * _FIELD_CELLS / (side - 1)
            depth, offset = _interpolate(fields, v, u, 0), _interpolate(fields, v, u, 1)
            paved, within = _past(depth, blur_m), _past(depth - BORDER_M, blur_m)
            dash = _past(offset + DASH_WIDTH_M / 2, blur_m) - _past(
                offset - DASH_WIDTH_M / 2, blur_m
            )
            if dash > 0:
                along = _interpolate(fields, v, u, 2)
                dash *= (_dashed_m(along + blur_m / 2) - _dashed_m(along - blur_m / 2)) / blur_m
            shares[_GRASS], shares[_BORDER] = 1 - paved, paved - within
            shares[_DASHES], shares[_ROAD] = within * dash, within * (1 - dash)
            speck = grain[row % (side - 1), column % (side - 1)] / (1 << level)
            for channel in range(3):
                value = 0.5
                for i in range(4):
                    value += shares[i] * colours[i, channel] * (1 + strengths[i] * speck)
                pixels[row, column, channel] = min(value, 255.0)
    return pixels
