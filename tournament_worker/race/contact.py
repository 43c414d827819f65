"""Whether a car touches another body, or a wall."""

import math

from tournament_worker.base.arrays import Floats, Row
from tournament_worker.base.compiled import compiled
from tournament_worker.track import barriers


@compiled
def overlap(
    vehicle: Row, car: Row, other: Row, other_length_m: float, other_width_m: float
) -> bool:
    """Test by separating axes. Testing only corners would miss two cars lying across each other."""
    dx, dy = other.x - car.x, other.y - car.y
    reach_m = (vehicle.length_m + vehicle.width_m + other_length_m + other_width_m) / 2
    if dx * dx + dy * dy > reach_m**2:
        return False
    cos, sin = abs(math.cos(other.yaw - car.yaw)), abs(math.sin(other.yaw - car.yaw))
    for yaw, length, width, far_length, far_width in (
        (car.yaw, vehicle.length_m, vehicle.width_m, other_length_m, other_width_m),
        (other.yaw, other_length_m, other_width_m, vehicle.length_m, vehicle.width_m),
    ):
        ahead = dx * math.cos(yaw) + dy * math.sin(yaw)
        aside = dy * math.cos(yaw) - dx * math.sin(yaw)
        if 2 * abs(ahead) >= length + far_length * cos + far_width * sin:
            return False
        if 2 * abs(aside) >= width + far_length * sin + far_width * cos:
            return False
    return True


@compiled
def touches_wall(walls: Floats, vehicle: Row, car: Row, from_x: float, from_y: float) -> bool:
    """Now, or on its way from a point. `walls` are a track's `barriers`."""
    halves = vehicle.length_m / 2, vehicle.width_m / 2
    return barriers.overlap_on_the_way(walls, (from_x, from_y), (car.x, car.y, car.yaw), halves)
