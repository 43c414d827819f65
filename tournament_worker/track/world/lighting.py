"""Matte surfaces under a world's lights, as Gazebo's renderer shows them."""

from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats

# How much of each kind of light a COLLADA material returns, measured in Gazebo Jetty's pictures.
AMBIENT_GAIN = 0.33
DIFFUSE_GAIN = 0.76


class Light(NamedTuple):
    colour: Floats
    direction: Floats
    """The direction of its rays. It is used only if the light has no position."""
    position: Floats | None
    range_m: float
    falloff: tuple[float, float]
    """The linear and the quadratic coefficient of its dimming with distance."""


class Lighting(NamedTuple):
    ambient: Floats
    lights: list[Light]

    def at(self, points: Floats, normals: Floats) -> Floats:
        """(n, 3): the share of a surface's red, green and blue that reaches the camera."""
        total = np.tile(AMBIENT_GAIN * self.ambient, (len(points), 1))
        for light in self.lights:
            towards = -light.direction[None] if light.position is None else light.position - points
            distance_m = np.maximum(np.linalg.norm(towards, axis=1), 1e-9)
            share = np.maximum((normals * towards).sum(axis=1) / distance_m, 0)
            if light.position is not None:
                # The renderer takes 0.5 as the constant term, and fades a light over its range.
                dimming = 0.5 + (light.falloff[0] + light.falloff[1] * distance_m) * distance_m
                share *= np.maximum(1 - distance_m / max(light.range_m, 1e-9), 0) / np.maximum(
                    dimming, 0.5
                )
            total += DIFFUSE_GAIN * share[:, None] * light.colour
        return total


def linear(encoded: Floats) -> Floats:
    """From sRGB, as pictures hold it, to amounts of light. Both run from 0 to 1."""
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def encoded(light: Floats) -> Floats:
    """The inverse of `linear`."""
    light = light.clip(0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
