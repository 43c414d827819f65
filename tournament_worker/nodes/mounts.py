"""Where a car's sensors sit and what their lenses are, as camera info and transforms."""

from tournament_worker.nodes.make import make
from tournament_worker.outputs.ros import sensors, transforms
from tournament_worker.outputs.ros.making import Message
from tournament_worker.vehicles.frames import all_devices
from tournament_worker.vehicles.sensors import Camera
from tournament_worker.vehicles.vehicle import Vehicle

__all__ = ["all_devices", "camera_info", "sensor_transforms"]


def camera_info(name: str, camera: Camera, stamp: Message, car_name: str) -> Message:
    return sensors.camera_info(make, name, camera, stamp, car_name)


def sensor_transforms(vehicle: Vehicle, car_name: str) -> list[Message]:
    return transforms.sensor_transforms(make, vehicle, car_name)
