"""ROS maps drawn for tests: 20 x 14 m round (0, 0), with a ring between radii of 4 and 6 m."""

import numpy as np
import yaml
from PIL import Image

from tournament_worker.track.library import load_track, resolve_track

CELL_M = 0.1
X, Y = np.meshgrid((np.arange(200) - 99.5) * CELL_M, (69.5 - np.arange(140)) * CELL_M)
"""The middle of each pixel."""
RADIUS = np.hypot(X, Y)
RING = abs(RADIUS - 5) < 1
WALL, UNKNOWN, FREE = 0, 205, 254


def drawn(*layers, background=WALL):
    """Paint each layer, a mask and a grey, over the one before."""
    pixels = np.full(X.shape, background, np.uint8)
    for mask, grey in layers:
        pixels[mask] = grey
    return pixels


def box(x, y, width, height):
    return (abs(X - x) < width / 2) & (abs(Y - y) < height / 2)


def write_map(folder, pixels=None, name="ring_map", **keys):
    """`pixels` is an array, an image or a file's content."""
    keys = {"image": f"{name}.png", "resolution": CELL_M, "origin": [-10, -7, 0]} | keys
    pixels = drawn((RING, FREE)) if pixels is None else pixels
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(pixels, bytes):
        (folder / keys["image"]).write_bytes(pixels)
    else:
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        image.save(folder / keys["image"])
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(keys))
    return folder / f"{name}.yaml"


def write_circle(file, radius_m=5.0, half_width_m=0.5):
    """A clockwise centre line from the ring's left."""
    points = -radius_m * np.exp(-2j * np.pi * np.arange(100) / 100)
    rows = (f"{p.real:.6f},{p.imag:.6f},{half_width_m},{half_width_m}\n" for p in points)
    file.write_text("".join(rows))


def load_map(file, scale=1.0, reverse=False):
    return load_track(resolve_track(str(file), ".", None, scale), reverse)
