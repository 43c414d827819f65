"""The cameras and lidars that a vehicle can carry. Their places are in the vehicle's frame."""

import math
from typing import Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from tournament_worker.base.arrays import Floats
from tournament_worker.base.section import Section

STATE = "state"
"""The sensor that every vehicle has: DeepRacer's reward `params`, read from the referee."""
RAYS = "rays"
"""Every vehicle has this too, unless one of its own sensors has the name."""
RAY_TAGS = ("border", "car", "obstacle")


class Mounted(Section):
    ahead_m: float = Field(0.0, ge=-10, le=10)
    left_m: float = Field(0.0, ge=-10, le=10)
    up_m: float = Field(ge=0.02, le=100)
    yaw_rad: float = Field(0.0, ge=-math.tau, le=math.tau)
    """Where it faces, anticlockwise from straight ahead."""


class Camera(Mounted):
    """A pinhole camera, or with `baseline_m` a pair of them."""

    width: int = Field(ge=8, le=2048)
    height: int = Field(ge=8, le=2048)
    field_rad: float = Field(ge=0.05, le=2.8)
    """Horizontal field of view."""
    pitch_rad: float = Field(0.0, ge=-1, le=1.571)
    """Downwards."""
    baseline_m: float = Field(0.0, ge=0, le=2)
    sees_own_car: bool = False
    delay_s: float = Field(0.0, ge=0, le=0.5)
    """How much older its picture is than the pose at which the driver answers it."""

    @property
    def focal_px(self) -> float:
        return self.width / 2 / math.tan(self.field_rad / 2)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one reading: RGB, and for a pair the left eye first."""
        return (2,) * bool(self.baseline_m) + (self.height, self.width, 3)

    def eye(self, side: int) -> Self:
        """The left (1) or the right (-1) camera of a pair. It keeps `baseline_m`."""
        left_m = side * self.baseline_m / 2
        cos, sin = math.cos(self.yaw_rad), math.sin(self.yaw_rad)
        place = {"ahead_m": self.ahead_m - left_m * sin, "left_m": self.left_m + left_m * cos}
        return self.model_copy(update=place)


class Lidar(Mounted):
    """Rays in a level plane, spread evenly and anticlockwise over `sweep_rad`."""

    rays: int = Field(ge=2, le=4096)
    sweep_rad: float = Field(gt=0, le=6.2832)
    min_m: float = Field(0.0, ge=0)
    max_m: float = Field(gt=0, le=250)
    resolution_m: float = Field(0.001, ge=1e-6, le=1)
    noise_m: float = Field(0.0, ge=0, le=10)
    """Standard deviation."""
    rate_hz: float | None = Field(None, ge=1, le=1000)
    """Scans in a second. A step reuses the latest one. With None, every step has its own."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.rays,)

    @property
    def bearings_rad(self) -> Floats:
        """Where each ray points, anticlockwise from straight ahead."""
        return self.yaw_rad + np.linspace(-self.sweep_rad / 2, self.sweep_rad / 2, self.rays)

    @property
    def sees_ahead(self) -> bool:
        """Whether its sweep holds straight ahead, with rays less than a right angle apart."""
        holds = abs(math.remainder(self.yaw_rad, math.tau)) <= self.sweep_rad / 2
        return holds and self.sweep_rad / (self.rays - 1) < math.pi / 2

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.min_m >= self.max_m:
            raise ValueError("min_m must be less than max_m")
        return self


class Rays(Lidar):
    """An ideal range finder that also sees the road's borders, and tells what each ray met."""

    @property
    def shape(self) -> tuple[int, ...]:
        return len(RAY_TAGS), self.rays


RAY_SENSOR = Rays(up_m=0.1, rays=13, sweep_rad=math.pi, max_m=5.0)
"""Trained weights depend on these figures, so others need another sensor name."""

Sensor: TypeAlias = Camera | Lidar
