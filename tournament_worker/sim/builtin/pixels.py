"""Pixels as 32-bit words, red in the low byte, so that loops over them can be vectorised."""

from typing import Any, TypeAlias

from numpy import uint32
from numpy.typing import NDArray

from tournament_worker.base.arrays import Floats
from tournament_worker.base.compiled import compiled

Canvas: TypeAlias = NDArray[uint32]
Word: TypeAlias = Any
"""An unsigned integer of compiled code, whose width mypy cannot follow."""


@compiled
def pixel(colour: Floats, light: float) -> Word:
    red, green, blue = colour[0] * light + 0.5, colour[1] * light + 0.5, colour[2] * light + 0.5
    return uint32(int(red) | int(green) << 8 | int(blue) << 16)


@compiled
def mix(a: Word, b: Word, of_b: Word) -> Word:
    """Blend two pixels in 256ths. Red and blue, 16 bits apart, share a multiplication."""
    of_a, red_blue, green = uint32(uint32(256) - of_b), uint32(0xFF00FF), uint32(0x00FF00)
    outer = uint32(uint32(a & red_blue) * of_a + uint32(b & red_blue) * of_b + uint32(0x800080))
    middle = uint32(uint32(a & green) * of_a + uint32(b & green) * of_b + uint32(0x008000))
    return uint32((outer & uint32(0xFF00FF00) | middle & uint32(0x00FF0000)) >> uint32(8))
