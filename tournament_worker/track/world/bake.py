"""Turns a DeepRacer world into one asset that both simulators can race in."""

import copy
import hashlib
import io
import json
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image

from tournament_worker.base.arrays import Floats
from tournament_worker.base.cache import cache_folder, read_asset, remembered
from tournament_worker.base.errors import InputError
from tournament_worker.storage.locations import parent
from tournament_worker.track.geometry import WALL_HEIGHT_M, Track
from tournament_worker.track.waypoints import checked, read_npy
from tournament_worker.track.world.asset import GROUND_FILE, LAYOUT_FILE, SCENE_FILE
from tournament_worker.track.world.bundle import Bundle
from tournament_worker.track.world.description import (
    Description,
    Placed,
    numbers,
    pose_text,
    read_description,
)
from tournament_worker.track.world.lighting import Light, Lighting, encoded
from tournament_worker.track.world.surfaces import ALBEDO_MAP, Surface, surfaces_of
from tournament_worker.track.world.survey import Survey

_SKY = (220.0, 225.0, 227.0)
"""The mean colour of Gazebo's own sky just above the horizon."""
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


def world_files(location: str) -> dict[str, bytes]:
    """The asset's files for `BUNDLE/worlds/NAME.world`, with `BUNDLE/routes/NAME.npy`."""
    folder, name = parent(location), PurePosixPath(location)
    bundle, key = Bundle(parent(folder)), f"{PurePosixPath(folder).name}/{name.name}"
    world = read_description(bundle, key)
    route = bundle.find(f"model://routes/{name.stem}.npy", key)
    if route is None:
        wanted = bundle.location(f"routes/{name.stem}.npy")
        raise InputError(f"{location} has no waypoints. Put them in {wanted}.")
    source = bundle.location(route)
    track = Track(checked(read_npy(bundle.read(route), source), source))
    surfaces = [each for visual in world.visuals for each in surfaces_of(bundle, visual)]
    if not surfaces:
        raise InputError(f"{location} holds nothing to see. Include the track's model in it.")

    memo, bounds = cache_folder("worlds") / _digest(bundle, key), np.array(track.bounds)
    baked = remembered(memo, lambda: ("", _bake(bundle, world, surfaces, bounds, location)))[1]
    return {
        **{f"bundle/{key}": content for key, content in bundle.files.items()},
        **read_asset(baked),
        SCENE_FILE: _scenery(bundle, world),
        "waypoints.npy": bundle.read(route),
    }


def _digest(bundle: Bundle, world: str) -> str:
    """A hash of everything that a bake depends on, including this code."""
    code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    files = [
        part for key in sorted(bundle.files) for part in (ascii(key).encode(), bundle.files[key])
    ]
    parts = [ascii(world).encode(), *code, *files]
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def _bake(
    bundle: Bundle, description: Description, surfaces: list[Surface], bounds: Floats, source: str
) -> dict[str, bytes]:
    scene = description.scene
    lights = [_light(each, bundle.location(each.source)) for each in description.lights]
    lighting = Lighting(numbers(scene, "ambient", (0.4, 0.4, 0.4), source), lights)
    background = 255 * encoded(numbers(scene, "background", (0.7, 0.7, 0.7), source))
    sky = background if scene.find("sky") is None else np.array(_SKY)
    survey = Survey(bundle, surfaces, lighting, bounds)
    walls = [survey.wall(side, sky) for side in range(4)]
    box = np.array([wall.at_m for wall in walls])
    ground = survey.ground(box, sky)
    heights_m = [wall.height_m for wall in walls if wall.height_m]
    layout = {
        "least": ground.least,
        "texel_m": ground.texel_m,
        "box": box.tolist(),
        "height_m": float(np.median(heights_m or [WALL_HEIGHT_M])),
        "colours": [wall.colour.round(1).tolist() for wall in walls],
        "sky": sky.round(1).tolist(),
    }
    picture = io.BytesIO()
    Image.fromarray(ground.pixels).save(picture, "png", compress_level=1)
    return {GROUND_FILE: picture.getvalue(), LAYOUT_FILE: json.dumps(layout).encode()}


def _light(placed: Placed, source: str) -> Light:
    """A spot light counts as a point light."""

    def value(path: str, *default: float) -> Floats:
        return numbers(placed.element, path, default, source)

    return Light(
        colour=value("diffuse", 1, 1, 1) * value("intensity", 1),
        direction=placed.pose[:3, :3] @ value("direction", 0, 0, -1),
        position=None if placed.element.get("type") == "directional" else placed.pose[:3, 3],
        range_m=value("attenuation/range", 10)[0],
        falloff=(value("attenuation/linear", 1)[0], value("attenuation/quadratic", 0)[0]),
    )


def _scenery(bundle: Bundle, description: Description) -> bytes:
    """The children of a Gazebo world: every light and visual at its pose in the world."""
    root = Element("scenery")
    root.append(_filtered(description.scene))
    for sky in root.iter("sky"):
        sky.clear()
    root.extend(_posed(light, f"light_{i}") for i, light in enumerate(description.lights))
    model = ElementTree.SubElement(root, "model", name="track")
    ElementTree.SubElement(model, "static").text = "true"
    link = ElementTree.SubElement(model, "link", name="track")
    for index, placed in enumerate(description.visuals):
        visual = _posed(placed, f"visual_{index}")
        visual.extend(_filtered(part) for part in placed.element.findall("geometry")[:1])
        if (material := placed.element.find("material")) is not None:
            visual.extend(_material(material, placed.element.findtext(ALBEDO_MAP)))
        for path in (*visual.iter("uri"), *visual.iter("albedo_map")):
            path.text = f"bundle/{bundle.resolve(path.text or '', placed.source)}"
        if visual.find("geometry/*") is not None:
            link.append(visual)
    return bytes(ElementTree.tostring(root))


def _material(material: Element, texture: str | None) -> list[Element]:
    kept = _filtered(material)
    if texture is not None:
        metal = ElementTree.SubElement(ElementTree.SubElement(kept, "pbr"), "metal")
        ElementTree.SubElement(metal, "albedo_map").text = texture
        ElementTree.SubElement(metal, "metalness").text = "0"
    return [kept] if len(kept) else []


def _posed(placed: Placed, name: str) -> Element:
    element = _filtered(placed.element)
    element.set("name", name)
    if element.tag == "light":
        element.set("type", placed.element.get("type", "point"))
    pose = ElementTree.SubElement(element, "pose", rotation_format="quat_xyzw")
    pose.text = pose_text(placed.pose)
    return element


def _filtered(element: Element) -> Element:
    kept = Element(element.tag)
    kept.extend(
        copy.deepcopy(child) for child in element if child.tag in _ALLOWED_CHILDREN[element.tag]
    )
    for include in kept.iterfind(".//include/.."):
        include[:] = [child for child in include if child.tag != "include"]
    return kept
