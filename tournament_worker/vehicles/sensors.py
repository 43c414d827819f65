"""What a car can sense."""

from typing import Literal, TypeAlias

Sensor: TypeAlias = Literal["camera", "stereo", "lidar", "topdown", "state"]
