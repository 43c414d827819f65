"""From a place in the picture to a triangle's texel and light there."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, uint32, uint64
from numpy.typing import NDArray

from tournament_worker.base.arrays import Row, Table
from tournament_worker.base.compiled import inlined
from tournament_worker.sim.builtin.eye import Vector
from tournament_worker.sim.builtin.pixels import Word
from tournament_worker.track.world.faces import MOST_LEVELS

VARIED = np.uint64(1 << 56)
_ZERO = 512
PATCH = np.dtype(
    [
        *((name, "f4", (3,)) for name in ("near", "u", "v", "shade")),
        ("gains", "u4"),  # Ten bits for each of red, green and blue, in 256ths, then the finish.
        ("bases", "u4"),  # The same, in whole levels above `_ZERO`.
        ("density", "f4"),  # Times depth cubed: the texels in a pixel.
        ("texture", "i4"),
    ]
)
"""A face in one picture. `near` holds a, b and c of ax + by + c = 1 / depth. The next three give
their values, with u and v in texels, over depth in the same way."""


class Place(NamedTuple):
    near: float32
    u: float32
    v: float32
    shade: int32
    """In 256ths."""
    level: int


@inlined
def describe(
    patch: Row, face: Row, edges: tuple[Vector, ...], volume: float, textures: Table
) -> None:
    first, second, third = edges
    shades, uvs = face.shades, face.uvs
    wide, high = 1 << textures[face.texture].width_bits, 1 << textures[face.texture].height_bits
    one = (uvs[1, 0] - uvs[0, 0]) * (uvs[2, 1] - uvs[0, 1])
    other = (uvs[2, 0] - uvs[0, 0]) * (uvs[1, 1] - uvs[0, 1])
    patch.texture, patch.density = face.texture, abs((one - other) * wide * high / volume)
    for i, (a, b, c) in enumerate(
        (
            (first[0], second[0], third[0]),
            (first[1], second[1], third[1]),
            (first[2], second[2], third[2]),
        )
    ):
        patch.near[i] = a + b + c
        patch.u[i] = (a * uvs[0, 0] + b * uvs[1, 0] + c * uvs[2, 0]) * wide
        patch.v[i] = (a * uvs[0, 1] + b * uvs[1, 1] + c * uvs[2, 1]) * high
        patch.shade[i] = (a * shades[0] + b * shades[1] + c * shades[2]) * 256.5
    patch.gains = _packed(face.gain[0] * 256, face.gain[1] * 256, face.gain[2] * 256)
    patch.gains |= face.finish << 30
    patch.bases = _packed(face.base[0] + _ZERO, face.base[1] + _ZERO, face.base[2] + _ZERO)


@inlined
def _packed(red: float, green: float, blue: float) -> int:
    return _ten_bits(red) | _ten_bits(green) << 10 | _ten_bits(blue) << 20


@inlined
def _ten_bits(value: float) -> int:
    return min(max(int(value + 0.5), 0), 1023)


@inlined
def place_in(patch: Row, x: float32, y: float32) -> Place:
    near = patch.near[0] * x + patch.near[1] * y + patch.near[2]
    depth = float32(1) / near
    texels = float32(patch.density * depth * depth * depth)
    exponent = int(texels.view(int32) >> 23) - 127  # Its logarithm to base 2, rounded down.
    return Place(
        near,
        (patch.u[0] * x + patch.u[1] * y + patch.u[2]) * depth,
        (patch.v[0] * x + patch.v[1] * y + patch.v[2]) * depth,
        int32((patch.shade[0] * x + patch.shade[1] * y + patch.shade[2]) * depth),
        min(max((exponent + 1) >> 1, 0), MOST_LEVELS - 1),
    )


@inlined
def level_of(texture: Row, level: int) -> tuple[int, int, int]:
    """Where a level starts among the texels, and its last column and row, which are bit masks."""
    columns, rows = (1 << texture.width_bits) - 1, (1 << texture.height_bits) - 1
    return texture.starts[level], columns >> level, rows >> level


@inlined
def nearest_texel(texels: NDArray[uint32], texture: Row, place: Place) -> Word:
    start, columns, rows = level_of(texture, place.level)
    column, row = int(place.u) >> place.level & columns, int(place.v) >> place.level & rows
    return texels[uint64(start + row * (columns + 2) + column)]


@inlined
def lit(texel: Word, gains: Word, bases: Word, shade: Word) -> Word:
    """A texel under a patch's light. `shade` is in 256ths."""
    red = _channel(texel, gains, bases, shade, 0)
    green, blue = _channel(texel, gains, bases, shade, 1), _channel(texel, gains, bases, shade, 2)
    return uint32(red | green << uint32(8) | blue << uint32(16))


@inlined
def _channel(texel: Word, gains: Word, bases: Word, shade: Word, channel: int) -> Word:
    level = int32(texel >> uint32(8 * channel) & uint32(255))
    gain = int32(gains >> uint32(10 * channel) & uint32(1023))
    base = int32(bases >> uint32(10 * channel) & uint32(1023))
    total = int32(int32(level * gain + (base - _ZERO) * 256) * shade + 0x8000)
    return uint32(min(max(total, int32(0)), int32(0xFFFFFF)) >> int32(16))


@inlined
def spread(colour: Word) -> Word:
    """Red, blue and green, 16 bits apart, so that colours can be added."""
    return uint64(colour & uint32(0xFF00FF)) | uint64(colour & uint32(0xFF00)) << uint64(24)


@inlined
def gathered(total: Word) -> Word:
    """The inverse of `spread`."""
    return uint32(total & uint64(0xFF00FF) | total >> uint64(24) & uint64(0xFF00))
