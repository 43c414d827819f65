"""Whether `check` was given a tournament or a model. As for `run`, the content decides."""

import contextlib
import os
from pathlib import PurePosixPath

import webencodings

from tournament_worker.base.errors import InputError
from tournament_worker.policies.kinds import KINDS
from tournament_worker.spec.reader import MAX_FILE_BYTES, is_settings, read_tournament
from tournament_worker.storage.locations import find_file

_TOURNAMENT_ENDINGS = (".yaml", ".yml", ".env", ".json")
_OF_A_MODEL = ("model_metadata.json", "deepracer_checkpoints.json")


def is_tournament(location: str) -> bool:
    name = PurePosixPath(location).name.lower()
    prefixes = tuple(kind.prefix for kind in KINDS if kind.prefix)
    if location.lower().startswith(prefixes) or os.path.isdir(location):  # noqa: PTH112
        return False
    if name.endswith(_TOURNAMENT_ENDINGS) and name not in _OF_A_MODEL:
        return True
    with contextlib.suppress(InputError):  # Whoever then reads it will say why.
        content = find_file(location, MAX_FILE_BYTES) or b""
        text = webencodings.decode(content, "utf-8", "replace")[0]
        if "\0" in text or not is_settings(text.replace("\r", "\n")):
            return False
        if any(name.endswith(kind.suffixes) for kind in KINDS):
            read_tournament(location)  # Python has lines like a run.env's.
        return True
    return False
