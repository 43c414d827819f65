"""A world of today's edition, as Gazebo gets it: its own sky, lights and visuals."""

import copy
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tournament_worker.track.world.bundle import Bundle
from tournament_worker.track.world.description import (
    ALBEDO_MAP,
    Description,
    Placed,
    colour,
    pose_text,
)

_ALLOWED_CHILDREN = {
    "scene": ("ambient", "background", "shadows", "sky"),
    "light": (
        "diffuse",
        "specular",
        "attenuation",
        "direction",
        "spot",
        "intensity",
        "cast_shadows",
    ),
    "visual": ("transparency", "cast_shadows"),
    "geometry": ("box", "plane", "sphere", "cylinder", "capsule", "ellipsoid", "mesh"),
    "material": ("ambient", "diffuse", "specular", "emissive", "lighting", "double_sided"),
}
"""The children of each element that Gazebo gets. Others could name files outside the asset."""
_COLOURS = ("ambient", "background", "diffuse", "specular", "emissive")


def modern_elements(bundle: Bundle, description: Description) -> list[Element]:
    """The children of a Gazebo world: every light and visual at its pose in the world."""
    root = Element("scenery")
    root.append(_filtered(description.scene, description.location))
    for sky in root.iter("sky"):
        sky.clear()
    root.extend(_posed(light, f"light_{i}") for i, light in enumerate(description.lights))
    model = ElementTree.SubElement(root, "model", name="track")
    ElementTree.SubElement(model, "static").text = "true"
    link = ElementTree.SubElement(model, "link", name="track")
    for index, placed in enumerate(description.visuals):
        visual = _posed(placed, f"visual_{index}")
        visual.extend(
            _filtered(part, placed.location) for part in placed.element.findall("geometry")[:1]
        )
        if (material := placed.element.find("material")) is not None:
            visual.extend(_material(material, placed))
        for path in (*visual.iter("uri"), *visual.iter("albedo_map")):
            path.text = f"{bundle.root}/{bundle.resolve(path.text or '', placed.source)}"
        if visual.find("geometry/*") is not None:
            link.append(visual)
    return list(root)


def _material(material: Element, placed: Placed) -> list[Element]:
    kept = _filtered(material, placed.location)
    if (texture := placed.element.findtext(ALBEDO_MAP)) is not None:
        metal = ElementTree.SubElement(ElementTree.SubElement(kept, "pbr"), "metal")
        ElementTree.SubElement(metal, "albedo_map").text = texture
        ElementTree.SubElement(metal, "metalness").text = "0"
    return [kept] if len(kept) else []


def _posed(placed: Placed, name: str) -> Element:
    element = _filtered(placed.element, placed.location)
    element.set("name", name)
    if element.tag == "light":
        element.set("type", placed.element.get("type", "point"))
    pose = ElementTree.SubElement(element, "pose", rotation_format="quat_xyzw")
    pose.text = pose_text(placed.pose)
    return element


def _filtered(element: Element, source: str) -> Element:
    kept = Element(element.tag)
    kept.extend(
        copy.deepcopy(child) for child in element if child.tag in _ALLOWED_CHILDREN[element.tag]
    )
    for include in kept.iterfind(".//include/.."):
        include[:] = [child for child in include if child.tag != "include"]
    for child in kept:
        if child.tag in _COLOURS:  # Gazebo refuses a level above 1.
            child.text = " ".join(map(str, [*colour(kept, child.tag, 0, source), 1]))
    return kept
