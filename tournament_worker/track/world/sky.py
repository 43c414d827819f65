"""The sky as a textured dome. Its colours were measured in each Gazebo's own frames."""

import numpy as np
from PIL import Image
from scipy.interpolate import make_interp_spline

from tournament_worker.base.arrays import Floats
from tournament_worker.track.world.edition import Edition

_COLOURS: dict[Edition, dict[int, str]] = {
    "classic": {
        -14: "b2b2b2 b2b2b2 b2b2b2 b2b2b2",
        -12: "acaca8 aeaeab acaca8 b3b3af",
        -10: "a8a89c aeaea2 a8a89c b6b6aa",
        -8: "adae9f b6b8aa adae9f c0c0b2",
        -6: "b4b8b0 bfc3bc b4b8b0 c6cac2",
        -4: "b8bec0 c4cacc b8bec0 c9cfd0",
        0: "b7c1d4 c6d0e0 b7c1d4 c6cfe0",
        5: "abb9da becbe8 abb9da b8c4e3",
        10: "9cabd7 b1c0e7 9cabd7 a4b4de",
        15: "8b9ccf a3b3e2 8b9ccf 90a1d3",
        25: "7383bd 8b9dd4 7383bd 7181bb",
        40: "5a68a4 7383be 5a68a4 515f99",
        60: "4b5892 616fa9 4b5892 424e85",
    },
    "modern": {
        -20: "adb4c3 a7b2c0 a7b2bf acb4c3 adb5c3 b4bac5 b8bdc8 abb3c2",
        -5: "c3c8d2 c2c8d2 c3cad2 c8cdd2 ced1d7 d9dadb dbdbdb cccdd2",
        0: "cdd0d7 c8ccd3 c8ced6 d2d4d7 d9d8db e4e3e0 e5e5e4 d5d5d7",
        5: "d2d7db ccd4da cdd4da d6dadc dfe0e0 eaeae8 ecece8 d6d9db",
        10: "c8d4db c3d3db c3d2db cdd8df dbe0e4 efeeec f2f1ef d7dce0",
        15: "b8ccd8 b1cad8 b5ccd8 c8d5de d3dce3 f0efee f4f3f1 d1dae1",
        25: "aac2d4 93b4cd 95b6cf a7c1d4 bdcddb e5e6e8 f4f3f2 b3c5d6",
        40: "8ba8c6 7499bf 8baac7 8ca9c7 a8bcd0 c6ced9 d7d9df a8b9ce",
    },
}
"""By degrees above the horizon: evenly spaced bearings, anticlockwise from +x."""
_RINGS_DEG = np.array([-90, -45, -20, 0, 20, 45, 90])
_SECTORS = 16
_COLUMNS, _ROWS = 64, 128


def sky_picture(edition: Edition) -> Image.Image:
    """Bearings run across it, and its top is the zenith."""
    table = _COLOURS[edition]
    known = np.array([list(bytes.fromhex(f"{row} {row[:6]}")) for row in table.values()])
    known = known.reshape(len(table), -1, 3)
    around = make_interp_spline(
        np.linspace(0, 1, known.shape[1]), known, bc_type="periodic", axis=1
    )
    upwards = make_interp_spline(list(table), around((np.arange(_COLUMNS) + 0.5) / _COLUMNS), k=1)
    degrees = 90 - 180 * (np.arange(_ROWS) + 0.5) / _ROWS
    colours = upwards(degrees.clip(min(table), max(table)))
    return Image.fromarray(colours.round().clip(0, 255).astype(np.uint8)).convert("RGBA")


def dome(centre: Floats, radius_m: float) -> tuple[Floats, Floats]:
    """The corners and the texture coordinates of a sphere's triangles, which face inwards."""
    u, degrees = np.meshgrid(np.linspace(0, 1, _SECTORS + 1), _RINGS_DEG)
    bearing, elevation = 2 * np.pi * u, np.radians(degrees)
    level = np.cos(elevation)
    points = np.dstack([level * np.cos(bearing), level * np.sin(bearing), np.sin(elevation)])
    v = (0.5 + degrees / 180).clip(0.02, 0.98)  # The texture repeats, and must not do so here.
    grid = np.dstack([centre + radius_m * points, u, v])
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 5)
    return triangles[..., :3], triangles[..., 3:]
