"""The built-in simulator's `FilmCamera`."""

import functools
import math

import numpy as np

from tournament_worker.base.arrays import Pixels, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.builtin.backdrop import draw_backdrop
from tournament_worker.sim.builtin.camera import video_frame
from tournament_worker.sim.builtin.eye import Eye
from tournament_worker.sim.builtin.pixels import Canvas
from tournament_worker.sim.builtin.plains import with_clearances
from tournament_worker.sim.builtin.road_paint import paint_ground
from tournament_worker.sim.builtin.scenery import Backdrop, Scenery, scenery_of, walls_of
from tournament_worker.sim.builtin.solids import (
    AMBIENT,
    NO_SOLIDS,
    Solids,
    in_frame_of,
    may_show,
    solids_from,
)
from tournament_worker.sim.builtin.triangles.flat import blank, cover_flat, paint_flat
from tournament_worker.sim.builtin.triangles.samples import BLOCK, Samples, samples_for
from tournament_worker.sim.filming.film_set import FilmSet
from tournament_worker.sim.filming.protocol import FilmCamera
from tournament_worker.sim.filming.shot import Lens, Shot
from tournament_worker.sim.protocol import BODY
from tournament_worker.spec.looks import Palette
from tournament_worker.track.geometry import Track
from tournament_worker.track.world.faces import empty_mesh


def film_camera(film_set: FilmSet, lens: Lens) -> FilmCamera:
    return (PaintedTrackCamera if film_set.is_painted else MeshCamera)(film_set, lens)


def compile_triangles() -> None:
    """Draw an empty scene. The cars' cameras, in another process, then find their code cached."""
    scene = Scenery(None, empty_mesh()), NO_SOLIDS, np.zeros((1, 0), BODY)
    video_frame(Lens(8, 8, 1.0, 0.0, 0.0).camera(1.0), np.zeros(3), scene)


class MeshCamera:
    """Draws any track, in the way of the cars' cameras."""

    def __init__(self, film_set: FilmSet, lens: Lens) -> None:
        world_spec = film_set.world_spec
        self._scenery = scenery_of(world_spec.track, world_spec.palette).widened(lens.room_m)
        self._solids = solids_from(film_set.props(lens.landscaped))

    def take(self, shot: Shot, poses: Table) -> Pixels:
        scene = self._scenery, self._solids, poses[None]
        return video_frame(shot.lens.camera(shot.z), np.array([shot.x, shot.y, shot.yaw]), scene)

    def close(self) -> None:
        """It holds only memory."""


class PaintedTrackCamera:
    """Quicker, since no face has a texture there, and the scenery hides none."""

    def __init__(self, film_set: FilmSet, lens: Lens) -> None:
        world_spec = film_set.world_spec
        paint = _plain_scenery if lens.plain else scenery_of
        backdrop = paint(world_spec.track, world_spec.palette).widened(lens.room_m).backdrop
        assert backdrop
        self._backdrop, self._solids = backdrop, solids_from(film_set.props(lens.landscaped))
        self._samples = samples_for(lens.height, lens.width + BLOCK)  # Spreads rows over the cache.
        blank(self._samples)
        pitch_rad = lens.pitch_rad
        self._optics = math.cos(pitch_rad), math.sin(pitch_rad), lens.camera(0.0).focal_px

    def take(self, shot: Shot, poses: Table) -> Pixels:
        lens, x, y, z, yaw = shot
        eye = Eye(float(x), float(y), float(z), math.cos(yaw), math.sin(yaw), *self._optics)
        canvas = np.empty((lens.height, lens.width), np.uint32)
        draw_backdrop(canvas, eye, *self._backdrop)
        _draw_props(canvas, self._samples, eye, self._solids, poses)
        return canvas.view(np.uint8).reshape(lens.height, lens.width, 4)

    def close(self) -> None:
        """It holds only memory."""


@functools.lru_cache(maxsize=2)
def _plain_scenery(track: Track, palette: Palette) -> Scenery:
    ground = with_clearances(paint_ground(track, palette, plain=True))
    return Scenery(Backdrop(ground, walls_of(track, palette)), empty_mesh())


@compiled
def _draw_props(canvas: Canvas, samples: Samples, eye: Eye, solids: Solids, poses: Table) -> None:
    height, width = canvas.shape
    for index in range(len(poses)):
        if may_show(width, height, eye, solids, poses, index):
            own, sun = in_frame_of(poses[index], eye)
            faces = solids.faces[solids.first_face[index] : solids.first_face[index + 1]]
            cover_flat(samples, (width, height), own, faces, sun, AMBIENT)
    paint_flat(canvas, samples)
