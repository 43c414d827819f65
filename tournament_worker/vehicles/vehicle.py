"""A vehicle, as its file describes it. docs/vehicles.md explains each key.

Its frame has the origin on the ground under the middle of the body, x ahead, y left and z up.
"""

import math
import re
from typing import Annotated, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from tournament_worker.base.arrays import Table
from tournament_worker.base.section import Section
from tournament_worker.vehicles.sensors import STATE, Camera, Lidar, Sensor

Size: TypeAlias = Annotated[float, Field(ge=0.001, le=10)]
Lag: TypeAlias = Annotated[float, Field(gt=0, le=10)]
Factor: TypeAlias = Annotated[float, Field(gt=0, le=10)]

SURPLUS_MPS = 0.7
"""The command at which `Dynamics.slow_surplus` adds the most speed."""

_SENSOR_NAME = re.compile(r"[a-z][a-z0-9]{0,20}(_[a-z0-9]{1,20}){0,3}")
"""It must do as part of a ROS topic."""
_TAKEN_NAMES = (STATE, "base_link", "left_camera", "right_camera")
_LONGEST_STEP_M = 1.0
"""The referee looks once a step, and would lose a faster car in a bend."""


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
    """Every command is clamped to these."""

    max_steering_deg: float = Field(gt=0, le=80)
    min_speed_mps: float = Field(ge=-100)
    max_speed_mps: float = Field(gt=0, le=100)

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.min_speed_mps >= self.max_speed_mps:
            raise ValueError("min_speed_mps must be less than max_speed_mps")
        return self


class Dynamics(Section):
    delay_s: float = Field(ge=0, le=0.5)
    """From a command being issued to the actuators receiving it."""
    steering_lag_s: Lag
    steering_gain: Factor
    """The wheels' settled angle over the commanded one."""
    steering_offset_rad: float = Field(0.0, ge=-0.2, le=0.2)
    """How far to the left the wheels point when they are told to go straight."""
    drive_lag_s: Lag
    speed_gain: Factor
    """The settled speed of the wheels' rims over the commanded one."""
    slow_surplus: float = Field(0.0, ge=0, le=0.5)
    """At a command of `SURPLUS_MPS` the rims turn this fraction faster still; less so elsewhere."""
    top_speed_mps: float = Field(gt=0, le=100)
    acceleration_mps2: float = Field(gt=0, le=1e4)
    """The most that the motors can change the speed of the wheels' rims."""
    grip: Factor
    """The tyres' coefficient of friction in their rolling direction."""
    side_grip: Factor
    slip_mps: float = Field(ge=0.001, le=100)
    """The sliding speed at which a rear tyre gives 71% of its grip, in its rolling direction."""
    side_slip_factor: Factor = 1.0
    """That speed across a rear tyre, over `slip_mps`. The next two are for the front tyres."""
    front_slip_factor: Factor = 1.0
    front_side_slip_factor: Factor = 1.0
    gyration_m: Size
    """Radius of gyration about the vertical."""

    def scaled(self, grip: float, mass: float, motor: float) -> Self:
        """This car under a trial's conditions, each a factor.

        A heavier car responds later and slides further on the same tyres. A stronger motor turns
        the wheels faster for the same command, as a fuller battery does.
        """
        changes = {
            "grip": self.grip * grip,
            "side_grip": self.side_grip * grip,
            "slip_mps": self.slip_mps * mass,
            "drive_lag_s": self.drive_lag_s * mass,
            "acceleration_mps2": self.acceleration_mps2 * motor / mass,
            "speed_gain": self.speed_gain * motor,
            "top_speed_mps": self.top_speed_mps * motor,
        }
        return self.model_copy(update=changes)


FIGURES = np.dtype(
    [
        *((name, "f8") for name in (*Body.model_fields, *Limits.model_fields)),
        ("wheels", "f8", (4, 2)),
        ("step_s", "f8"),
        ("jump_m", "f8"),  # Further than it drives in a step: such a move is a reset.
        ("camera_field_rad", "f8"),  # 0 without a sensor named `camera`.
    ],
    align=True,
)
"""A vehicle as compiled code reads it."""


class Vehicle(Section):
    control_rate_hz: int = Field(ge=1, le=100)
    physics_substeps: int = Field(ge=1, le=100)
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
    def sensors(self) -> dict[str, Sensor]:
        """The cameras and lidars, by name. `STATE` is not among them."""
        return {name: one for name, one in (*self.cameras.items(), *self.lidars.items()) if one}

    def devices(self, name: str) -> dict[str, Sensor]:
        """What a sensor is made of, by the name of each part's frame."""
        sensor = self.sensors.get(name)
        if isinstance(sensor, Camera) and sensor.baseline_m:
            return {"left_camera": sensor.eye(1), "right_camera": sensor.eye(-1)}
        return {name: sensor} if sensor else {}

    def whole_steps(self, seconds: float) -> int:
        return math.ceil(seconds / self.step_s - 1e-9)

    def figures(self) -> Table:
        """One row of `FIGURES`."""
        camera, jump_m = self.cameras.get("camera"), max(0.4, 1.5 * self._step_m)
        stated = (*dict(self.body).values(), *dict(self.limits).values())
        derived = (self.body.wheels, self.step_s, jump_m, camera.field_rad if camera else 0.0)
        return np.array([(*stated, *derived)], FIGURES)

    @property
    def _step_m(self) -> float:
        """The furthest that it drives in a step."""
        fastest_mps = max(self.limits.max_speed_mps, -self.limits.min_speed_mps)
        return (
            min(fastest_mps * self.dynamics.speed_gain, self.dynamics.top_speed_mps) * self.step_s
        )

    @model_validator(mode="after")
    def _can_be_simulated(self) -> Self:
        if self._step_m > _LONGEST_STEP_M:
            raise ValueError(
                f"at its top speed it drives {self._step_m:.1f} m between decisions, and the limit "
                f"is {_LONGEST_STEP_M:g} m; raise control_rate_hz, or lower limits.max_speed_mps"
            )
        least_m = max(math.hypot(*wheel) for wheel in self.body.wheels) / 4
        if self.dynamics.gyration_m < least_m:
            raise ValueError(f"dynamics.gyration_m must be {least_m:.3g} or more for these wheels")
        return self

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
