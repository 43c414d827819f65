"""The folder that holds DeepRacer's `worlds/`, `models/`, `meshes/` and `routes/`."""

import posixpath
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.stand_ins import refuse_stand_in
from tournament_worker.storage.locations import find_file, join, read_file

MAX_FILE_BYTES = 256 * 2**20


class Bundle:
    """Reads files by key. A key is a path from the bundle's root, and never leads outside it."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.files: dict[str, bytes] = {}
        """Every file that has been read."""

    def location(self, key: str) -> str:
        return join(self.root, f"./{key}")

    def read(self, key: str) -> bytes:
        if key not in self.files:
            self.files[key] = read_file(self.location(key), MAX_FILE_BYTES)
        refuse_stand_in(self.files[key], self.location(key))  # `find` keeps files never used.
        return self.files[key]

    def xml(self, key: str) -> Element:
        try:
            return ElementTree.fromstring(self.read(key).lstrip())
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"{self.location(key)} is not valid XML: {error}.") from error

    def find(self, uri: str, source: str) -> str | None:
        """The key of the file that `uri` refers to in the file `source`, if there is one."""
        for key in self._candidates(uri, source):
            content = self.files.get(key) or find_file(self.location(key), MAX_FILE_BYTES)
            if content is not None:
                self.files[key] = content
                return key
        return None

    def find_texture(self, name: str, mesh: str) -> str | None:
        """Like Gazebo, look beside the mesh and among the model's materials too."""
        base = posixpath.basename(name.replace("\\", "/"))
        places = (name, base, f"../materials/textures/{base}")
        return next((key for place in places if (key := self.find(place, mesh))), None)

    def resolve(self, uri: str, source: str) -> str:
        key = self.find(uri, source)
        if key is None:
            raise InputError(
                f"{self.location(source)} names {uri}, which is not in {self.root}. Keep the world "
                "in its bundle's worlds folder, with models, meshes and routes beside that."
            )
        return key

    def _candidates(self, uri: str, source: str) -> list[str]:
        scheme, _, path = uri.strip().replace("\\", "/").rpartition("://")
        if scheme not in ("", "model", "file") or path.startswith("/"):
            return []
        folders = ["", "models"] if scheme == "model" else [posixpath.dirname(source), ""]
        keys = [
            posixpath.normpath(posixpath.join(folder, spelling))
            for folder in folders
            for spelling in dict.fromkeys((path, unquote(path)))
        ]
        return [key for key in keys if key.split("/")[0] not in ("", ".", "..")]
