"""A track that came as a world. Its asset holds the world's own files, and the cache their bake."""

import functools
import hashlib
from pathlib import Path

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.cache import asset_folder, cache_folder, opened_asset, remembered
from tournament_worker.base.parsing.npy import npy_bytes
from tournament_worker.track.geometry import Track
from tournament_worker.track.world.bundle import Bundle
from tournament_worker.track.world.description import Description, read_description
from tournament_worker.track.world.edition import Edition
from tournament_worker.track.world.faces import Finish, Mesh, heights_at

BUNDLE_FOLDER = "bundle"
_LOWEST_WALL_M = 0.1
"""Anything lower is a kerb."""


class WorldTrack(Track):
    """Without an `edition`, the world is lit as its own."""

    def __init__(self, waypoints: Floats, name: str, asset: str, edition: Edition | None) -> None:
        super().__init__(waypoints, name)
        self.asset, self.edition = asset, edition
        self.folder = asset_folder(asset) / BUNDLE_FOLDER
        self._walls: dict[float, Floats] = {}
        self.forward = self
        """This world in its own direction. Both directions share its mesh."""

    def reversed(self) -> "WorldTrack":
        other = WorldTrack(self.waypoints[::-1], self.name, self.asset, self.edition)
        other.forward = self
        return other

    def describe(self, bundle: Bundle) -> Description:
        key = min(self.folder.glob("*/*.[wW][oO][rR][lL][dD]")).relative_to(self.folder)
        return read_description(bundle, key.as_posix(), self.edition)

    def baked(self, bundle: Bundle) -> str:
        """The asset of the mesh's arrays. Messages name files as `bundle` locates them."""

        def make() -> tuple[str, dict[str, bytes]]:
            from tournament_worker.track.world.bake import bake  # It is slow to load.

            with opened_asset(self.asset):
                mesh = bake(bundle, self.describe(bundle), np.array(self.bounds))
            return "", {f"{name}.npy": npy_bytes(array) for name, array in mesh._asdict().items()}

        memo = cache_folder("worlds") / f"{self.asset}-{self.edition}-{_code_digest()}"
        return remembered(memo, make)[1]

    @functools.cached_property
    def mesh(self) -> Mesh:
        if self.forward is not self:
            return self.forward.mesh
        with opened_asset(self.baked(Bundle(str(self.folder)))) as folder:
            return Mesh(*(np.load(folder / f"{name}.npy") for name in Mesh._fields))

    def ground_z(self, x: float, y: float) -> float | None:
        """The height of the ground at a point, if it has any about as high as the cars."""
        heights = heights_at(self.mesh, x, y)
        return max(heights[np.abs(heights) < _LOWEST_WALL_M].tolist(), default=None)

    def walls(self, up_m: float) -> Floats:
        if up_m not in self._walls:
            self._walls[up_m] = _cut(self.mesh, up_m)
        return self._walls[up_m]

    def contains(self, x: float, y: float) -> bool:
        """Whether a point has ground under it, and some of the road in sight."""
        if self.ground_z(x, y) is None:
            return False
        # From the road outwards, since a wall shows only its inner side.
        offsets = (x, y) - self.centre
        poses = np.column_stack([self.centre, np.arctan2(offsets[:, 1], offsets[:, 0])])
        free_m = self.cast_rays(poses, np.array([[1.0], [0.0]]), _LOWEST_WALL_M, np.inf)
        return bool((free_m[:, 0] >= np.hypot(*offsets.T)).any())


def _cut(mesh: Mesh, up_m: float) -> Floats:
    """Where the faces cross a level plane, as `Track.walls` gives them."""
    corners = mesh.faces["corners"].astype(np.float64)
    above = corners[..., 2] > up_m
    crossing = above.any(axis=1) & ~above.all(axis=1) & (mesh.faces["finish"] != Finish.SKY)
    corners, above = corners[crossing], above[crossing]
    following, then_above = np.roll(corners, -1, axis=1), np.roll(above, -1, axis=1)
    ends = []
    for edge in (above & ~then_above, ~above & then_above):
        start, step = corners[edge], following[edge] - corners[edge]
        ends.append(start[:, :2] + step[:, :2] * ((up_m - start[:, 2]) / step[:, 2])[:, None])
    return np.hstack(ends)


@functools.cache
def _code_digest() -> str:
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(code).hexdigest()[:16]
