"""The per-user cache: compiled code, and models and tracks under the hash of their content.

Heat orders name their models and tracks by hash alone, and every process on a machine finds them
here. Nothing in the cache is precious, and nothing is used unchecked: what is damaged counts as
absent, and is made again.
"""

import contextlib
import fcntl
import functools
import hashlib
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from platformdirs import user_cache_path

from tournament_worker.base.disk import sync
from tournament_worker.base.errors import DamagedCacheError, TournamentError

_LOST = (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError)
_SUM_BYTES = 32
_SMALL_BYTES = 2**17
"""Hashing so little costs no more than looking up whether somebody else has."""
_TRUST_S = 3600
"""Every write shows in a file's times. A failing disk does not, so hashes are taken anew."""
_SETTLED_NS = 50_000_000
"""File times advance in ticks, so a file that was just written may change and keep its time."""


class _File(NamedTuple):
    name: str
    is_plain: bool
    size: int
    inode: int
    changed_ns: int


def cache_folder(*parts: str) -> Path:
    """A folder under `$TOURNAMENT_CACHE`, by default `~/.cache/tournament_worker`."""
    root = _root()
    folder = root.joinpath(*parts)
    try:
        _make_folder(folder, root)
    except OSError as error:
        raise TournamentError(
            f"cannot create the cache {folder}: {error.strerror}. "
            "Set TOURNAMENT_CACHE to a folder you can write to."
        ) from error
    return folder


def keep(path: Path, content: bytes) -> None:
    """Write a file for `kept`. If that fails, the content is only made once more."""
    with contextlib.suppress(OSError):
        _replace(path, _sum(path, content) + content)


def kept(path: Path) -> bytes | None:
    """What `keep` was given, unless that is absent or damaged."""
    try:
        stored = path.read_bytes() if path.is_file() else b""
    except OSError:
        return None
    content = stored[_SUM_BYTES:]
    return content if stored[:_SUM_BYTES] == _sum(path, content) else None


def asset_hash(files: Mapping[str, bytes]) -> str:
    return _hash_of({name: hashlib.sha256(content).hexdigest() for name, content in files.items()})


def put_asset(files: Mapping[str, bytes]) -> str:
    """Keep a set of files, or mend their copy, and return the hash that they are found by."""
    sha256 = asset_hash(files)
    if has_asset(sha256):
        return sha256
    target = cache_folder("assets") / sha256
    if not target.is_dir():
        _create(target, files)
    else:
        with _one_at_a_time(target):
            _mend(target, files)
    return sha256


def remembered(memo: Path, make: Callable[[], tuple[str, Mapping[str, bytes]]]) -> tuple[str, str]:
    """Return the note and the asset that `memo` names. If either is lost, `make` them first."""
    note, _, asset = (kept(memo) or b"").decode().partition(" ")
    if not (asset and has_asset(asset)):
        note, files = make()
        keep(memo, f"{note} {(asset := put_asset(files))}".encode())
    return note, asset


def has_asset(sha256: str) -> bool:
    """Whether it is there, and whole."""
    return _is_whole(sha256, _listing(_place(sha256)))


@contextlib.contextmanager
def opened_asset(sha256: str) -> Iterator[Path]:
    """Its folder. If that changes meanwhile, `DamagedCacheError` replaces the block's outcome."""
    folder, before = _place(sha256), _whole_listing(sha256)
    try:
        yield folder
    except Exception:
        if _listing(folder) == before:
            raise
    else:
        if _listing(folder) == before:
            return
    raise _damaged(sha256)


def asset_folder(sha256: str) -> Path:
    """It is whole now. To be sure of what is then read from it, use `opened_asset`."""
    _whole_listing(sha256)
    return _place(sha256)


def asset_names(sha256: str) -> set[str]:
    return {file.name for file in _whole_listing(sha256)}


@functools.cache
def asset_bytes(sha256: str) -> int:
    return sum(file.size for file in _whole_listing(sha256))


def asset_file(sha256: str, name: str) -> bytes:
    with opened_asset(sha256) as folder:
        return (folder / name).read_bytes()


def read_asset(sha256: str) -> dict[str, bytes]:
    """The files that `put_asset` was given."""
    with opened_asset(sha256) as folder:
        return {file.name: (folder / file.name).read_bytes() for file in _listing(folder)}


def _root() -> Path:
    named = os.environ.get("TOURNAMENT_CACHE")
    return Path(named or user_cache_path("tournament_worker")).absolute()


def _place(sha256: str) -> Path:
    return _root().joinpath("assets", sha256)


def _damaged(sha256: str) -> DamagedCacheError:
    return DamagedCacheError(
        f"{_place(sha256)}, in the cache, was damaged or deleted while in use. "
        "Run the same command again, which rebuilds it."
    )


def _listing(folder: Path | str, prefix: str = "") -> list[_File]:
    """All below a folder, in order. An empty folder is listed as a file that is not plain."""
    files: list[_File] = []
    with contextlib.suppress(*_LOST), os.scandir(folder) as entries:
        for entry in entries:
            try:
                name, found = prefix + entry.name, entry.stat(follow_symlinks=False)
            except FileNotFoundError:  # A repair is removing strays, and more may follow.
                continue
            inner = _listing(entry.path, f"{name}/") if entry.is_dir(follow_symlinks=False) else []
            facts = S_ISREG(found.st_mode), found.st_size, found.st_ino, found.st_ctime_ns
            files += inner or [_File(name, *facts)]
    return sorted(files)


def _whole_listing(sha256: str) -> list[_File]:
    if not _is_whole(sha256, files := _listing(_place(sha256))):
        raise _damaged(sha256)
    return files


def _is_whole(sha256: str, files: list[_File]) -> bool:
    """One process hashes a large asset. The others see from its note that nothing has changed."""
    if not all(file.is_plain for file in files):
        return False
    if sum(file.size for file in files) <= _SMALL_BYTES:
        return _has_its_hash(sha256, files)
    note, state = _root() / "checked" / sha256, ascii((time.time() // _TRUST_S, files)).encode()
    if kept(note) == state:
        return True
    is_settled = time.time_ns() - max(file.changed_ns for file in files) > _SETTLED_NS
    if not _has_its_hash(sha256, files):
        return False
    if is_settled:
        keep(note, state)
    return True


def _has_its_hash(sha256: str, files: list[_File]) -> bool:
    folder, hashes = _place(sha256), {}
    try:
        for file in files:
            with (folder / file.name).open("rb") as stream:
                hashes[file.name] = hashlib.file_digest(stream, "sha256").hexdigest()
    except _LOST:
        return False
    return _hash_of(hashes) == sha256 and folder.is_dir()


def _hash_of(hashes: Mapping[str, str]) -> str:
    listing = "".join(f"{hashes[name]} {name}\n" for name in sorted(hashes))
    return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()


def _sum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(os.fsencode(path.name) + content).digest()


def _create(target: Path, files: Mapping[str, bytes]) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        (new := Path(scratch, target.name)).mkdir()
        for name, content in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
            sync(new / name)
        _remove_file(target)
        try:
            new.rename(target)
        except OSError:
            if not target.is_dir():  # Otherwise another process has stored the same files.
                raise


@contextlib.contextmanager
def _one_at_a_time(folder: Path) -> Iterator[None]:
    """A second repair would be as right as the first, but look like damage to a reader."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # Some network file systems lock no folders.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _mend(folder: Path, files: Mapping[str, bytes]) -> None:
    """File by file, so that the folder and its sound files stay for whoever is reading them."""
    for name, content in files.items():
        path = folder / name
        is_plain = path.is_file() and not path.is_symlink() and os.access(path, os.R_OK)
        if not (is_plain and path.read_bytes() == content):
            _replace(path, content)
    for stray in {file.name for file in _listing(folder)} - files.keys():
        _remove_file(folder / stray)
        for part in (Path(stray), *Path(stray).parents[:-1]):
            with contextlib.suppress(OSError):  # Only empty folders go.
                (folder / part).rmdir()


def _replace(path: Path, content: bytes) -> None:
    _make_folder(path.parent, _root())
    # Inside an asset, the unfinished file would be a stray to everybody else.
    assets = _root() / "assets"
    scratch = (assets if assets in path.parents else path.parent) / f".{uuid.uuid4().hex}"
    try:
        scratch.write_bytes(content)
        shutil.rmtree(path, ignore_errors=True)  # It removes nothing but a folder.
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _make_folder(folder: Path, root: Path) -> None:
    """Below `root`, a file that is in the way goes."""
    if not folder.is_dir():
        if root in folder.parents:
            _make_folder(folder.parent, root)
            if not folder.is_dir():
                _remove_file(folder)
        folder.mkdir(parents=True, exist_ok=True)


def _remove_file(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError, IsADirectoryError):
        path.unlink()
