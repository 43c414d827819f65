"""The DeepRacer car and its sensors, as figures. Both simulators and the referee read them here.

The car's frame has its origin on the ground between the axles, x ahead, y left and z up.
"""

import math
from dataclasses import dataclass

STEP_S = 1 / 15
"""One control step: DeepRacer decides once for each camera frame."""

LENGTH_M = 0.32352
WIDTH_M = 0.1961
HEIGHT_M = 0.194
FRONT_AXLE_M = 0.082311
REAR_AXLE_M = -0.081663
WHEELBASE_M = FRONT_AXLE_M - REAR_AXLE_M
FRONT_TRACK_M = 0.1592
REAR_TRACK_M = 0.1621
WHEEL_RADIUS_M = 0.036
WHEEL_WIDTH_M = 0.034
MASS_KG = 7.54

FRONT_POINT_M = 0.14
"""Progress and logged positions belong to a point this far ahead of the origin."""

MAX_STEERING_DEG = 30.0
MIN_SPEED_MPS = 0.1
MAX_SPEED_MPS = 4.0

BOX_LENGTH_M = 0.3
BOX_WIDTH_M = 0.4
BOX_HEIGHT_M = 0.25
BOX_CRASH_LENGTH_M = 0.5
"""DeepRacer rules on a longer rectangle than the obstacle it draws."""


@dataclass(frozen=True)
class Camera:
    """A pinhole camera that looks along the car's x axis, tilted down."""

    width: int
    height: int
    field_rad: float
    """Horizontal field of view."""
    ahead_m: float
    up_m: float
    pitch_rad: float
    left_m: float = 0.0

    @property
    def focal_px(self) -> float:
        return self.width / 2 / math.tan(self.field_rad / 2)


CAMERA = Camera(160, 120, field_rad=1.13, ahead_m=0.1453, up_m=0.1303, pitch_rad=0.2618)
STEREO_BASELINE_M = 0.06
TOPDOWN = Camera(96, 96, field_rad=0.58, ahead_m=0.75, up_m=5.0, pitch_rad=math.pi / 2)
"""A square of 3 m, with the car in its lower half and pointing up."""
CHASE = Camera(640, 480, field_rad=1.13, ahead_m=-1.5, up_m=1.0, pitch_rad=math.radians(18))

LIDAR_RAYS = 64
LIDAR_HALF_SWEEP_RAD = 2.61799
"""The lidar faces backwards: its sweep starts 30 degrees left of ahead and passes the rear."""
LIDAR_MIN_M = 0.15
LIDAR_MAX_M = 12.0
LIDAR_RESOLUTION_M = 0.01
LIDAR_NOISE_M = 0.01
LIDAR_AHEAD_M = 0.029
LIDAR_UP_M = 0.185
