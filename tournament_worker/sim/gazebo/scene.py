"""The scene's description: the scenery, every body's shell, and every car's sensors."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from tournament_worker.base.arrays import Floats, Table
from tournament_worker.base.cache import asset_folder, opened_asset, put_asset
from tournament_worker.base.errors import InputError
from tournament_worker.sim.gazebo.classic_world import classic_elements
from tournament_worker.sim.gazebo.gui import gui_layout
from tournament_worker.sim.gazebo.meshes import painted
from tournament_worker.sim.gazebo.modern_world import modern_elements
from tournament_worker.sim.gazebo.rigs import FRAME_S, OUTLINE_SHIFT, body_bit, rig
from tournament_worker.sim.gazebo.sdf import system, tag, world
from tournament_worker.sim.gazebo.server import Server
from tournament_worker.sim.gazebo.track_model import track_elements
from tournament_worker.sim.protocol import Kind, WorldSpec
from tournament_worker.sim.shapes import sizes_m, surfaces_of
from tournament_worker.track.geometry import Track
from tournament_worker.track.world.asset import WorldTrack
from tournament_worker.track.world.bundle import Bundle

_NO_EDITING_AIDS = {"scene": {"grid": False, "origin_visual": False}, "light": {"visualize": False}}
_HIDDEN_Z_M = -1000.0
"""Beyond every sensor's range."""


def model_names(world_spec: WorldSpec) -> list[str]:
    """What the scene can move: each body, then each car's sensors."""
    names = {Kind.CAR: "racecar", Kind.BOX: "box", Kind.BOT: "bot"}
    bodies = [f"{names[kind]}_{body}" for body, kind in enumerate(world_spec.kinds)]
    return bodies + [f"rig_{slot}" for slot in range(world_spec.cars)]


def model_poses(bodies: Table) -> Floats:
    """The x, y, z and yaw of each body's model."""
    heights = np.where(bodies["shown"], 0.0, _HIDDEN_Z_M)
    return np.column_stack([bodies["x"], bodies["y"], heights, bodies["yaw"]])


def write_scene(world_spec: WorldSpec, sensors: frozenset[str], gui: bool) -> Path:
    files: dict[str, bytes] = {}
    parts = scenery(world_spec, files)
    parts += [_shell(world_spec, body, files) for body in range(len(world_spec.kinds))]
    parts += [rig(world_spec, slot, sensors) for slot in range(world_spec.cars)]
    window = [system("scene-broadcaster"), gui_layout(world_spec.track.bounds)] if gui else []
    return store_scene(parts, files, window)


def scenery(world_spec: WorldSpec, files: dict[str, bytes], room_m: float = 0.0) -> list[Element]:
    """What never moves. `room_m` moves the walls round a painted track outwards."""
    if isinstance(world_spec.track, WorldTrack):
        parts = _own_scenery(world_spec.track, files)
    else:
        parts = track_elements(world_spec.track, world_spec.palette, files, room_m)
    for part in parts:
        part.extend(tag(part.tag, **_NO_EDITING_AIDS.get(part.tag, {})))
    return parts


def store_scene(
    parts: Sequence[Element], files: dict[str, bytes], window: Sequence[Element] = ()
) -> Path:
    """Put the world file, its meshes and its textures in the cache, and return the first."""
    # Nothing here collides or falls. The physics system is what carries out a change of pose.
    systems = system("physics"), system("sensors", render_engine="ogre2")
    description = world("race", FRAME_S, *parts, *systems, *window)
    return asset_folder(put_asset(files | {"scene.sdf": description})) / "scene.sdf"


def open_scene(
    server: Server, track: Track, path: Path, models: Sequence[str], topics: Sequence[str]
) -> None:
    with opened_asset(path.parent.name):
        is_loaded = server.load("open_scene", str(path), models, topics)
    if not is_loaded:
        raise InputError(
            f"Gazebo rejects the world {track.name}: "
            f"{server.first_error().rstrip('.')}. Correct it, or use simulator: builtin."
        )


def _own_scenery(track: WorldTrack, files: dict[str, bytes]) -> list[Element]:
    with opened_asset(track.asset):
        world = track.describe(bundle := Bundle(str(track.folder)))
        if world.edition == "classic":
            return classic_elements(track.mesh, files)
        return modern_elements(bundle, world)


def _shell(world_spec: WorldSpec, body: int, files: dict[str, bytes]) -> Element:
    name, bit = model_names(world_spec)[body], body_bit(body if body < world_spec.cars else None)
    visuals = painted(world_spec.kinds[body].name.lower(), surfaces_of(world_spec, body), files)
    for visual in visuals:
        ElementTree.SubElement(visual, "visibility_flags").text = str(bit)
    # Lidars see the body's whole rectangle, where the shell at their height is only a roof.
    length_m, width_m, _ = sizes_m(world_spec)[body]
    heights_m = [lidar.up_m for lidar in world_spec.vehicle.lidars.values() if lidar] or [0.0]
    low_m, high_m = min(heights_m), max(heights_m)
    outline = tag(
        "visual",
        tag("geometry", tag("box", size=(length_m, width_m, high_m - low_m + 0.04))),
        name="outline",
        transparency=1,  # To Gazebo's window, which knows no masks.
        pose=(0, 0, (low_m + high_m) / 2, 0, 0, 0),
        visibility_flags=bit << OUTLINE_SHIFT,
    )
    return tag("model", tag("link", *visuals, outline, name="shell"), name=name, static=True)
