"""Wide pictures of the far scenery, one for each cell and heading, drawn when first needed.

Each pixel has its depth, so that a camera anywhere in the cell sees it in the right direction.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, int32, uint8, uint32, uint64
from numpy.typing import NDArray

from tournament_worker.base.arrays import Ints
from tournament_worker.base.compiled import compiled, inlined
from tournament_worker.sim.builtin.eye import Eye, Vector, on_map, row_ray, seen_from
from tournament_worker.sim.builtin.pixels import Canvas
from tournament_worker.sim.builtin.sampling import FRACTION_BITS, bilinear, texel_pair
from tournament_worker.sim.builtin.shortcut.cells import OFF_CENTRE_M
from tournament_worker.sim.builtin.shortcut.floor import REACH_M
from tournament_worker.sim.builtin.triangles.coverage import (
    EVERYWHERE,
    Frame,
    Zone,
    cover_mesh,
    frame_for,
)
from tournament_worker.sim.builtin.triangles.glance import glance
from tournament_worker.sim.builtin.triangles.samples import DOWN, NOBODY, SAMPLES
from tournament_worker.sim.builtin.triangles.shading import shade
from tournament_worker.track.world.faces import Mesh

NEAR_M = REACH_M + OFF_CENTRE_M
"""A standing face that comes this near to a cell's centre is drawn anew in each picture."""
HEADINGS = 16
_YAWS = np.array([(math.cos(a), math.sin(a)) for a in np.arange(HEADINGS) * math.tau / HEADINGS])
_MOST_BYTES = 128 * 2**20
_FEWEST_SLOTS = HEADINGS
_NEARNESS_STEP = float32(1 / 512)
_FAR = EVERYWHERE._replace(least_depth_m=2.3)
"""It overlaps what is near, or the seam would show."""
_BEHIND = float32(0.9)
"""Where they overlap, the panorama must lose."""
_SHIFT = OFF_CENTRE_M / (NEAR_M - OFF_CENTRE_M)
"""No direction from a cell's centre differs from the camera's by more radians than this."""


class Panoramas(NamedTuple):
    """A store of a fixed size. When it is full, the oldest panorama makes way."""

    pictures: NDArray[uint32]
    """By slot. The fourth byte is the nearness of a standing face in `_NEARNESS_STEP`s, or 0."""
    guesses: NDArray[uint8]
    """By slot: the greatest nearness that may move to each pixel."""
    slot_of: NDArray[int32]
    """By key, which counts headings within cells. It is true if `key_in` agrees."""
    key_in: NDArray[int32]
    oldest: NDArray[int32]
    frame: Frame
    level_eye: Eye
    """The height, pitch and focal length of them all."""


def panoramas_for(
    eye: Eye, width: int, height: int, rows: int, cells: int, faces: int
) -> Panoramas | None:
    """Make room for what a camera's first `rows` may show, unless that is too large."""
    rays = [row_ray(eye, row - height / 2) for row in (0, rows)]
    bearing = math.atan2(width / 2, min(ahead for ahead, _ in rays)) + math.pi / HEADINGS + _SHIFT
    stretch = (1 + _SHIFT) / math.cos(bearing)
    top, bottom = (math.atan(stretch * fall / ahead) for ahead, fall in rays)
    pitch = (top + bottom) / 2
    width = 2 * math.ceil(eye.focal_px * math.tan(bearing))
    height = 2 * math.ceil(eye.focal_px * math.tan(bottom - pitch))
    slots = min(_MOST_BYTES // (5 * width * height), cells * HEADINGS)
    if slots < _FEWEST_SLOTS:
        return None
    return Panoramas(
        np.zeros((slots, height, width), uint32),
        np.zeros((slots, height, width), uint8),
        np.zeros(cells * HEADINGS, int32),
        np.full(slots, -1, int32),
        np.zeros(1, int32),
        frame_for(width, height, faces),
        eye._replace(cos_pitch=math.cos(pitch), sin_pitch=math.sin(pitch)),
    )


@compiled
def panorama_for(
    store: Panoramas, eye: Eye, cell: int, zone: Zone, flat: Mesh, standing: Mesh, floor_z: float
) -> tuple[int, Eye]:
    """The slot and the eye of the panorama that suits a camera. `zone` is round its cell."""
    heading = 0
    for other in range(HEADINGS):
        east, north = _YAWS[other, 0] - _YAWS[heading, 0], _YAWS[other, 1] - _YAWS[heading, 1]
        heading = other if east * eye.cos_yaw + north * eye.sin_yaw > 0 else heading
    _, _, z, _, _, cos_pitch, sin_pitch, focal_px = store.level_eye
    own = Eye(
        zone.x, zone.y, z, _YAWS[heading, 0], _YAWS[heading, 1], cos_pitch, sin_pitch, focal_px
    )
    key = cell * HEADINGS + heading
    if store.key_in[store.slot_of[key]] != key:
        slot, frame = store.oldest[0], store.frame
        store.oldest[0] = (slot + 1) % len(store.key_in)
        store.slot_of[key], store.key_in[slot] = slot, key
        picture = store.pictures[slot]
        picture.fill(0)
        last = cover_mesh(frame, own, flat, EVERYWHERE, NOBODY)
        cover_mesh(frame, own, standing, _FAR, last)
        drawn = frame.samples.spans.copy()
        shade(picture, frame, flat)
        glance(picture, own, flat.glance)
        _note_depths(picture, store.guesses[slot], frame, drawn, own, floor_z)
    return store.slot_of[key], own


@inlined
def floor_nearness(eye: Eye, floor_z: float, down_px: float) -> float:
    return max(row_ray(eye, down_px)[1], 0.0) / (eye.focal_px * (eye.z - floor_z))


@inlined
def _note_depths(
    picture: Canvas,
    guesses: NDArray[uint8],
    frame: Frame,
    drawn: Ints,
    eye: Eye,
    floor_z: float,
) -> None:
    """Fill the fourth bytes, and spread each along its row as far as parallax can move it."""
    height, width = picture.shape
    reach = OFF_CENTRE_M * float(_NEARNESS_STEP)
    for row in range(height):
        floor = 1.05 * floor_nearness(eye, floor_z, row + 0.5 + DOWN[1] - height / 2)
        for column in range(width):
            near = frame.samples.nearness[row, column * SAMPLES + 1]
            stands = drawn[row, 0] <= column < drawn[row, 1] and near > floor
            steps = min(int(near / _NEARNESS_STEP + 0.5), 255) if stands else 0
            picture[row, column] = picture[row, column] & uint32(0xFFFFFF) | uint32(steps << 24)
        for backwards in (False, True):
            steps, left = 0, 0.0
            for i in range(width):
                column = width - 1 - i if backwards else i
                own, left = int(picture[row, column] >> 24), left - 1
                if own >= steps or left < 0:
                    steps = own
                    left = own * reach * math.sqrt(eye.focal_px**2 + (column - width / 2) ** 2)
                guesses[row, column] = max(guesses[row, column], steps) if backwards else steps


@compiled
def draw_panorama(
    canvas: Canvas,
    hidden: NDArray[float32],
    rows: int,
    eye: Eye,
    store: Panoramas,
    slot: int,
    own: Eye,
    floor_z: float,
) -> None:
    """Fill the first rows of a picture and of its `Frame.hidden`."""
    height, width = canvas.shape
    picture, guesses = store.pictures[slot].ravel(), store.guesses[slot].ravel()
    size = store.frame.width, store.frame.height
    rays, places = np.empty((4, width), float32), np.empty((3, width), uint32)
    pairs = np.empty((2, width), uint64)
    texels = pairs.view(uint32)
    offset = _singles(seen_from(own, eye.x, eye.y, eye.z))
    for row in range(rows):
        down = row + 0.5 - height / 2
        ahead, fall = row_ray(eye, down)
        first = _direction(own, eye, ahead, 0.5 - width / 2, fall)
        step = _direction(own, eye, 0.0, 1.0, 0.0)
        _aim(rays, first, step, offset, float32(floor_nearness(eye, floor_z, down)))
        _land(places, rays, offset, size)
        for i in range(uint64(width)):
            rays[2, i] = max(rays[2, i], float32(guesses[places[2, i]]) * _NEARNESS_STEP)
        _land(places, rays, offset, size)
        for i in range(uint64(width)):
            pairs[0, i] = texel_pair(picture, places[2, i])
            pairs[1, i] = texel_pair(picture, places[2, i] + size[0])
        _filter(canvas[row], hidden[row], texels[0], texels[1], places, rays[3], offset)


@inlined
def _singles(vector: Vector) -> tuple[float32, float32, float32]:
    return float32(vector[0]), float32(vector[1]), float32(vector[2])


@inlined
def _direction(own: Eye, eye: Eye, ahead: float, right: float, fall: float) -> tuple[float32, ...]:
    """How the panorama's eye sees one metre of depth along a camera's ray."""
    east, north = on_map(eye, ahead / eye.focal_px, right / eye.focal_px)
    return _singles(seen_from(own, own.x + east, own.y + north, own.z - fall / eye.focal_px))


@inlined
def _aim(
    rays: NDArray[float32],
    first: tuple[float32, ...],
    step: tuple[float32, ...],
    offset: tuple[float32, ...],
    floor: float32,
) -> None:
    """For each ray: where it ends in the panorama, the floor's nearness there, and its depth."""
    for i in range(uint32(rays.shape[1])):
        depth = first[2] + float32(i) * step[2]
        rays[0, i] = (first[0] + float32(i) * step[0]) / depth
        rays[1, i] = (first[1] + float32(i) * step[1]) / depth
        rays[2, i], rays[3, i] = floor / (depth + offset[2] * floor), depth


@inlined
def _land(
    places: NDArray[uint32],
    rays: NDArray[float32],
    offset: tuple[float32, ...],
    size: tuple[int, int],
) -> None:
    """Where each ray is at its nearness: x and y in fixed point, then the pixel's index."""
    for i in range(uint64(rays.shape[1])):
        x = _fixed(rays[0, i] + rays[2, i] * (offset[0] - rays[0, i] * offset[2]), size[0])
        y = _fixed(rays[1, i] + rays[2, i] * (offset[1] - rays[1, i] * offset[2]), size[1])
        places[0, i], places[1, i] = x, y
        places[2, i] = uint32(y >> uint32(FRACTION_BITS)) * uint32(size[0]) + uint32(
            x >> uint32(FRACTION_BITS)
        )


@inlined
def _fixed(from_middle: float32, pixels: int) -> uint32:
    place = int32((from_middle + float32(pixels / 2 - 0.5)) * float32(1 << FRACTION_BITS))
    return uint32(min(max(place, int32(0)), int32((pixels - 1 << FRACTION_BITS) - 1)))


@inlined
def _filter(
    pixels: Canvas,
    hidden: NDArray[float32],
    below: Canvas,
    above: Canvas,
    places: NDArray[uint32],
    depths: NDArray[float32],
    offset: tuple[float32, ...],
) -> None:
    for i in range(uint64(len(pixels))):
        pixels[i] = bilinear(below, above, i, places[0, i], places[1, i])
    for i in range(uint64(len(pixels))):
        near = float32(int32(below[uint64(2) * i] >> uint32(24))) * _NEARNESS_STEP
        hidden[i] = _BEHIND * depths[i] * near / (float32(1) - offset[2] * near)
