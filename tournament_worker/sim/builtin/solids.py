"""Cars and obstacles as flat-shaded triangles."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.builtin.eye import Eye, Vector
from tournament_worker.sim.builtin.triangles.coverage import EVERYWHERE, Frame, cover, in_view
from tournament_worker.sim.protocol import WorldSpec
from tournament_worker.sim.shapes import Surface, surfaces_of
from tournament_worker.track.world.faces import FACE, Mesh, faces_at

SUN = np.array([0.5, -0.1, 0.9]) / math.hypot(0.5, 0.1, 0.9)
AMBIENT = 0.6


class Solids(NamedTuple):
    faces: Table
    """Of all of an arena's bodies, each in its body's frame."""
    first_face: Ints
    """By body, and one more for the end."""
    radii_m: Floats
    """By body: no corner is further from its origin."""


NO_SOLIDS = Solids(np.empty(0, FACE), np.zeros(1, np.int64), np.empty(0))


def solids_of(world_spec: WorldSpec) -> Solids:
    return solids_from([surfaces_of(world_spec, body) for body in range(len(world_spec.kinds))])


def solids_from(by_body: Sequence[Sequence[Surface]]) -> Solids:
    colours, squares = zip(*(surface for body in by_body for surface in body), strict=True)
    corners = np.concatenate(squares)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3)
    faces = faces_at(corners)
    faces["base"] = np.repeat(colours, [2 * len(each) for each in squares], axis=0)
    first_face = np.cumsum([0] + [sum(2 * len(each) for _, each in body) for body in by_body])
    radii_m = np.maximum.reduceat(np.linalg.norm(corners, axis=2).max(axis=1), first_face[:-1])
    return Solids(faces, first_face, radii_m)


@compiled
def may_show(width: int, height: int, eye: Eye, solids: Solids, bodies: Table, index: int) -> bool:
    """If not, the picture is the same wherever that body is."""
    body, radius_m = bodies[index], solids.radii_m[index]
    return bool(body.shown) and in_view(width, height, eye, (body.x, body.y, 0.0), radius_m)


@compiled
def cover_solids(
    frame: Frame, eye: Eye, mesh: Mesh, solids: Solids, bodies: Table, hidden: int, last: int
) -> None:
    """Add every shown body but `hidden`, which carries the camera, after the patch `last`."""
    for index in range(len(bodies)):
        body = bodies[index]
        if index == hidden or not may_show(frame.width, frame.height, eye, solids, bodies, index):
            continue
        own, sun = in_frame_of(body, eye)
        faces = solids.faces[solids.first_face[index] : solids.first_face[index + 1]].copy()
        for face in faces:
            sunlit = face.plane[0] * sun[0] + face.plane[1] * sun[1] + face.plane[2] * sun[2]
            face.shades.fill(AMBIENT + (1 - AMBIENT) * max(sunlit, 0.0))
        last = cover(frame, own, mesh, EVERYWHERE, faces, 0, len(faces), last)


@compiled
def in_frame_of(body: Row, eye: Eye) -> tuple[Eye, Vector]:
    """The eye and the way to the sun, in the frame that the body's faces are in."""
    cos, sin = math.cos(body.yaw), math.sin(body.yaw)
    x, y = _turned(eye.x - body.x, eye.y - body.y, cos, -sin)
    cos_yaw, sin_yaw = _turned(eye.cos_yaw, eye.sin_yaw, cos, -sin)
    own = Eye(x, y, eye.z, cos_yaw, sin_yaw, eye.cos_pitch, eye.sin_pitch, eye.focal_px)
    sun_x, sun_y = _turned(SUN[0], SUN[1], cos, -sin)
    return own, (sun_x, sun_y, SUN[2])


@compiled
def _turned(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    return x * cos - y * sin, x * sin + y * cos
