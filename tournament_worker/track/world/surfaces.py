"""A world's visuals as triangles with a colour or a texture."""

import io
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import collada
import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError
from tournament_worker.track.world.bundle import Bundle
from tournament_worker.track.world.description import (
    ALBEDO_MAP,
    MOST_PARTS,
    Placed,
    colour,
    numbers,
)
from tournament_worker.track.world.faces import MOST_FACES

_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]], np.float64).reshape(2, 3, 2)


@dataclass(frozen=True)
class Material:
    diffuse: Floats
    ambient: Floats
    emissive: Floats
    specular: Floats
    shininess: float = 0.0
    texture: str | None = None
    """The texture file's key in the bundle."""
    cut_out: bool = False
    """Whether the texture's clear parts are holes."""


PLAIN = Material(np.ones(3), np.full(3, 0.4), np.zeros(3), np.zeros(3))


@dataclass(frozen=True)
class Surface:
    corners: Floats
    """(n, 3, 3): triangles, anticlockwise seen from the front."""
    normals: Floats
    """(n, 3, 3), as the mesh gives them. They decide the light, and need not be the true ones."""
    uvs: Floats
    """(n, 3, 2)."""
    material: Material


def surfaces_of(bundle: Bundle, visual: Placed) -> list[Surface]:
    """A visual's surfaces in the world's frame. Only meshes, boxes and planes have any."""
    element, source = visual.element, visual.location
    shape = np.eye(4)
    if (uri := element.findtext("geometry/mesh/uri")) is not None:
        shape[:3, :3] *= numbers(element, "geometry/mesh/scale", (1, 1, 1), source)
        surfaces = _mesh(bundle, bundle.resolve(uri, visual.source))
    elif element.find("geometry/box") is not None:
        shape[:3, :3] *= numbers(element, "geometry/box/size", (1, 1, 1), source)
        surfaces = [_square(axis, sign, 0.5) for axis, sign in itertools.product(range(3), (1, -1))]
    elif element.find("geometry/plane") is not None:
        shape[:2, :2] *= numbers(element, "geometry/plane/size", (1, 1), source)
        normal = numbers(element, "geometry/plane/normal", (0, 0, 1), source)
        surfaces = [_square(2, 1, 0.0)] if normal[2] > 0 and not normal[:2].any() else []
    else:
        surfaces = []
    return [_moved(_painted(bundle, visual, each), visual.pose @ shape) for each in surfaces]


def _square(axis: int, sign: int, offset: float) -> Surface:
    across = (_SQUARE - 0.5) * [sign, 1]
    corners = np.roll(np.dstack([np.full((2, 3), sign * offset), across]), axis, axis=2)
    return Surface(corners, np.tile(sign * np.eye(3)[axis], (2, 3, 1)), _SQUARE, PLAIN)


def _painted(bundle: Bundle, visual: Placed, surface: Surface) -> Surface:
    """A visual's own material replaces its mesh's."""
    element = visual.element
    texture = element.findtext(ALBEDO_MAP)
    if texture is None and element.find("material/diffuse") is None:
        return surface
    names = ("diffuse", "ambient", "emissive", "specular")
    diffuse, ambient, emissive, specular = (
        colour(element, f"material/{n}", 0, visual.location) for n in names
    )
    key = None if texture is None else bundle.resolve(texture, visual.source)
    return replace(surface, material=Material(diffuse, ambient, emissive, specular, 0.0, key))


def _moved(surface: Surface, matrix: Floats) -> Surface:
    turn = matrix[:3, :3]
    normals = surface.normals @ np.linalg.pinv(turn)
    normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-30)
    return replace(surface, corners=surface.corners @ turn.T + matrix[:3, 3], normals=normals)


def _mesh(bundle: Bundle, key: str) -> list[Surface]:
    content = bundle.read(key)
    try:
        document = collada.Collada(
            io.BytesIO(content),
            ignore=[collada.common.DaeUnsupportedError, collada.common.DaeBrokenRefError],
        )
        _refuse_huge(document, bundle.location(key))
        unit = np.diag([document.assetInfo.unitmeter or 1.0] * 3 + [1.0])
        surfaces = [_moved(surface, unit) for surface in _triangle_sets(document)]
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{bundle.location(key)} is not a COLLADA mesh: {error}.") from error
    for index, surface in enumerate(surfaces):
        if name := surface.material.texture:
            texture = bundle.find_texture(name, key) or bundle.resolve(name, key)
            surfaces[index] = replace(surface, material=replace(surface.material, texture=texture))
    return surfaces


def _refuse_huge(document: Any, source: str) -> None:
    """Count before building, since a small file can place its nodes any number of times."""
    waiting, nodes, faces = list(document.scene.nodes), 0, 0
    while waiting:
        node = waiting.pop()
        waiting += getattr(node, "children", ())
        nodes += 1
        if isinstance(node, collada.scene.GeometryNode):
            faces += sum(map(len, node.geometry.primitives))
        if nodes > MOST_PARTS or faces > MOST_FACES:
            raise InputError(
                f"{source} is past the limit of {MOST_FACES:,} triangles or {MOST_PARTS:,} nodes, "
                "with each instance counted. Use fewer."
            )


def _triangle_sets(document: Any) -> Iterator[Surface]:
    for geometry in document.scene.objects("geometry"):
        for primitive in geometry.primitives():
            faces = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
            if not isinstance(faces, collada.triangleset.BoundTriangleSet) or not len(faces):
                continue
            corners = faces.vertex[faces.vertex_index].astype(np.float64)
            if not np.isfinite(corners).all():
                raise ValueError("a vertex is not a finite number")
            if faces.normal is None:
                normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
                normals = normals[:, None].repeat(3, axis=1)
            else:
                normals = np.nan_to_num(faces.normal[faces.normal_index].astype(np.float64))
            uvs = np.zeros((len(corners), 3, 2))
            if faces.texcoordset:
                uvs[:] = np.nan_to_num(faces.texcoordset[0][faces.texcoord_indexset[0]][..., :2])
            material = _material(faces.material.effect) if faces.material else PLAIN
            yield Surface(corners, normals, uvs, material)


def _material(effect: Any) -> Material:
    def stated(value: object, default: Floats) -> Floats:
        return np.array(value[:3]).clip(0, 1) if isinstance(value, tuple) else default

    textured = isinstance(effect.diffuse, collada.material.Map)
    shines = effect.shadingtype in ("phong", "blinn")
    has_ambient = effect.xmlnode.find(".//{*}ambient") is not None
    return Material(
        stated(effect.diffuse, PLAIN.diffuse),
        stated(effect.ambient if has_ambient else None, PLAIN.ambient),
        stated(effect.emission, PLAIN.emissive),
        stated(effect.specular if shines else None, PLAIN.specular),
        max(effect.shininess, 0.0) if isinstance(effect.shininess, float) else 0.0,
        effect.diffuse.sampler.surface.image.path if textured else None,
        cut_out=isinstance(effect.transparent, collada.material.Map),
    )
