"""The files that make up a world, which are all that an asset and an output need to hold."""

from pathlib import PurePosixPath

from tournament_worker.base.errors import InputError
from tournament_worker.storage.locations import parent
from tournament_worker.track.world.bundle import Bundle
from tournament_worker.track.world.description import ALBEDO_MAP, read_description


def open_world(location: str) -> tuple[Bundle, str]:
    """The bundle of `BUNDLE/worlds/NAME.world`, and the world's key in it."""
    folder = parent(location)
    return Bundle(parent(folder)), f"{PurePosixPath(folder).name}/{PurePosixPath(location).name}"


def gather(bundle: Bundle, key: str) -> str:
    """Read all that a world names into `bundle.files`. Returns the key of its waypoints."""
    world, route = read_description(bundle, key), f"routes/{PurePosixPath(key).stem}.npy"
    if bundle.find(f"model://{route}", key) is None:
        raise InputError(
            f"{world.location} has no waypoints. Put them in {bundle.location(route)}."
        )
    meshes = set()
    for visual in world.visuals:
        if (texture := visual.element.findtext(ALBEDO_MAP)) is not None:
            bundle.resolve(texture, visual.source)
        if (uri := visual.element.findtext("geometry/mesh/uri")) is not None:
            meshes.add(bundle.resolve(uri, visual.source))
    for mesh in sorted(meshes):
        if not mesh.lower().endswith(".dae"):
            location = bundle.location(mesh)
            raise InputError(f"{location}: only COLLADA meshes are read. Export it as .dae.")
        for image in bundle.xml(mesh).iterfind(".//{*}image/{*}init_from"):
            bundle.find_texture(image.text or "", mesh)  # A mesh may list one that it never uses.
    return route
