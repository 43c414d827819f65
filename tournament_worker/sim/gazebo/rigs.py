"""The sensors that ride on each car, and what each may see."""

import dataclasses
import math
from xml.etree.ElementTree import Element

from tournament_worker.sim.gazebo.sdf import tag
from tournament_worker.spec.race import MAX_CARS
from tournament_worker.vehicles import car
from tournament_worker.vehicles.sensors import Sensor

FRAME_S = 0.01
"""The scene's own step. Its sensors are due far more often, so each iteration renders them all."""
_RATE_HZ = 10 / FRAME_S

DEVICES: dict[Sensor, tuple[str, ...]] = {
    "camera": ("camera",),
    "stereo": ("left", "right"),
    "topdown": ("topdown",),
    "lidar": ("lidar",),
    "state": (),
}

_CAMERAS = {
    "camera": car.CAMERA,
    "left": dataclasses.replace(car.CAMERA, left_m=car.STEREO_BASELINE_M / 2),
    "right": dataclasses.replace(car.CAMERA, left_m=-car.STEREO_BASELINE_M / 2),
    "topdown": car.TOPDOWN,
}

# A sensor sees a visual if their masks share a bit. Each car has a bit, and all other bodies share
# one. The same bits again, shifted, are for the outlines that only lidars see.
_ALL_BODIES = (1 << (MAX_CARS + 1)) - 1
OUTLINE_SHIFT = MAX_CARS + 1


def body_bit(slot: int | None) -> int:
    return 1 << (MAX_CARS if slot is None else slot)


def topic(slot: int, device: str) -> str:
    return f"/racecar_{slot}/{device}"


def rig(slot: int, sensors: frozenset[Sensor]) -> Element:
    """A model apart from the car's shell, since a car that is hidden still sees."""
    devices = [device for sensor in sorted(sensors) for device in DEVICES[sensor]]
    parts = [_lidar(slot) if device == "lidar" else _camera(slot, device) for device in devices]
    return tag("model", tag("link", *parts, name="rig"), name=f"rig_{slot}", static=True)


def _camera(slot: int, device: str) -> Element:
    lens = _CAMERAS[device]
    settings = tag(
        "camera",
        tag("image", width=lens.width, height=lens.height, format="R8G8B8", anti_aliasing=4),
        tag("clip", near=0.02, far=300),
        horizontal_fov=lens.field_rad,
        visibility_mask=_ALL_BODIES & ~(0 if device == "topdown" else body_bit(slot)),
    )
    pose = (lens.ahead_m, lens.left_m, lens.up_m, 0, lens.pitch_rad, 0)
    return _sensor(slot, device, "camera", pose, settings)


def _lidar(slot: int) -> Element:
    half_rad = car.LIDAR_HALF_SWEEP_RAD
    sweep = tag("horizontal", samples=car.LIDAR_RAYS, min_angle=-half_rad, max_angle=half_rad)
    settings = tag(
        "lidar",
        tag("scan", sweep),
        # Gazebo looks through anything nearer than `min`, so the real minimum is applied later.
        tag("range", min=0.02, max=car.LIDAR_MAX_M + 1),
        visibility_mask=(_ALL_BODIES & ~body_bit(slot)) << OUTLINE_SHIFT,
    )
    pose = (car.LIDAR_AHEAD_M, 0, car.LIDAR_UP_M, 0, 0, math.pi)
    return _sensor(slot, "lidar", "gpu_lidar", pose, settings)


def _sensor(
    slot: int, device: str, kind: str, pose: tuple[float, ...], settings: Element
) -> Element:
    return tag(
        "sensor",
        settings,
        name=device,
        type=kind,
        pose=pose,
        topic=topic(slot, device),
        update_rate=_RATE_HZ,
    )
