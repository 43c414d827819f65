"""Writes SDFormat, Gazebo's XML."""

from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def tag(name_: str, *children: Element, **values: object) -> Element:
    """An element. `name`, `type` and `filename` are attributes; other values become children."""
    element = Element(name_)
    for key, value in values.items():
        if key in ("name", "type", "filename"):
            element.set(key, str(value))
        else:
            ElementTree.SubElement(element, key).text = _text(value)
    element.extend(children)
    return element


def system(name: str, **settings: object) -> Element:
    """One of Gazebo's own plug-ins, such as `scene-broadcaster`."""
    title = name.title().replace("-", "")
    return tag(
        "plugin", filename=f"gz-sim-{name}-system", name=f"gz::sim::systems::{title}", **settings
    )


def world(name: str, step_s: float, *children: Element) -> bytes:
    """A world that runs as fast as it can, with no systems but those among `children`."""
    physics = tag("physics", name="steps", type="dart", max_step_size=step_s, real_time_factor=0)
    policies = tag(
        "gz:policies", include_server_config_plugins=False, include_gui_default_plugins=False
    )
    root = tag("sdf", tag("world", physics, policies, *children, name=name))
    root.attrib.update({"version": "1.9", "xmlns:gz": "http://gazebosim.org/schema"})
    return bytes(ElementTree.tostring(root))


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return " ".join(map(str, value))
    return str(value)
