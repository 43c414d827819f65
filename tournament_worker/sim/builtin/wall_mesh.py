"""A track's walls as lit triangles."""

import numpy as np

from tournament_worker.sim.builtin.solids import AMBIENT, SUN
from tournament_worker.sim.wall_shapes import wall_shapes
from tournament_worker.spec.looks import Palette
from tournament_worker.track.walled import WalledTrack
from tournament_worker.track.world.faces import Mesh, clustered, empty_mesh, faces_at

_SKY_LIGHT = 0.12
"""The share of the sun that reaches a wall side-on, so that a bend in the shade keeps its shape."""


def wall_mesh(track: WalledTrack, palette: Palette) -> Mesh:
    triangles, striped = wall_shapes(track)
    faces = faces_at(triangles)
    faces["base"] = np.where(striped[:, None], palette.dashes, palette.border)
    sunlit = _SKY_LIGHT + (1 - _SKY_LIGHT) * faces["plane"][:, :3] @ SUN
    faces["shades"] = (AMBIENT + (1 - AMBIENT) * sunlit)[:, None]
    faces, spheres = clustered(faces)
    return empty_mesh()._replace(faces=faces, spheres=spheres)
