"""The physics world's description: cars with wheel and steering joints, on level ground."""

from xml.etree.ElementTree import Element

from tournament_worker.sim.gazebo.sdf import system, tag, world
from tournament_worker.sim.profiles import CarProfile
from tournament_worker.vehicles import car

ITERATIONS = 12
"""Of physics, in a control step."""
ITERATION_S = car.STEP_S / ITERATIONS

WHEELS = {
    "front_left": (car.FRONT_AXLE_M, car.FRONT_TRACK_M / 2),
    "front_right": (car.FRONT_AXLE_M, -car.FRONT_TRACK_M / 2),
    "rear_left": (car.REAR_AXLE_M, car.REAR_TRACK_M / 2),
    "rear_right": (car.REAR_AXLE_M, -car.REAR_TRACK_M / 2),
}
STEERED = ("front_left", "front_right")

# A profile's tyre saturates gradually, while Gazebo's is linear up to a hard limit. These two
# factors make the second follow the first over the slips that occur in DeepRacer's traces.
GRIP_FACTOR = 0.95
SLIP_FACTOR = 1.2

_GRAVITY_MPS2 = 9.8
_GROUND_M = 100_000
_PART_KG = 0.05
"""Each wheel and hinge."""
_EFFORT_NM = 100.0
"""Joints under velocity control need a limit. The real ones are in the profile."""


def physics_world(profile: CarProfile, cars: int) -> bytes:
    slab = tag("geometry", tag("box", size=(_GROUND_M, _GROUND_M, 2)))
    # A contact takes the lesser friction of its two surfaces: always the tyre's.
    surface = tag("surface", tag("friction", tag("ode", mu=100, mu2=100)))
    ground = tag("link", tag("collision", slab, surface, name="ground"), name="ground")
    return world(
        "physics",
        ITERATION_S,
        system("physics"),
        tag("model", ground, name="ground", static=True, pose=(0, 0, -1, 0, 0, 0)),
        *(_car(profile, slot) for slot in range(cars)),
    )


def _car(profile: CarProfile, slot: int) -> Element:
    places = [*WHEELS.values(), *(WHEELS[name] for name in STEERED)]
    mass_kg = car.MASS_KG - _PART_KG * len(places)
    yaw_inertia = car.MASS_KG * profile.gyration_m**2 - _PART_KG * sum(
        x * x + y * y for x, y in places
    )
    # The mass lies at ground level. The profiles were fitted without load transfer, and this way
    # no amount of grip rolls the car over.
    parts = [tag("link", _inertial(mass_kg, 0.7 * yaw_inertia, yaw_inertia), name="chassis")]
    for name, (x, y) in WHEELS.items():
        pose, parent = (x, y, car.WHEEL_RADIUS_M, 0, 0, 0), "chassis"
        small = _inertial(_PART_KG, 5e-5, 5e-5)
        if name in STEERED:
            parent = f"{name}_hinge"
            parts.append(tag("link", small, name=parent, pose=pose))
            parts.append(_joint(f"{name}_steering", "chassis", parent, (0, 0, 1)))
        parts.append(tag("link", small, _tyre(profile, slot), name=f"{name}_wheel", pose=pose))
        parts.append(_joint(f"{name}_axle", parent, f"{name}_wheel", (0, 1, 0)))
    return tag("model", *parts, name=f"racecar_{slot}")


def _inertial(mass_kg: float, tilt: float, yaw: float) -> Element:
    return tag("inertial", tag("inertia", ixx=tilt, iyy=tilt, izz=yaw), mass=mass_kg)


def _joint(name: str, parent: str, child: str, direction: tuple[int, int, int]) -> Element:
    axis = tag("axis", tag("limit", effort=_EFFORT_NM), xyz=direction)
    return tag("joint", axis, name=name, type="revolute", parent=parent, child=child)


def _tyre(profile: CarProfile, slot: int) -> Element:
    load_n = car.MASS_KG * _GRAVITY_MPS2 / 4
    slip_mps = SLIP_FACTOR * profile.slip_mps
    friction = tag(
        "ode",
        fdir1=(0, 1, 0),  # The axle: the one direction that does not turn with the wheel.
        mu=GRIP_FACTOR * profile.side_grip,
        mu2=GRIP_FACTOR * profile.grip,
        slip1=slip_mps / (profile.side_grip * load_n),
        slip2=slip_mps / (profile.grip * load_n),
    )
    # Cars pass through each other, as their masks share no bit. Contact is the referee's business.
    surface = tag("surface", tag("friction", friction), tag("contact", collide_bitmask=1 << slot))
    # A sphere touches the ground at one point, where a cylinder's two would resist steering.
    return tag(
        "collision", tag("geometry", tag("sphere", radius=car.WHEEL_RADIUS_M)), surface, name="tyre"
    )
