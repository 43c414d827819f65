"""The per-user cache: compiled code, and models and tracks under the hash of their content.

Heat orders name their models and tracks by hash alone, and every process on a machine finds them
here. Nothing in the cache is precious: it can be deleted whenever no tournament is running.
"""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from platformdirs import user_cache_path

from tournament_worker.base.disk import sync
from tournament_worker.base.errors import TournamentError


def cache_folder(*parts: str) -> Path:
    """A folder under `$TOURNAMENT_CACHE`, by default `~/.cache/tournament_worker`."""
    default = user_cache_path("tournament_worker")
    folder = Path(os.environ.get("TOURNAMENT_CACHE") or default).absolute().joinpath(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TournamentError(
            f"cannot create the cache {folder}: {error.strerror}. "
            "Set TOURNAMENT_CACHE to a folder you can write to."
        ) from error
    return folder


def asset_hash(files: Mapping[str, bytes]) -> str:
    listing = "".join(
        f"{hashlib.sha256(files[name]).hexdigest()} {name}\n" for name in sorted(files)
    )
    return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()


def put_asset(files: Mapping[str, bytes]) -> str:
    """Keep a set of files, and return the hash that `asset_folder` finds them by."""
    sha256 = asset_hash(files)
    target = cache_folder("assets") / sha256
    if target.is_dir():
        return sha256
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        for name, content in files.items():
            path = Path(scratch, sha256, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            sync(path)  # After a power cut, an empty file would pass for its hash.
        try:
            Path(scratch, sha256).rename(target)
        except OSError:
            if not target.is_dir():  # Otherwise another process has stored the same files.
                raise
    return sha256


def remembered(memo: Path, make: Callable[[], tuple[str, Mapping[str, bytes]]]) -> tuple[str, str]:
    """Return the note and the asset that `memo` names. If there is none, `make` them first."""
    note, _, asset = (memo.read_text() if memo.is_file() else "").partition(" ")
    if len(asset) != 64 or not has_asset(asset):  # A crash may have cut the memo short.
        note, files = make()
        memo.write_text(f"{note} {(asset := put_asset(files))}")
    return note, asset


def has_asset(sha256: str) -> bool:
    return (cache_folder("assets") / sha256).is_dir()


def asset_folder(sha256: str) -> Path:
    if not has_asset(sha256):
        raise TournamentError(
            f"{sha256} is missing from {cache_folder('assets')}. Run the command again."
        )
    return cache_folder("assets") / sha256


def asset_names(sha256: str) -> set[str]:
    folder = asset_folder(sha256)
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@functools.cache
def asset_bytes(sha256: str) -> int:
    return sum((asset_folder(sha256) / name).stat().st_size for name in asset_names(sha256))


def read_asset(sha256: str) -> dict[str, bytes]:
    """The files that `put_asset` was given."""
    folder = asset_folder(sha256)
    return {name: (folder / name).read_bytes() for name in asset_names(sha256)}
