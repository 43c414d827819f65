"""A car's coordinate frames, as ROS names and turns them."""

import math
from typing import NamedTuple

from tournament_worker.vehicles.sensors import Camera, Sensor
from tournament_worker.vehicles.vehicle import Vehicle

BASE_LINK = "base_link"


class Mount(NamedTuple):
    """A sensor's frame within `base_link`: turned about x by `roll`, then about z by `yaw`."""

    place_m: tuple[float, float, float]
    roll_rad: float
    yaw_rad: float


def frame_of(body_name: str, link: str = BASE_LINK) -> str:
    return f"{body_name}/{link}"


def all_devices(vehicle: Vehicle) -> dict[str, Sensor]:
    """Those that have a frame of their own."""
    sensors = vehicle.sensors_for(())
    return {name: one for sensor in sensors for name, one in vehicle.devices(sensor).items()}


def mount_of(device: Sensor) -> Mount:
    """A camera's is its optical frame, with x to the right, y down and z along the view."""
    place_m = (device.ahead_m, device.left_m, device.up_m)
    if isinstance(device, Camera):
        return Mount(place_m, -(math.pi / 2 + device.pitch_rad), device.yaw_rad - math.pi / 2)
    return Mount(place_m, 0.0, device.yaw_rad)
