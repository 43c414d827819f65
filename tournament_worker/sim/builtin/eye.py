"""A camera in the world. It never rolls."""

from typing import NamedTuple, TypeAlias

from tournament_worker.base.compiled import compiled

Vector: TypeAlias = tuple[float, float, float]


class Eye(NamedTuple):
    x: float
    y: float
    z: float
    cos_yaw: float
    sin_yaw: float
    cos_pitch: float
    sin_pitch: float
    focal_px: float


@compiled
def seen_from(eye: Eye, x: float, y: float, z: float) -> Vector:
    """A point as right, down and ahead. The first two over the third are pixels from the middle."""
    x, y, z = x - eye.x, y - eye.y, z - eye.z
    level = x * eye.cos_yaw + y * eye.sin_yaw
    return (
        (x * eye.sin_yaw - y * eye.cos_yaw) * eye.focal_px,
        (-level * eye.sin_pitch - z * eye.cos_pitch) * eye.focal_px,
        level * eye.cos_pitch - z * eye.sin_pitch,
    )


@compiled
def row_ray(eye: Eye, down_px: float) -> tuple[float, float]:
    """How far a row's rays go ahead and fall, in units that make a column one to the right."""
    return (
        eye.focal_px * eye.cos_pitch - down_px * eye.sin_pitch,
        eye.focal_px * eye.sin_pitch + down_px * eye.cos_pitch,
    )


@compiled
def on_map(eye: Eye, ahead: float, right: float) -> tuple[float, float]:
    """A level offset from the eye, as x and y."""
    return ahead * eye.cos_yaw + right * eye.sin_yaw, ahead * eye.sin_yaw - right * eye.cos_yaw
