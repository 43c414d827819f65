"""Where a car's sensors sit and what their lenses are, as camera info and transforms."""

import dataclasses
import math

from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from tournament_worker.nodes.conversions import FRAMES, Message, stamp_of, yaw_quaternion
from tournament_worker.vehicles import car
from tournament_worker.vehicles.sensors import Sensor

Mount = tuple[str, car.Camera]
"""The name of a camera's optical frame, and the camera."""

_HALF_BASELINE_M = car.STEREO_BASELINE_M / 2
_CAMERAS: dict[Sensor, list[car.Camera]] = {
    "camera": [car.CAMERA],
    "stereo": [dataclasses.replace(car.CAMERA, left_m=s * _HALF_BASELINE_M) for s in (1, -1)],
    "topdown": [car.TOPDOWN],
}
MOUNTS: dict[Sensor, list[Mount]] = {
    sensor: list(zip(FRAMES[sensor], cameras, strict=True)) for sensor, cameras in _CAMERAS.items()
}


def camera_info(mount: Mount, tick: int, car_name: str) -> Message:
    """An ideal pinhole. Pixel centres are whole numbers, and the left eye is a pair's origin."""
    frame, camera = mount
    focal, cx, cy = camera.focal_px, (camera.width - 1) / 2, (camera.height - 1) / 2
    tx = -focal * car.STEREO_BASELINE_M if camera.left_m < 0 else 0.0
    return CameraInfo(
        header=Header(stamp=stamp_of(tick), frame_id=f"{car_name}/{frame}"),
        width=camera.width,
        height=camera.height,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=[focal, 0.0, cx, 0.0, focal, cy, 0.0, 0.0, 1.0],
        r=[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        p=[focal, 0.0, cx, tx, 0.0, focal, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    )


def sensor_transforms(car_name: str) -> list[Message]:
    """From the car's `base_link` to each sensor's frame."""
    lidar = Vector3(x=car.LIDAR_AHEAD_M, z=car.LIDAR_UP_M)
    places = {FRAMES["lidar"][0]: (lidar, yaw_quaternion(math.pi))}
    for frame, camera in (mount for mounts in MOUNTS.values() for mount in mounts):
        position = Vector3(x=camera.ahead_m, y=camera.left_m, z=camera.up_m)
        places[frame] = (position, _optical(camera.pitch_rad))
    transforms = []
    for frame, (position, rotation) in places.items():
        message = TransformStamped(child_frame_id=f"{car_name}/{frame}")
        message.header.frame_id = f"{car_name}/base_link"
        message.transform.translation, message.transform.rotation = position, rotation
        transforms.append(message)
    return transforms


def _optical(pitch_rad: float) -> Message:
    """An optical frame has x to the right, y down and z along the view."""
    half_roll = (math.pi / 2 + pitch_rad) / 2
    sin, cos = math.sin(half_roll) / math.sqrt(2), math.cos(half_roll) / math.sqrt(2)
    return Quaternion(x=-sin, y=sin, z=-cos, w=cos)
