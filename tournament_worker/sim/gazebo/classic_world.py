"""A Classic world in today's Gazebo, whose lights work differently.

The scenery is given the light that was baked for the built-in camera, and glows with it.
"""

import io
import math
from xml.etree.ElementTree import Element

import numpy as np

from tournament_worker.base.arrays import Floats, Table
from tournament_worker.sim.gazebo.meshes import BLACK, rgba
from tournament_worker.sim.gazebo.rigs import FOR_CAMERAS
from tournament_worker.sim.gazebo.sdf import tag
from tournament_worker.sim.gazebo.track_model import glowing_scene
from tournament_worker.track.world.faces import WHITE, Finish, Mesh, halved, side_lengths
from tournament_worker.track.world.lighting import linear
from tournament_worker.track.world.textures import picture_of

_STEP = 0.02
"""Faces whose light is this close share a material."""
_MOST_HALVINGS = 8
_BRIGHTER = 0.08
"""A material can only dim its texture. So there are brighter copies, in steps of this much."""


def classic_elements(mesh: Mesh, files: dict[str, bytes]) -> list[Element]:
    """The world's children. Their meshes and textures are added to `files`."""
    faces = _evenly_lit(mesh.faces)
    means = mesh.texels[mesh.textures["starts"][:, -1], None].view(np.uint8)[:, :3]
    gains = faces["gain"] + faces["base"] / means[faces["texture"]].clip(16)
    gains *= faces["shades"].mean(axis=1, keepdims=True)
    steps = np.where(faces["texture"] == WHITE, 1 / 255, _STEP)[:, None]
    looks = np.column_stack(
        [faces["texture"], faces["finish"] == Finish.SKY, np.rint(gains / steps) * steps]
    )
    kinds, kind_of = np.unique(looks, axis=0, return_inverse=True)
    visuals = []
    for index, (texture, is_sky, *gain) in enumerate(kinds.tolist()):
        name = f"scenery_{index}"
        files[f"{name}.obj"] = _obj(faces[kind_of == index])
        geometry = tag("geometry", tag("mesh", uri=f"{name}.obj"))
        material = _material(mesh, int(texture), np.array(gain).clip(0), files)
        unseen = {"visibility_flags": FOR_CAMERAS} if is_sky else {}
        visuals.append(tag("visual", geometry, material, name=name, cast_shadows=False, **unseen))
    return glowing_scene(visuals, np.zeros(3))


def _evenly_lit(faces: Table) -> Table:
    """Halve large faces until one brightness will do for each."""
    done = []
    for _ in range(_MOST_HALVINGS):
        large = (side_lengths(faces["corners"]) > 1).any(axis=1)
        split = large & (np.ptp(faces["shades"], axis=1) > 2 * _STEP)
        done.append(faces[~split])
        points = halved(np.dstack([faces[name][split] for name in ("corners", "uvs", "shades")]))
        faces = faces[split].repeat(2)
        faces["corners"], faces["uvs"] = points[..., :3], points[..., 3:5]
        faces["shades"] = points[..., 5]
    return np.concatenate([*done, faces])


def _material(mesh: Mesh, texture: int, gain: Floats, files: dict[str, bytes]) -> Element:
    if texture == WHITE:
        return tag("material", diffuse=BLACK, emissive=rgba(255 * gain.clip(0, 1)))
    steps = max(math.ceil((gain.max() - 1) / _BRIGHTER - 1e-6), 0)
    name, boost = f"texture_{texture}_{steps}.png", 1 + steps * _BRIGHTER
    if name not in files:
        content, picture = io.BytesIO(), picture_of(mesh.textures[texture], mesh.texels)
        picture.point(lambda level: round(level * boost)).save(content, "png", compress_level=0)
        files[name] = content.getvalue()
    grey = np.array(0.4)  # Dimming is exact for this level, and close for the others.
    glow = (linear(grey * gain / boost) / linear(grey)).clip(0, 1)
    metal = tag("metal", emissive_map=name, metalness=1, roughness=1)
    return tag("material", tag("pbr", metal), diffuse=BLACK, emissive=(*glow.tolist(), 1))


def _obj(faces: Table) -> bytes:
    corners = (
        faces["corners"] + 50 * (faces["lead"] - 1)[:, None, None] * faces["plane"][:, None, :3]
    )
    lines = ["o faces"]
    lines += [f"v {x:.5f} {y:.5f} {z:.5f}" for x, y, z in corners.reshape(-1, 3).tolist()]
    lines += [f"vt {u:.5f} {v:.5f}" for u, v in (faces["uvs"] - 1).reshape(-1, 2).tolist()]
    lines += [f"vn {x:.4f} {y:.4f} {z:.4f}" for x, y, z in faces["plane"][:, :3].tolist()]
    for face in range(len(faces)):
        lines.append(
            "f " + " ".join(f"{3 * face + i}/{3 * face + i}/{face + 1}" for i in (1, 2, 3))
        )
    return "\n".join([*lines, ""]).encode()
