"""A world's pictures, packed with their smaller copies into the arrays of a `Mesh`."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tournament_worker.base.arrays import Floats, Pixels, Table
from tournament_worker.base.errors import InputError
from tournament_worker.track.pictures import PictureKind, read_picture
from tournament_worker.track.world.bundle import Bundle
from tournament_worker.track.world.edition import Edition
from tournament_worker.track.world.faces import MOST_LEVELS, TEXTURE, WHITE
from tournament_worker.track.world.lighting import encoded, linear
from tournament_worker.track.world.surfaces import Material

_TEXTURE = PictureKind(
    formats=("PNG", "JPEG", "BMP", "DDS", "GIF", "PPM", "PSD", "TIFF", "WEBP", "TGA"),
    most_pixels=8192 * 8192,
    longest_side=32_768,
    if_unreadable="is not a picture. Save it again as PNG.",
    if_too_large="Shrink it: no more than 2,048 pixels a side are drawn.",
)
_MOST_TEXELS = 2**28
_PROBES = np.array([(a, b, 5 - a - b) for a in range(6) for b in range(6 - a)], np.float32)
_PROBES = (_PROBES + 1 / 3) / 6
"""Points all over a triangle, as shares of its corners."""
_EVEN_LEVELS = 4
_LIGHT = linear(np.arange(256) / 255).astype(np.float32)


class Textures:
    def __init__(self, bundle: Bundle, edition: Edition) -> None:
        self._bundle, self._modern = bundle, edition == "modern"
        self._known: dict[tuple[str, bool], tuple[int, Floats]] = {}
        self._rows: list[tuple[int, int, bool, Sequence[int]]] = []
        self._levels: list[Pixels] = []
        self._size = 0
        self.add(Image.new("RGBA", (1, 1), "white"), cut_out=False)

    def of(self, material: Material) -> tuple[int, Floats]:
        """A material's texture and a factor for its RGB. A plain one becomes `WHITE`."""
        if material.texture is None:
            return WHITE, np.ones(3)
        cut_out = material.cut_out and self._modern  # Gazebo Classic draws no holes.
        if (key := (material.texture, cut_out)) not in self._known:
            picture = self._read(material.texture)
            low, high = np.array(picture.getextrema(), np.float64).T
            if (low == high).all() and high[3] == 255:
                self._known[key] = WHITE, low[:3] / 255
            else:
                self._known[key] = self.add(picture, cut_out), np.ones(3)
        return self._known[key]

    def add(self, picture: Image.Image, cut_out: bool) -> int:
        """Return its index. With `cut_out`, its clear parts are holes."""
        bits = [min(math.ceil(math.log2(side)), MOST_LEVELS - 1) for side in picture.size]
        level = np.asarray(cv2.resize(np.asarray(picture), (1 << bits[0], 1 << bits[1])), np.uint8)
        has_holes, starts = cut_out and level[..., 3].min() < 128, []
        for _ in range(MOST_LEVELS):
            starts.append(self._keep(level[::-1]))
            level = self._halved(level)
        self._rows.append((bits[0], bits[1], bool(has_holes), starts))
        return len(self._rows) - 1

    def summarise(self, faces: Table) -> None:
        """Set `mean` and `plain_texels` of some faces with one texture, by probing each level."""
        texture = int(faces["texture"][0])
        uvs = _PROBES @ faces["uvs"]
        even = np.ones(len(faces), bool)
        faces["plain_texels"] = np.inf
        for level in reversed(range(MOST_LEVELS)):
            picture = self._levels[texture * MOST_LEVELS + level]
            places = (uvs % 1 * (np.array(picture.shape[1::-1]) - 1)).astype(np.intp)
            probed = picture[places[..., 1], places[..., 0], :3]
            even &= probed.std(axis=1, dtype=np.float32).max(axis=1) < _EVEN_LEVELS
            faces["plain_texels"][even] = 4**level / 2 if level else 0
            faces["mean"][even] = probed[even].mean(axis=1).round() @ [1, 1 << 8, 1 << 16]

    def arrays(self) -> tuple[Table, NDArray[np.uint32]]:
        return np.array(self._rows, TEXTURE), np.concatenate(
            [level.view("<u4").ravel() for level in self._levels]
        )

    def _read(self, key: str) -> Image.Image:
        picture = read_picture(self._bundle.read(key), self._bundle.location(key), _TEXTURE)
        return picture.convert("RGBA")

    def _halved(self, level: Pixels) -> Pixels:
        """Gazebo Classic averages the levels of a picture, and today's Gazebo their light."""
        size = max(level.shape[1] // 2, 1), max(level.shape[0] // 2, 1)
        halved = np.asarray(cv2.resize(level, size, interpolation=cv2.INTER_AREA), np.uint8)
        if self._modern:
            light = cv2.resize(_LIGHT[level[..., :3]], size, interpolation=cv2.INTER_AREA)
            halved[..., :3] = np.rint(255 * encoded(np.asarray(light)))
        return halved

    def _keep(self, level: Pixels) -> int:
        repeating = np.pad(level, [(0, 1), (0, 1), (0, 0)], mode="wrap")
        self._levels.append(np.ascontiguousarray(repeating))
        start, self._size = self._size, self._size + repeating.size // 4
        if self._size > _MOST_TEXELS:
            raise InputError("the world's textures need over 1 GB. Use fewer or smaller ones.")
        return start


def picture_of(texture: Table, texels: NDArray[np.uint32]) -> Image.Image:
    """The RGB of a texture's finest level."""
    rows, columns = (1 << texture["height_bits"]) + 1, (1 << texture["width_bits"]) + 1
    level = texels[texture["starts"][0] :][: rows * columns].view(np.uint8)
    return Image.fromarray(level.reshape(rows, columns, 4)[-2::-1, :-1, :3])
