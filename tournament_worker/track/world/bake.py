"""Lights a world once, and turns it into the mesh that the built-in simulator draws.

Light depends on where it is seen from. Standing things are lit as seen from the middle of the road.
The ground is seen from all sides, so it is lit without highlights, and a table corrects that.
"""

from dataclasses import replace

import numpy as np

from tournament_worker.base.arrays import Bools, Floats, Table
from tournament_worker.base.counting import counted
from tournament_worker.base.errors import InputError
from tournament_worker.track.world.bundle import Bundle
from tournament_worker.track.world.description import Description, colour
from tournament_worker.track.world.faces import (
    BEARINGS,
    MOST_FACES,
    SLOPES,
    Finish,
    Mesh,
    clustered,
    faces_at,
    halved,
    side_lengths,
)
from tournament_worker.track.world.lighting import Lighting, lighting_of, unit
from tournament_worker.track.world.sky import dome, sky_picture
from tournament_worker.track.world.surfaces import PLAIN, Material, Surface, surfaces_of
from tournament_worker.track.world.textures import Textures

FAR_M = 300.0
"""DeepRacer's camera sees no further."""
_EVEN_LIGHT = 0.015
"""A face is halved while the light in its middle is further than this from that of its corners."""
_MOST_HALVINGS = 10
_SMALLEST_HALVED_M = 2.0
_LEVEL = 0.95
"""The least upward part of the ground's normals."""
_LEAD = 2e-6
_UP = np.array([[0.0, 0.0, 1.0]])


def bake(bundle: Bundle, world: Description, bounds: Floats) -> Mesh:
    """`bounds` are the road's: the least x and y, then the greatest."""
    baker = _Baker(bundle, world, bounds)
    for visual in counted(world.visuals, "Baking", len(world.visuals)):
        for surface in surfaces_of(bundle, visual):
            baker.add(surface)
    return baker.mesh()


class _Baker:
    def __init__(self, bundle: Bundle, world: Description, bounds: Floats) -> None:
        self._world, self._lighting, self._textures = (
            world,
            lighting_of(world),
            Textures(bundle, world.edition),
        )
        self._middle = np.array([*(bounds[:2] + bounds[2:]) / 2, 0])
        self._reach_m = float(np.linalg.norm(bounds[2:] - bounds[:2])) / 2
        self._parts: list[Table] = []
        self._count = 0
        self._glossy: tuple[int, Material] = (0, PLAIN)
        """Of the glossy grounds, the one with the most faces stands for all."""

    def add(self, surface: Surface) -> None:
        if self._world.edition == "modern":
            surface = replace(surface, uvs=_as_halves(surface.uvs))
        points = self._finer(np.dstack([surface.corners, surface.normals, surface.uvs]), surface)
        faces, material, level = faces_at(points[..., :3]), surface.material, _is_level(points)
        gains, bases = self._light(points, level, material)
        faces["texture"], tint = self._textures.of(material)
        faces["gain"], faces["base"] = gains.mean(axis=1) * tint, bases.mean(axis=1)
        greys = np.maximum((128 * gains + bases).sum(axis=2), 1e-3)
        faces["shades"] = greys / greys.mean(axis=1, keepdims=True)
        # Whole repeats are dropped, and the rest made positive, so that rounding down is a cast.
        faces["uvs"] = points[..., 6:] - np.floor(points[..., 6:].min(axis=1, keepdims=True)) + 1
        faces["lead"] = 1 + _LEAD * min(len(self._parts), 100)
        faces["finish"][level] = Finish.GLOSSY if material.specular.any() else Finish.MATTE
        if material.specular.any() and level.sum() > self._glossy[0]:
            self._glossy = int(level.sum()), material
        self._textures.summarise(faces)
        self._parts.append(faces)
        self._count += len(faces)
        if self._count > MOST_FACES:
            raise InputError(
                f"{self._world.location} has over {MOST_FACES:,} triangles. Use fewer."
            )

    def mesh(self) -> Mesh:
        if not self._parts:
            raise InputError(
                f"{self._world.location} holds nothing to see. Include the track's model in it."
            )
        faces = np.concatenate([*self._parts, self._sky()])
        glance = np.array([self._glance(material) for material in (PLAIN, self._glossy[1])])
        return Mesh(
            *clustered(faces[faces["plane"][:, :3].any(axis=1)]),
            *self._textures.arrays(),
            glance.astype(np.float32),
        )

    def _finer(self, points: Floats, surface: Surface) -> Floats:
        """Halve large triangles near lamps, since light is blended evenly between corners."""
        done = []
        for _ in range(_MOST_HALVINGS):
            probes = np.concatenate([points, points.mean(axis=1, keepdims=True)], axis=1)
            gains, _ = self._light(probes, np.ones(len(points), bool), surface.material)
            uneven = np.abs(gains[:, :3].mean(axis=1) - gains[:, 3]).max(axis=1, initial=0)
            split = (uneven > _EVEN_LIGHT) & (side_lengths(points) > _SMALLEST_HALVED_M).any(axis=1)
            done.append(points[~split])
            points = halved(points[split])
        return np.concatenate([*done, points])

    def _light(self, points: Floats, head_on: Bools, material: Material) -> tuple[Floats, Floats]:
        """Gains and bases by face and corner. Faces seen `head_on` get no highlights."""
        places, normals = points[..., :3].reshape(-1, 3), unit(points[..., 3:6].reshape(-1, 3))
        plainly = head_on.repeat(points.shape[1])[:, None]
        views = unit(unit(self._middle - places) + 0.2 * normals)  # The road is not one point.
        views = np.where(plainly | ((views * normals).sum(axis=1)[:, None] < 0), normals, views)
        shining = replace(material, specular=~plainly * material.specular)
        gains, bases = self._lighting.response(places, normals, views, shining)
        return gains.reshape(*points.shape[:2], 3), bases.reshape(*points.shape[:2], 3)

    def _glance(self, material: Material) -> Floats:
        """One finish's part of `Mesh.glance`."""
        bearing, slope = np.meshgrid(
            np.arange(BEARINGS + 1) / BEARINGS * 2 * np.pi, range(SLOPES + 1)
        )
        up = slope.ravel() / SLOPES
        back = -np.sqrt(1 - up**2)
        views = np.column_stack(
            [back * np.cos(bearing.ravel()), back * np.sin(bearing.ravel()), up]
        )
        matte = replace(material, specular=np.zeros(3))
        gain, base = _grey(self._lighting, self._middle, views, material)
        plain_gain, plain_base = _grey(self._lighting, self._middle, _UP, matte)
        gain = gain / max(plain_gain[0], 0.1) if plain_gain[0] > 0.1 else np.ones_like(gain)
        return np.column_stack([gain, base - gain * plain_base]).reshape(*slope.shape, 2)

    def _sky(self) -> Table:
        """A dome round the track, which hides whatever is too far away for the camera."""
        corners, uvs = dome(self._middle, max(FAR_M - self._reach_m - 5, 2 * self._reach_m))
        faces, scene = faces_at(corners), self._world.scene
        faces["finish"] = Finish.SKY
        if scene.find("sky") is None:
            faces["base"] = self._lighting.shown(
                colour(scene, "background", 0.7, self._world.location)
            )
        else:
            faces["texture"] = self._textures.add(sky_picture(self._world.edition), cut_out=False)
            faces["gain"], faces["uvs"] = 1, uvs
            self._textures.summarise(faces)
        return faces


def _as_halves(uvs: Floats) -> Floats:
    """Today's renderer cuts texture coordinates down to 16-bit floats, with v running downwards."""
    fraction, exponent = np.frexp(((0, 1) + uvs * (1, -1)).astype(np.float32))
    return np.asarray((0, 1) + np.ldexp(np.trunc(fraction * 2048) / 2048, exponent) * (1, -1))


def _is_level(points: Floats) -> Bools:
    return np.asarray((points[..., 5] > _LEVEL).all(axis=1))


def _grey(lighting: Lighting, at: Floats, views: Floats, material: Material) -> list[Floats]:
    places = np.tile(at, (len(views), 1))
    return [each.mean(axis=1) for each in lighting.response(places, _UP, views, material)]
