"""How a surface looks under a world's lights, in each edition's renderer."""

from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.track.world.description import Description, Placed, colour, numbers
from tournament_worker.track.world.edition import Edition
from tournament_worker.track.world.surfaces import Material

# Of COLLADA materials in today's Gazebo, fitted to its frames of ten worlds together.
AMBIENT_GAIN = 0.32
DIFFUSE_GAIN = 0.81
SPECULAR_GAIN = 0.031
ROUGHNESS = 0.53

_FITTED_LEVELS = np.array([50, 200])
"""A straight line through the responses to these two texels stands for the curve."""


class Light(NamedTuple):
    """A spot light counts as a point light."""

    diffuse: Floats
    specular: Floats
    direction: Floats
    """The direction of its rays. It is used only if the light has no position."""
    position: Floats | None
    range_m: float
    falloff: Floats
    """The constant, linear and quadratic coefficients of its dimming with distance."""


class Lighting(NamedTuple):
    edition: Edition
    ambient: Floats
    lights: list[Light]

    def response(
        self, points: Floats, normals: Floats, views: Floats, material: Material
    ) -> tuple[Floats, Floats]:
        """The (n, 3) gains and bases that take a texel's RGB to the pixel's, at n points.

        `views` are unit vectors towards the camera.
        """
        diffuse, gloss = np.zeros((2, len(points), 3))
        facing = np.abs(_dot(normals, views))
        for light in self.lights:
            towards, strength = self._reaching(light, points)
            halfway, lit = unit(towards + views), _dot(normals, towards).clip(0)
            mirrored = _dot(normals, halfway).clip(0)
            if self.edition == "classic":
                scattered, reflected = lit, (lit > 0) * mirrored**material.shininess
            else:
                scattered, reflected = _rough(lit, facing, mirrored, _dot(views, halfway))
            diffuse += strength * scattered * light.diffuse
            gloss += strength * reflected * light.specular * material.specular
        if self.edition == "classic":  # It multiplies the levels of a picture as they are.
            total = material.emissive + self.ambient * material.ambient + diffuse * material.diffuse
            return total, 255 * gloss
        total = (AMBIENT_GAIN * self.ambient + DIFFUSE_GAIN * diffuse) * material.diffuse
        added = material.emissive + SPECULAR_GAIN * gloss
        dark, bright = (
            255 * encoded(linear(each / 255) * total + added) for each in _FITTED_LEVELS
        )
        gain = (bright - dark) / np.ptp(_FITTED_LEVELS)
        return gain, dark - gain * _FITTED_LEVELS[0]

    def shown(self, background: Floats) -> Floats:
        """The RGB levels of an unlit colour."""
        return 255 * (background if self.edition == "classic" else encoded(background))

    def _reaching(self, light: Light, points: Floats) -> tuple[Floats, Floats]:
        """The unit vector from each point to a light, and the share of the light that arrives."""
        if light.position is None:
            return unit(-light.direction[None]), np.ones((1, 1))
        distance_m = np.linalg.norm(light.position - points, axis=1, keepdims=True)
        dimming = (light.falloff[1] + light.falloff[2] * distance_m) * distance_m
        if self.edition == "classic":
            strength = (distance_m <= light.range_m) / np.maximum(light.falloff[0] + dimming, 0.01)
        else:  # It takes 0.5 as the constant term, and fades a light over its range.
            fading = np.maximum(1 - distance_m / max(light.range_m, 1e-9), 0)
            strength = fading / np.maximum(0.5 + dimming, 0.5)
        return unit(light.position - points), strength


def _rough(lit: Floats, facing: Floats, mirrored: Floats, turn: Floats) -> tuple[Floats, Floats]:
    """Burley's diffuse term and the GGX highlight, each times `lit`.

    The arguments are cosines: from the normal to the light, the camera and the vector halfway
    between those, and from that vector to the camera.
    """
    grazing = ROUGHNESS * (0.5 + 2 * turn**2) - 1
    scattered = (1 + grazing * (1 - lit) ** 5) * (1 + grazing * (1 - facing) ** 5)
    spread = ROUGHNESS**4
    facets = spread / (mirrored**2 * (spread - 1) + 1) ** 2
    unshaded = 0.25 / ((lit * (1 - spread) + spread) * (facing * (1 - spread) + spread))
    return lit * scattered, lit * facets * unshaded


def _dot(first: Floats, second: Floats) -> Floats:
    return np.asarray((first * second).sum(axis=-1, keepdims=True))


def unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.maximum(_dot(vectors, vectors), 1e-30))


def lighting_of(world: Description) -> Lighting:
    ambient = colour(world.scene, "ambient", 0.4, world.location)
    return Lighting(world.edition, ambient, [_light(each) for each in world.lights])


def _light(placed: Placed) -> Light:
    def value(path: str, *default: float) -> Floats:
        return numbers(placed.element, path, default, placed.location)

    falloff, intensity = {"constant": 1, "linear": 1, "quadratic": 0}, value("intensity", 1)
    return Light(
        diffuse=colour(placed.element, "diffuse", 1, placed.location) * intensity,
        specular=colour(placed.element, "specular", 0.1, placed.location) * intensity,
        direction=placed.pose[:3, :3] @ value("direction", 0, 0, -1),
        position=None if placed.element.get("type") == "directional" else placed.pose[:3, 3],
        range_m=value("attenuation/range", 10)[0],
        falloff=np.concatenate([value(f"attenuation/{k}", v) for k, v in falloff.items()]),
    )


def linear(encoded: Floats) -> Floats:
    """From sRGB, as pictures hold it, to amounts of light. Both run from 0 to 1."""
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def encoded(light: Floats) -> Floats:
    """The inverse of `linear`, which goes on above 1."""
    light = light.clip(0)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
