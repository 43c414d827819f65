"""DeepRacer's two ways of making a picture grey, to the last level."""

import numpy as np
from numpy.typing import NDArray

from tournament_worker.base.arrays import Pixels
from tournament_worker.base.compiled import compiled

RECIPES = {
    "deepracer_mono": (0.2989, 0.5870, 0.1140, 0.0),  # Truncated, so that white is 254.
    "deepracer_stereo": (19595 / 2**16, 38470 / 2**16, 7471 / 2**16, 0.5),  # Pillow's "L".
}
"""The weights of red, green and blue, and what is added before the fraction is dropped."""


@compiled
def whole_greys(
    rgb: Pixels, red: float, green: float, blue: float, lift: float
) -> NDArray[np.uint8]:
    """One level for each three bytes of a flat array."""
    greys = np.empty(len(rgb) // 3, np.uint8)
    for i in range(len(greys)):
        level = red * rgb[3 * i] + green * rgb[3 * i + 1] + blue * rgb[3 * i + 2] + lift
        greys[i] = np.int32(level)
    return greys
