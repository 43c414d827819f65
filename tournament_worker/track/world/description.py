"""Reads a world and the models it includes, down to its lights and what can be seen.

Plug-ins, collisions, actors and sensors are ignored, so a world runs no code and fetches nothing.
"""

import copy
import posixpath
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import scipy

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError
from tournament_worker.track.world.bundle import Bundle
from tournament_worker.track.world.edition import Edition

ALBEDO_MAP = "material/pbr/metal/albedo_map"
MOST_PARTS = 20_000

_DEEPEST_INCLUDE = 16
_SUNS = {"classic": "0.8 0.8 0.8 1", "modern": "1 1 0.8 1"}


@dataclass(frozen=True)
class Placed:
    """A `<visual>` or a `<light>`."""

    element: Element
    pose: Floats
    """The 4 x 4 transform from its own frame to the world's."""
    source: str
    """The key of the file that defines it."""
    location: str
    """That file, for messages."""


@dataclass
class Description:
    location: str
    edition: Edition
    scene: Element
    lights: list[Placed] = field(default_factory=list)
    visuals: list[Placed] = field(default_factory=list)
    parts: int = 0


def read_description(bundle: Bundle, key: str, edition: Edition | None = None) -> Description:
    """Given another `edition` than its own, the world gets the sun that DeepRacer has in that."""
    world, own = _world(bundle, key), edition_of(bundle, key)
    scene = world.find("scene")
    scene = Element("scene") if scene is None else copy.deepcopy(scene)
    found = Description(bundle.location(key), edition or own, scene)
    if own == "classic":
        _drop_namesakes(world)
    _collect(bundle, found, world, np.eye(4), key, 0)
    for light in found.lights:
        if found.edition != own and light.element.get("name") == "sun":
            for diffuse in light.element.iter("diffuse"):
                diffuse.text = _SUNS[found.edition]
    return found


def edition_of(bundle: Bundle, key: str) -> Edition:
    """A world is Classic unless it uses something that only today's Gazebo has."""
    world = _world(bundle, key)
    plugins = [plugin.get("name", "") for plugin in world.iter("plugin")]
    modern = (
        any(name.startswith(("gz::sim::", "ignition::gazebo::")) for name in plugins)
        or not re.fullmatch(r"(1\.[0-7])?", bundle.xml(key).get("version", "").strip())
        or any(element.tag in ("pbr", "intensity") for element in world.iter())
    )
    return "modern" if modern else "classic"


def _drop_namesakes(world: Element) -> None:
    """Of several models with one name, Gazebo Classic loads the first."""
    first: dict[str, Element] = {}
    for include in world.findall("include[name]"):
        if first.setdefault(include.findtext("name", ""), include) is not include:
            world.remove(include)


def _world(bundle: Bundle, key: str) -> Element:
    world = bundle.xml(key).find("world")
    if world is None:
        raise InputError(f"{bundle.location(key)} has no <world>. Name a Gazebo world file.")
    return world


def numbers(parent: Element, path: str, default: tuple[float, ...], source: str) -> Floats:
    """An element's first numbers, as many as `default` has."""
    text = (parent.findtext(path) or "").strip()
    try:
        values = np.array(text.split() or default, np.float64)
    except ValueError:
        values = np.empty(0)
    if len(values) < len(default) or not (np.abs(values) < 1e9).all():
        raise InputError(
            f"{source}: <{path}> is {text[:60]!r}. Write {len(default)} plain numbers."
        )
    return values[: len(default)]


def colour(parent: Element, path: str, default: float, source: str) -> Floats:
    """RGB from 0 to 1. Like Gazebo Classic, take a level above 1 to be out of 255."""
    levels = numbers(parent, path, (default,) * 3, source)
    return np.where(levels > 1, levels / 255, levels).clip(0, 1)


def pose_text(pose: Floats) -> str:
    """For a `<pose rotation_format="quat_xyzw">`."""
    return " ".join(
        map(
            str,
            [*pose[:3, 3], *scipy.spatial.transform.Rotation.from_matrix(pose[:3, :3]).as_quat()],
        )
    )


def _collect(
    bundle: Bundle, found: Description, parent: Element, frame: Floats, key: str, depth: int
) -> None:
    found.parts += 1 + sum(child.tag in ("visual", "light") for child in parent)
    source = bundle.location(key)
    if depth > _DEEPEST_INCLUDE:
        raise InputError(f"{source} nests too many models. Does one include itself?")
    if found.parts > MOST_PARTS:
        raise InputError(
            f"{found.location} is past the limit of {MOST_PARTS:,} models, links, visuals and "
            "lights, with its includes expanded. Use fewer."
        )
    for child in parent:
        if child.tag in ("visual", "light"):
            placed = Placed(child, frame @ _pose(child, source), key, source)
            (found.visuals if child.tag == "visual" else found.lights).append(placed)
        elif child.tag in ("model", "link"):
            _collect(bundle, found, child, frame @ _pose(child, source), key, depth + 1)
        elif child.tag == "include":
            _include(bundle, found, child, frame, key, depth + 1)


def _include(
    bundle: Bundle, found: Description, include: Element, frame: Floats, key: str, depth: int
) -> None:
    uri = (include.findtext("uri") or "").strip()
    model_key = _model_file(bundle, uri, key)
    root = ElementTree.fromstring(_STOCK[uri]) if model_key is None else bundle.xml(model_key)
    if (pose := include.find("pose")) is not None:  # It replaces the model's own.
        for model in root:
            model[:] = [pose, *(part for part in model if part.tag != "pose")]
    _collect(bundle, found, root, frame, model_key or key, depth)


def _model_file(bundle: Bundle, uri: str, key: str) -> str | None:
    """The key of an included model's SDF file, or None for a stock model of Gazebo Classic."""
    if uri.endswith(".sdf"):
        return bundle.resolve(uri, key)
    if uri in _STOCK and bundle.find(f"{uri}/model.config", key) is None:
        return None
    config = bundle.resolve(f"{uri.rstrip('/')}/model.config", key)
    names = [(entry.text or "").strip() for entry in bundle.xml(config).findall("sdf")]
    return bundle.resolve(posixpath.normpath(names[-1] if names else "model.sdf"), config)


def _pose(element: Element, source: str) -> Floats:
    given, pose = element.find("pose"), np.eye(4)
    if given is None:
        return pose
    if given.get("relative_to") or given.get("frame"):
        raise InputError(
            f"{source}: a <pose> names a frame. Give it relative to its parent instead."
        )
    if given.get("rotation_format") == "quat_xyzw":
        values = numbers(element, "pose", (0, 0, 0, 0, 0, 0, 1), source)
        rotation = scipy.spatial.transform.Rotation.from_quat(
            values[3:] if values[3:].any() else (0, 0, 0, 1)
        )
    else:
        values = numbers(element, "pose", (0,) * 6, source)
        rotation = scipy.spatial.transform.Rotation.from_euler(
            "xyz", values[3:], given.get("degrees") in ("true", "1")
        )
    pose[:3, :3], pose[:3, 3] = rotation.as_matrix(), values[:3]
    return pose


_STOCK = {
    "model://sun": """<sdf><light type="directional" name="sun"><diffuse>0.8 0.8 0.8 1</diffuse>
        <specular>0.2 0.2 0.2 1</specular><direction>-0.5 0.1 -0.9</direction>
        <cast_shadows>false</cast_shadows></light></sdf>""",
    "model://ground_plane": """<sdf><model><link><visual><pose>0 0 -0.002 0 0 0</pose>
        <geometry><plane><size>100 100</size></plane></geometry>
        <material><diffuse>0.7 0.7 0.7 1</diffuse></material></visual></link></model></sdf>""",
}
