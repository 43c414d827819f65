"""The physics world's description: cars with wheel and steering joints, on level ground."""

import math
from xml.etree.ElementTree import Element

from tournament_worker.sim.gazebo.abilities import sliding_tyres_of
from tournament_worker.sim.gazebo.sdf import system, tag, world
from tournament_worker.vehicles.vehicle import Vehicle

_LEAST_RATE_HZ = 180
WHEELS = ("front_left", "front_right", "rear_left", "rear_right")
"""In the order of `Body.wheels`."""
STEERED = WHEELS[:2]

# The built-in tyre saturates gradually, while Gazebo's is linear up to a hard limit. These two
# factors make the second follow the first over the slips that occur in DeepRacer's traces.
GRIP_FACTOR = 0.95
SLIP_FACTOR = 1.2

_GRAVITY_MPS2 = 9.8
_GROUND_M = 100_000
_PART_KG, _PART_INERTIA, _WHOLE_KG = 0.05, 5e-5, 7.54
"""Each wheel and hinge, on a car of this mass."""
_EFFORT_NM = 100.0
"""Joints under velocity control need a limit. The vehicle's own are applied before."""


def iterations(vehicle: Vehicle) -> int:
    """The number of physics iterations in one control step."""
    return math.ceil(_LEAST_RATE_HZ / vehicle.control_rate_hz)


def iteration_s(vehicle: Vehicle) -> float:
    return vehicle.step_s / iterations(vehicle)


def physics_world(vehicle: Vehicle, cars: int) -> bytes:
    slab = tag("geometry", tag("box", size=(_GROUND_M, _GROUND_M, 2)))
    # A contact takes the lesser friction of its two surfaces: always the tyre's.
    surface = tag("surface", tag("friction", tag("ode", mu=100, mu2=100)))
    ground = tag("link", tag("collision", slab, surface, name="ground"), name="ground")
    return world(
        "physics",
        iteration_s(vehicle),
        system("physics"),
        tag("model", ground, name="ground", static=True, pose=(0, 0, -1, 0, 0, 0)),
        *(_car(vehicle, slot) for slot in range(cars)),
    )


def _car(vehicle: Vehicle, slot: int) -> Element:
    body, scale = vehicle.body, vehicle.body.mass_kg / _WHOLE_KG
    part_kg, part_inertia = _PART_KG * scale, _PART_INERTIA * scale
    places = [*body.wheels, *body.wheels[: len(STEERED)]]
    mass_kg = body.mass_kg - part_kg * len(places)
    parts_inertia = part_kg * sum(x * x + y * y for x, y in places)
    yaw_inertia = body.mass_kg * vehicle.gyration_m**2 - parts_inertia
    # The mass lies at ground level. The dynamics were fitted without load transfer, and this way
    # no amount of grip rolls the car over.
    parts = [tag("link", _inertial(mass_kg, 0.7 * yaw_inertia, yaw_inertia), name="chassis")]
    for name, (x, y) in zip(WHEELS, body.wheels, strict=True):
        pose, parent = (x, y, body.wheel_radius_m, 0, 0, 0), "chassis"
        small = _inertial(part_kg, part_inertia, part_inertia)
        if name in STEERED:
            parent = f"{name}_hinge"
            parts.append(tag("link", small, name=parent, pose=pose))
            parts.append(_joint(f"{name}_steering", "chassis", parent, (0, 0, 1)))
        tyre = _tyre(vehicle, slot, name in STEERED)
        parts.append(tag("link", small, tyre, name=f"{name}_wheel", pose=pose))
        parts.append(_joint(f"{name}_axle", parent, f"{name}_wheel", (0, 1, 0)))
    return tag("model", *parts, name=f"racecar_{slot}")


def _inertial(mass_kg: float, tilt: float, yaw: float) -> Element:
    return tag("inertial", tag("inertia", ixx=tilt, iyy=tilt, izz=yaw), mass=mass_kg)


def _joint(name: str, parent: str, child: str, direction: tuple[int, int, int]) -> Element:
    axis = tag("axis", tag("limit", effort=_EFFORT_NM), xyz=direction)
    return tag("joint", axis, name=name, type="revolute", parent=parent, child=child)


def _tyre(vehicle: Vehicle, slot: int, is_front: bool) -> Element:
    dynamics, load_n = sliding_tyres_of(vehicle), vehicle.body.mass_kg * _GRAVITY_MPS2 / 4
    slip_mps = SLIP_FACTOR * dynamics.slip_mps
    along = dynamics.front_slip_factor if is_front else 1.0
    across = dynamics.front_side_slip_factor if is_front else dynamics.side_slip_factor
    friction = tag(
        "ode",
        fdir1=(0, 1, 0),  # The axle: the one direction that does not turn with the wheel.
        mu=GRIP_FACTOR * dynamics.side_grip,
        mu2=GRIP_FACTOR * dynamics.grip,
        slip1=across * slip_mps / (dynamics.side_grip * load_n),
        slip2=along * slip_mps / (dynamics.grip * load_n),
    )
    # Cars pass through each other, as their masks share no bit. Contact is the referee's business.
    surface = tag("surface", tag("friction", friction), tag("contact", collide_bitmask=1 << slot))
    # A sphere touches the ground at one point, where a cylinder's two would resist steering.
    sphere = tag("geometry", tag("sphere", radius=vehicle.body.wheel_radius_m))
    return tag("collision", sphere, surface, name="tyre")
