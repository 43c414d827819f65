"""A vehicle, as its file describes it. docs/vehicles.md explains each key.

Its frame has the origin on the ground under the middle of the body, x ahead, y left and z up.
"""

import math
import re
from collections.abc import Collection
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from tournament_worker.base.arrays import Table
from tournament_worker.base.section import Section
from tournament_worker.vehicles.dynamics import Dynamics, SingleTrack, Size
from tournament_worker.vehicles.sensors import (
    RAY_SENSOR,
    RAY_TAGS,
    RAYS,
    STATE,
    Camera,
    Lidar,
    Rays,
    Sensor,
)

_SENSOR_NAME = re.compile(r"[a-z][a-z0-9]{0,20}(_[a-z0-9]{1,20}){0,3}")
"""It must do as part of a ROS topic."""
_TAKEN_NAMES = (STATE, "base_link", "left_camera", "right_camera")
_LONGEST_STEP_M = 1.0
"""The referee looks once a step, and would lose a faster car in a bend."""
_LEAST_LOCK_DEG = 1.5
"""Above any lock that is given in radians by mistake."""


class Body(Section):
    length_m: Size
    width_m: Size
    height_m: Size
    mass_kg: float = Field(ge=0.1, le=5000)
    front_axle_m: Size
    rear_axle_m: float = Field(ge=-10, lt=0)
    front_track_m: Size
    rear_track_m: Size
    wheel_radius_m: Size
    wheel_width_m: Size
    front_point_m: float = Field(ge=0, le=1)
    """Progress and logged positions belong to a point this far ahead of the origin."""

    @property
    def wheelbase_m(self) -> float:
        return self.front_axle_m - self.rear_axle_m

    @property
    def wheels(self) -> list[tuple[float, float]]:
        """The x and y of each: front left, front right, rear left, rear right."""
        axles = (self.front_axle_m, self.front_track_m), (self.rear_axle_m, self.rear_track_m)
        return [(x, side * track_m / 2) for x, track_m in axles for side in (1, -1)]


class Limits(Section):
    """Commands are clamped to these. A single-track car's steering stops there by itself."""

    max_steering_deg: float = Field(gt=0, le=80)
    min_speed_mps: float = Field(ge=-100)
    max_speed_mps: float = Field(gt=0, le=100)

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.min_speed_mps >= self.max_speed_mps:
            raise ValueError("min_speed_mps must be less than max_speed_mps")
        if self.max_steering_deg < _LEAST_LOCK_DEG:
            degrees = math.degrees(self.max_steering_deg)
            raise ValueError(
                f"max_steering_deg must be {_LEAST_LOCK_DEG:g} or more; if it is in radians, "
                f"write {degrees:.4g}"
            )
        return self


FIGURES = np.dtype(
    [
        *((name, "f8") for name in (*Body.model_fields, *Limits.model_fields)),
        ("wheels", "f8", (4, 2)),
        ("step_s", "f8"),
        ("widest_command_deg", "f8"),
        ("jump_m", "f8"),  # Further than it drives in a step: such a move is a reset.
        ("camera_field_rad", "f8"),  # 0 without a sensor named `camera`.
        ("odometry", "?"),
    ],
    align=True,
)
"""A vehicle as compiled code reads it."""


class Vehicle(Section):
    control_rate_hz: int = Field(ge=1, le=100)
    physics_substeps: int = Field(ge=1, le=100)
    rules: Literal["deepracer", "roboracer"] = "deepracer"
    """Whose customs its races follow. docs/f1tenth.md lists RoboRacer's."""
    odometry: bool = False
    """Whether `state` gives the measured speed and yaw rate, and not the commanded speed."""
    body: Body
    limits: Limits
    dynamics: Dynamics
    cameras: dict[str, Camera | None] = Field(default_factory=dict, max_length=8)
    lidars: dict[str, Lidar | None] = Field(default_factory=dict, max_length=8)

    @property
    def step_s(self) -> float:
        """The time between two decisions."""
        return 1 / self.control_rate_hz

    @property
    def races_between_walls(self) -> bool:
        """RoboRacer's tracks have no verge."""
        return self.rules == "roboracer"

    @property
    def gyration_m(self) -> float:
        """Radius of gyration about the vertical."""
        if isinstance(self.dynamics, SingleTrack):
            return math.sqrt(self.dynamics.yaw_inertia_kgm2 / self.body.mass_kg)
        return self.dynamics.gyration_m

    @property
    def sensors(self) -> dict[str, Sensor]:
        """The cameras, the lidars and `RAYS`, by name. `STATE` is not among them."""
        return self.sensors_for([RAYS])

    def sensors_for(self, reads: Collection[str]) -> dict[str, Sensor]:
        """The cameras and lidars. `RAYS` is no part of the car, and is there only if it is read."""
        own = {name: one for name, one in (*self.cameras.items(), *self.lidars.items()) if one}
        return own | {RAYS: own.get(RAYS, RAY_SENSOR)} if RAYS in reads else own

    def devices(self, name: str) -> dict[str, Sensor]:
        """What a sensor is made of, by the name of each part's frame."""
        sensor = self.sensors.get(name)
        if isinstance(sensor, Camera) and sensor.baseline_m:
            return {"left_camera": sensor.eye(1), "right_camera": sensor.eye(-1)}
        if isinstance(sensor, Rays):
            return {f"{name}_{tag}": sensor for tag in RAY_TAGS}
        return {name: sensor} if sensor else {}

    def whole_steps(self, seconds: float) -> int:
        return math.ceil(seconds / self.step_s - 1e-9)

    def figures(self) -> Table:
        """One row of `FIGURES`."""
        camera, jump_m = self.cameras.get("camera"), max(0.4, 1.5 * self._step_m)
        stated = (*dict(self.body).values(), *dict(self.limits).values())
        # A single-track car's steering runs towards any command, until it meets its own stop.
        has_stop = isinstance(self.dynamics, SingleTrack)
        widest_deg = 90.0 if has_stop else self.limits.max_steering_deg
        field_rad = camera.field_rad if camera else 0.0
        derived = (self.body.wheels, self.step_s, widest_deg, jump_m, field_rad, self.odometry)
        return np.array([(*stated, *derived)], FIGURES)

    @property
    def _step_m(self) -> float:
        """The furthest that it drives in a step."""
        fastest_mps = max(self.limits.max_speed_mps, -self.limits.min_speed_mps)
        if not isinstance(self.dynamics, SingleTrack):
            fastest_mps = min(fastest_mps * self.dynamics.speed_gain, self.dynamics.top_speed_mps)
        return fastest_mps * self.step_s

    @model_validator(mode="after")
    def _can_be_simulated(self) -> Self:
        if self._step_m > _LONGEST_STEP_M:
            raise ValueError(
                f"at its top speed it drives {self._step_m:.1f} m between decisions, and the limit "
                f"is {_LONGEST_STEP_M:g} m; raise control_rate_hz, or lower limits.max_speed_mps"
            )
        least_m = max(math.hypot(*wheel) for wheel in self.body.wheels) / 4
        if self.gyration_m >= least_m:
            return self
        if isinstance(self.dynamics, SingleTrack):
            least = self.body.mass_kg * least_m**2
            raise ValueError(f"dynamics.yaw_inertia_kgm2 must be {least:.3g} or more for this body")
        raise ValueError(f"dynamics.gyration_m must be {least_m:.3g} or more for these wheels")

    @model_validator(mode="after")
    def _sensors_suit_their_names(self) -> Self:
        """Model formats and ROS topics know DeepRacer's four sensors by name."""
        for name in (*self.cameras, *self.lidars):
            if not _SENSOR_NAME.fullmatch(name) or name in _TAKEN_NAMES:
                raise ValueError(f"no sensor can be named {name!r}; use a name like rear_camera")
        for name, camera in self.cameras.items():
            if name == "lidar" or name in self.lidars:
                raise ValueError(f"cameras.{name} has the name of a lidar; rename it")
            if camera and bool(camera.baseline_m) != (name == "stereo"):
                raise ValueError(f"cameras.{name}: stereo needs a baseline_m, and no other has one")
        if taken := self.lidars.keys() & {"camera", "stereo", "topdown"}:
            raise ValueError(f"lidars.{min(taken)} has the name of a camera; rename it")
        return self
