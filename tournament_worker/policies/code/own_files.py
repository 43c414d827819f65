"""Which files are a piece of code's own: all that it can read, and all that its hash covers.

They are the files of its folder, less whatever is somebody else's. What the code says of files
adds none, or naming a rival would be enough to get its weights.
"""

import io
import itertools
import os
import posixpath
import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from tournament_worker.base.cache import cache_folder
from tournament_worker.base.errors import InputError
from tournament_worker.policies.code.factories import outline, with_factories
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.sources.archives import MEMBER_LIMIT
from tournament_worker.policies.sources.files import (
    DATA_SUFFIXES,
    MODEL_LIMIT_BYTES,
    TEXT_LIMIT_BYTES,
    WEIGHT_SUFFIXES,
    ModelFiles,
    without_litter,
)
from tournament_worker.policies.sources.league import (
    OUTPUT_NAMES,
    League,
    below,
    canonical,
    is_output,
    is_tournament_file,
)
from tournament_worker.policies.sources.names import first_word, namesake
from tournament_worker.storage.locations import find_sizes, is_s3

_SECRET = re.compile(r"credential|secret|password|access_?key", re.IGNORECASE)
_LONGEST_NAME_BYTES = 255
_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}


class OwnFiles:
    """Of a folder or an archive, or of a lone file among its neighbours."""

    def __init__(self, files: ModelFiles, league: League) -> None:
        self._files, self._lone = files, files.named
        self._folder = folder = canonical(files.folder) if files.folder else "\0"
        inside = {below(place, folder): name for place, name in league.hand_ins.items()}
        rivals = {path: name for path, name in inside.items() if path and path != self._lone}
        stem = PurePosixPath(self._lone or "").stem
        self._own_names = {stem.casefold(), first_word(stem)}
        self._others_names: set[str] = set()
        self._note_rivals(rivals.values())
        homes = {posixpath.dirname(path) for path in rivals if path.lower().endswith(".py")}
        homes -= {str(above) for above in PurePosixPath(self._lone or "").parents}
        organisers = (league.out, league.roster, canonical(str(cache_folder())))
        self._taken = {*rivals, *homes, *(below(place, folder) for place in organisers)} - {""}
        anybodys = (league.folder, canonical(str(Path.home())), canonical(tempfile.gettempdir()))
        self._is_shared = bool(self._lone and rivals) or any(
            below(place, folder) is not None for place in anybodys
        )
        self._is_the_leagues = league.folder == folder
        self.left_out: dict[str, str] = {}
        """Why, by path."""

    def names(self) -> list[str]:
        listed = self._neighbours() if self._lone else self._files.names
        names = [name for name in _without_foreign_folders(listed) if self.admits(name)]
        if self._lone:
            self._taken |= self._other_hand_ins(self._lone, names)
            names = [self._lone, *(n for n in names if n != self._lone and self.admits(n))]
        return names

    def read(self, names: Iterable[str]) -> dict[str, bytes]:
        contents, total_bytes = {}, 0
        for name in names:
            content = self._files.read(name)
            if self._is_shared and name != self._lone and _is_somebody_elses(name, content):
                self.left_out[name] = "it is a tournament file or another hand-in"
                continue
            if self._is_shared and not content and not name.endswith(".py"):
                continue  # Such as the log of this very run.
            contents[name], total_bytes = content, total_bytes + len(content)
            if total_bytes > MODEL_LIMIT_BYTES or len(contents) > MEMBER_LIMIT:
                raise InputError(
                    f"{self._files.model} is past the limit of {MEMBER_LIMIT} files and "
                    f"{MODEL_LIMIT_BYTES // 2**30} GiB for code. Keep only what it needs to race."
                )
        return contents

    def empty_folders(self, names: Iterable[str]) -> list[str]:
        """Those that hold none of `names`, and that the code may expect to write in."""
        found = list(self._files.subfolders)
        if self._files.folder and not (self._is_shared or is_s3(self._folder)):
            for folder, inner, files in itertools.islice(os.walk(self._folder), MEMBER_LIMIT):
                inner[:] = [] if _is_foreign({*inner, *files}) else without_litter(inner)
                found += [below(folder, self._folder) or ""] * (not without_litter(files + inner))
        filled = {str(folder) for name in names for folder in PurePosixPath(name).parents}
        holding = {name.rpartition("/")[0] for name in (*self._files.names, *found)}
        return [f for f in sorted({*found} - filled - holding - {""}) if not self._objection(f)]

    def admits(self, name: str) -> bool:
        real = name
        if self._files.folder and not is_s3(self._folder) and name != self._lone:
            real = below(os.path.realpath(Path(self._folder, name)), self._folder) or ""
        why = "it is a link that leads out of the folder"
        if real and not (why := self._objection(name) or self._objection(real)):
            return True
        self.left_out[name] = why
        return False

    def _objection(self, name: str) -> str:
        path = PurePosixPath(name)
        if name == self._lone:
            return ""
        if max(len(os.fsencode(part)) for part in path.parts) > _LONGEST_NAME_BYTES:
            return "its name is too long for Linux"
        if not self._taken.isdisjoint(map(str, (path, *path.parents))):
            return "it is another hand-in's, the roster, the output or the cache"
        if self._lone and any(part.startswith(".") for part in path.parts):
            return "it is hidden"
        if not self._is_shared:
            return ""
        owners = {self._owner(part) for part in path.parts} - {None}
        if owners - self._own_names:
            return "it bears another hand-in's name"
        if _SECRET.search(name) or not (owners or name.lower().endswith(DATA_SUFFIXES)):
            return "from a shared folder, only code and data are taken"
        return ""

    def _note_rivals(self, names: Iterable[str]) -> None:
        for name in map(str.casefold, names):
            self._others_names |= {name, first_word(name)} - {""}
            if name != max(self._own_names, key=len):  # `li_data` is not `li_wei`'s if `li` races.
                self._own_names.discard(name)

    def _owner(self, part: str) -> str | None:
        found = (namesake(part, names) for names in (self._own_names, self._others_names))
        return max(filter(None, found), key=len, default=None)

    def _other_hand_ins(self, lone: str, names: list[str]) -> set[str]:
        """The neighbours that could race by themselves, though they are not entered this time."""
        imports = outline(self._files.read(lone, TEXT_LIMIT_BYTES)).imports
        found = with_factories(self._files, (name for name in names if name != lone))
        tops = {name.split("/")[0] for name, one in found.items() if one.defined}
        others = {top for top in tops if top.removesuffix(".py") not in imports}
        self._note_rivals(top.removesuffix(".py") for top in others)
        if self._others_names:  # Among many hand-ins, a model is one too.
            signs = (METADATA_FILE, *(() if self._is_the_leagues else WEIGHT_SUFFIXES))
            models = {name.split("/")[0] for name in names if name.lower().endswith(signs)}
            others |= {top for top in models if self._owner(top) not in self._own_names}
        self._is_shared |= bool(others)
        return others

    def _neighbours(self) -> Iterable[str]:
        """If they are past the limits, only those right beside it; failing that, only the code."""
        sizes = (find_sizes(self._folder) or {}) if is_s3(self._folder) else dict(self._walk())
        is_cut_short = len(sizes) > MEMBER_LIMIT and not is_s3(self._folder)
        names = [n for n in _without_foreign_folders(without_litter(sizes)) if self.admits(n)]
        beside = [name for name in names if "/" not in name]
        for choice in (names, beside)[is_cut_short:]:
            if len(choice) <= MEMBER_LIMIT and sum(sizes[n] for n in choice) <= MODEL_LIMIT_BYTES:
                break
        else:
            choice = [name for name in beside if name.endswith(".py")]
        self.left_out |= dict.fromkeys({*names} - {*choice}, "the folder is past the limits")
        return choice

    def _walk(self) -> Iterator[tuple[str, int]]:
        """It gives up soon after the limit, since a lone file may lie at the top of anything."""
        count = 0
        for folder, inner, files in os.walk(self._folder):
            prefix = f"{below(folder, self._folder)}/".lstrip("/")
            entries = {*inner, *files}
            if prefix and _is_foreign(entries):
                inner.clear()
                continue
            inner[:] = [n for n in sorted(inner) if n[0] != "." and prefix + n not in self._taken]
            if is_output(entries):
                inner[:] = [name for name in inner if name not in OUTPUT_NAMES]
            for path in (Path(folder, name) for name in files):
                if path.is_file() and os.access(path, os.R_OK):
                    count += 1
                    yield prefix + path.name, path.stat().st_size
            if count > MEMBER_LIMIT:
                return


def _without_foreign_folders(names: Iterable[str]) -> list[str]:
    """Drop outputs and Python environments. At the top, an output may lie among other files."""
    entries = defaultdict(set)
    paths = [PurePosixPath(name) for name in names]
    for path in paths:
        for inner in (path, *path.parents[:-1]):
            entries[inner.parent].add(inner.name)
    top = PurePosixPath()
    foreign = {folder for folder in entries if folder != top and _is_foreign(entries[folder])}
    if is_output(entries[top]):
        foreign.update(map(PurePosixPath, OUTPUT_NAMES))
    return [str(path) for path in paths if foreign.isdisjoint((path, *path.parents))]


def _is_foreign(entries: set[str]) -> bool:
    return is_output(entries) or not entries.isdisjoint(_OF_AN_ENVIRONMENT)


def _is_somebody_elses(name: str, content: bytes) -> bool:
    """A zip may also be weights, as Stable-Baselines3 saves them."""
    if name.lower().endswith(".zip"):
        try:
            members = map(posixpath.basename, zipfile.ZipFile(io.BytesIO(content)).namelist())
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            return True
        return any(member.endswith(".py") or member == METADATA_FILE for member in members)
    return is_tournament_file(name, content)
