"""A film's camera: what stays the same through a film, and where it stands for one frame."""

import math
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.vehicles.sensors import Camera


class Lens(NamedTuple):
    width: int
    height: int
    field_rad: float
    """Horizontal field of view."""
    pitch_rad: float
    """Downwards."""
    room_m: float
    """How far the walls round a painted track move out, so that the camera stays inside them."""
    landscaped: bool = False
    """Whether a painted track has kerbs and trees."""
    plain: bool = False
    """Whether its road and grass may lack their fine grain, which a small video would lose."""

    def camera(self, up_m: float) -> Camera:
        """Unchecked, since a film's camera may fly higher than a car's."""
        return Camera.model_construct(
            width=self.width,
            height=self.height,
            field_rad=self.field_rad,
            pitch_rad=self.pitch_rad,
            up_m=up_m,
        )


class Shot(NamedTuple):
    lens: Lens
    x: float
    y: float
    z: float
    yaw: float

    def pixels(self, points: Floats) -> Floats:
        """The column and row of (n, 3) points. They are NaN for a point behind the camera."""
        width, height, field_rad, pitch_rad = self.lens[:4]
        x, y, z = (points - (self.x, self.y, self.z)).T
        level = x * math.cos(self.yaw) + y * math.sin(self.yaw)
        right = x * math.sin(self.yaw) - y * math.cos(self.yaw)
        down = -level * math.sin(pitch_rad) - z * math.cos(pitch_rad)
        ahead = level * math.cos(pitch_rad) - z * math.sin(pitch_rad)
        scale = width / 2 / math.tan(field_rad / 2) / np.where(ahead > 0, ahead, np.nan)
        return np.column_stack([width / 2 + right * scale, height / 2 + down * scale])
