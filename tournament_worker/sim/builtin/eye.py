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
