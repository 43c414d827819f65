"""A vehicle as a URDF. Every joint is fixed, so a viewer needs only the car's TF frames."""

import math
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tournament_worker.vehicles.frames import all_devices, frame_of, mount_of
from tournament_worker.vehicles.vehicle import Body, Vehicle

_MATERIALS = {"shell": "0.75 0.76 0.8 1", "tyre": "0.09 0.09 0.09 1"}


def robot_description(vehicle: Vehicle, car_name: str) -> str:
    robot = Element("robot", name=car_name)
    for name, rgba in _MATERIALS.items():
        SubElement(SubElement(robot, "material", name=name), "color", rgba=rgba)
    _add_shapes(SubElement(robot, "link", name=frame_of(car_name)), vehicle.body)
    for name, device in all_devices(vehicle).items():
        frame, mount = frame_of(car_name, name), mount_of(device)
        SubElement(robot, "link", name=frame)
        joint = SubElement(robot, "joint", name=f"{frame}_joint", type="fixed")
        SubElement(joint, "parent", link=frame_of(car_name))
        SubElement(joint, "child", link=frame)
        _add_origin(joint, mount.place_m, mount.roll_rad, mount.yaw_rad)
    indent(robot)
    return tostring(robot, encoding="unicode")


def _add_shapes(link: Element, body: Body) -> None:
    """The shell lies between the wheels, clear of the ground. What collides is the whole body."""
    clear_m = min(body.wheel_radius_m, body.height_m) / 2
    between_m = min(body.front_track_m, body.rear_track_m) - body.wheel_width_m
    width_m = min(max(between_m, body.width_m / 2), body.width_m)
    shell = _numbers(body.length_m, width_m, body.height_m - clear_m)
    visual = _add_shape(link, "visual", (0, 0, (body.height_m + clear_m) / 2), "box", size=shell)
    SubElement(visual, "material", name="shell")
    wheel = {"radius": _numbers(body.wheel_radius_m), "length": _numbers(body.wheel_width_m)}
    for x, y in body.wheels:
        visual = _add_shape(link, "visual", (x, y, body.wheel_radius_m), "cylinder", **wheel)
        SubElement(visual, "material", name="tyre")
    whole = _numbers(body.length_m, body.width_m, body.height_m)
    _add_shape(link, "collision", (0, 0, body.height_m / 2), "box", size=whole)


def _add_shape(
    link: Element, role: str, centre_m: tuple[float, float, float], shape: str, **sizes: str
) -> Element:
    """A cylinder is laid across the car."""
    element = SubElement(link, role)
    _add_origin(element, centre_m, math.pi / 2 if shape == "cylinder" else 0, 0)
    SubElement(SubElement(element, "geometry"), shape, sizes)
    return element


def _add_origin(
    element: Element, place_m: tuple[float, float, float], roll_rad: float, yaw_rad: float
) -> None:
    SubElement(element, "origin", xyz=_numbers(*place_m), rpy=_numbers(roll_rad, 0, yaw_rad))


def _numbers(*values: float) -> str:
    return " ".join(map(str, values))
