"""Where a car's sensors sit and what their lenses are, as camera info and transforms."""

import math

from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from tournament_worker.nodes.conversions import Message, yaw_quaternion
from tournament_worker.vehicles.sensors import Camera, Sensor
from tournament_worker.vehicles.vehicle import Vehicle


def all_devices(vehicle: Vehicle) -> dict[str, Sensor]:
    return {
        name: one for sensor in vehicle.sensors for name, one in vehicle.devices(sensor).items()
    }


def camera_info(name: str, camera: Camera, stamp: Message, car_name: str) -> Message:
    """An ideal pinhole. Pixel centres are whole numbers, and the left eye is a pair's origin."""
    focal, cx, cy = camera.focal_px, (camera.width - 1) / 2, (camera.height - 1) / 2
    tx = -focal * camera.baseline_m if name == "right_camera" else 0.0
    return CameraInfo(
        header=Header(stamp=stamp, frame_id=f"{car_name}/{name}"),
        width=camera.width,
        height=camera.height,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=[focal, 0.0, cx, 0.0, focal, cy, 0.0, 0.0, 1.0],
        r=[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        p=[focal, 0.0, cx, tx, 0.0, focal, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    )


def sensor_transforms(vehicle: Vehicle, car_name: str) -> list[Message]:
    """From the car's `base_link` to each sensor's frame."""
    transforms = []
    for name, device in all_devices(vehicle).items():
        message = TransformStamped(child_frame_id=f"{car_name}/{name}")
        message.header.frame_id = f"{car_name}/base_link"
        message.transform.translation = Vector3(x=device.ahead_m, y=device.left_m, z=device.up_m)
        message.transform.rotation = (
            _optical(device) if isinstance(device, Camera) else yaw_quaternion(device.yaw_rad)
        )
        transforms.append(message)
    return transforms


def _optical(camera: Camera) -> Message:
    """An optical frame has x to the right, y down and z along the view."""
    half_roll, half_yaw = -(math.pi / 2 + camera.pitch_rad) / 2, (camera.yaw_rad - math.pi / 2) / 2
    sin, cos = math.sin(half_yaw), math.cos(half_yaw)
    tilted, level = math.sin(half_roll), math.cos(half_roll)
    return Quaternion(x=cos * tilted, y=sin * tilted, z=sin * level, w=cos * level)
