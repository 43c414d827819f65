"""The slight blur of a frame that was shrunk from a larger one.

DeepRacer shrinks 640 x 480 with a bilinear filter, whose pixel takes a little from its neighbours.
"""

import numpy as np
from numpy import uint32, uint64

from tournament_worker.base.compiled import compiled
from tournament_worker.sim.builtin.pixels import Canvas, Word


@compiled
def soften(canvases: Canvas) -> None:
    """Weigh each pixel and its neighbours as 1, 14, 1: along the rows, then along the columns."""
    _, height, width = canvases.shape
    rows = np.empty((height, width), uint32)
    for index in range(len(canvases)):
        canvas = canvases[index]
        for row in range(height):
            old, new = canvas[row], rows[row]
            new[0], new[-1] = old[0], old[-1]
            for i in range(uint64(width - 2)):
                new[i + uint64(1)] = _between(old[i], old[i + uint64(1)], old[i + uint64(2)])
        for row in range(height):
            above, own, below = rows[max(row - 1, 0)], rows[row], rows[min(row + 1, height - 1)]
            new = canvas[row]
            for i in range(uint64(width)):
                new[i] = _between(above[i], own[i], below[i])


@compiled
def _between(before: Word, own: Word, after: Word) -> Word:
    red_blue, green = uint32(0xFF00FF), uint32(0x00FF00)
    outer = uint32((before & red_blue) + (own & red_blue) * uint32(14) + (after & red_blue))
    middle = uint32((before & green) + (own & green) * uint32(14) + (after & green))
    outer, middle = uint32(outer + uint32(0x080008)), uint32(middle + uint32(0x000800))
    return uint32(outer >> uint32(4) & red_blue | middle >> uint32(4) & green)
