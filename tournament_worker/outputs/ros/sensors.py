"""Cameras and lidars as standard messages, without loss."""

import array
from typing import Any

import numpy as np

from tournament_worker.base.arrays import Pixels
from tournament_worker.outputs.ros.making import Make, Message, header
from tournament_worker.vehicles.frames import frame_of
from tournament_worker.vehicles.sensors import Camera, Lidar, Rays
from tournament_worker.vehicles.vehicle import Vehicle


def device_messages(
    make: Make, vehicle: Vehicle, sensor: str, reading: Any, stamp: Message, car_name: str
) -> list[Message]:
    """A batch of one reading, as a message for each of the sensor's devices."""
    devices, messages = vehicle.devices(sensor), []
    for name, part in zip(devices, reading[0] if len(devices) > 1 else reading, strict=True):
        device = devices[name]
        frame = frame_of(car_name) if isinstance(device, Rays) else frame_of(car_name, name)
        head = header(make, frame, stamp)
        if isinstance(device, Lidar):
            messages.append(_scan(make, part, head, device, vehicle.step_s))
        else:
            messages.append(_image(make, part, head))
    return messages


def camera_info(make: Make, name: str, camera: Camera, stamp: Message, car_name: str) -> Message:
    """An ideal pinhole. Pixel centres are whole numbers, and the left eye is a pair's origin."""
    focal, cx, cy = camera.focal_px, (camera.width - 1) / 2, (camera.height - 1) / 2
    tx = -focal * camera.baseline_m if name == "right_camera" else 0.0
    return make(
        "sensor_msgs/CameraInfo",
        header=header(make, frame_of(car_name, name), stamp),
        width=camera.width,
        height=camera.height,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=[focal, 0.0, cx, 0.0, focal, cy, 0.0, 0.0, 1.0],
        r=[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        p=[focal, 0.0, cx, tx, 0.0, focal, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    )


def _image(make: Make, picture: Pixels, head: Message) -> Message:
    height, width, _ = picture.shape
    return make(
        "sensor_msgs/Image",
        header=head,
        height=height,
        width=width,
        encoding="rgb8",
        step=3 * width,
        data=array.array("B", picture.tobytes()),  # rclpy checks any other kind byte by byte.
    )


def _scan(make: Make, ranges: Any, head: Message, lidar: Lidar, step_s: float) -> Message:
    """Angles are in the lidar's own frame. DeepRacer's faces backwards."""
    return make(
        "sensor_msgs/LaserScan",
        header=head,
        angle_min=-lidar.sweep_rad / 2,
        angle_max=lidar.sweep_rad / 2,
        angle_increment=lidar.sweep_rad / (lidar.rays - 1),
        scan_time=max(step_s, 1 / lidar.rate_hz) if lidar.rate_hz else step_s,
        range_min=lidar.min_m,
        range_max=lidar.max_m,
        ranges=array.array("f", ranges.astype(np.float32).tobytes()),
    )
