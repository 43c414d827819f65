"""A store in a local folder."""

import contextlib
import errno
import os
import secrets
import shutil
import stat
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path

from tournament_worker.base.disk import is_disk_full, sync, sync_disk
from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.storage.protocol import LOCK_KEY
from tournament_worker.storage.refusals import check_key, check_size

PARTIAL = ".tournament-partial"
"""Ends the name of a file that is still being written."""


class FolderStore:
    """A stored file survives a power cut: its bytes reach the disk before its name."""

    def __init__(self, location: str) -> None:
        self.location = location
        self.root = Path(location).absolute()

    def read(self, key: str, limit_bytes: int | None = None) -> bytes | None:
        check_key(key, self.location)
        path = os.path.join(self.root, key)  # noqa: PTH118 (pathlib takes longer than the disk)
        try:
            with open(path, "rb", opener=_without_waiting) as file:
                if limit_bytes is None:
                    return file.read()
                status = os.fstat(file.fileno())
                check_size(path, status.st_size, limit_bytes)
                content = file.read(limit_bytes + 1)  # A pipe or a device states no size.
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}.") from error
        if not content and stat.S_ISFIFO(status.st_mode):
            raise InputError(f"{path} is a pipe that nothing writes to. Name a file.")
        check_size(path, len(content), limit_bytes)
        return content

    def write(self, key: str, content: bytes) -> None:
        path = self._path(key)
        with explained(path), _replacing(path) as partial:
            partial.write_bytes(content)

    def take(self, key: str, source: Path) -> None:
        path = self._path(key)
        with explained(path):
            _make_folder(path.parent)
            try:
                _move(source, path)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                with _replacing(path) as partial:
                    shutil.copyfile(source, partial)
                source.unlink()

    def take_together(self, sources: Mapping[str, Path]) -> None:
        """Like `take` for each, by key, but it waits for the disk only twice."""
        with explained(self.root):
            sync_disk(self.root)
            for key, source in sources.items():
                path = self._path(key)
                try:
                    if not path.parent.is_dir():
                        path.parent.mkdir(parents=True)
                    source.replace(path)
                except OSError:  # It lies on another disk, or `take` will say what is wrong.
                    self.take(key, source)
            sync_disk(self.root)

    def delete(self, key: str) -> None:
        path = self._path(key)
        with explained(path):
            path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # Folders go too, up to the first that is not empty.
            for folder in Path(key).parents[:-1]:
                (self.root / folder).rmdir()

    def sizes(self, prefix: str = "") -> dict[str, int]:
        return dict(sorted((key, status.st_size) for key, status in self._files(prefix)))

    def stamps(self, prefix: str = "") -> dict[str, Hashable]:
        return {key: stamp(status) for key, status in self._files(prefix)}

    def _files(self, prefix: str) -> Iterator[tuple[str, os.stat_result]]:
        found = _walk(str(self._path(prefix)), prefix, frozenset())
        return ((key, status) for key, status in found if key != LOCK_KEY)

    def _path(self, key: str) -> Path:
        check_key(key, self.location)
        return self.root / key


def stamp(status: os.stat_result) -> Hashable:
    """Hard links of one file share it."""
    return status.st_ino, status.st_size, status.st_mtime_ns


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure to write into a message with a remedy."""
    try:
        yield
    except OSError as error:
        if is_disk_full(error):
            raise TournamentError(
                f"cannot write {path}: the disk is full. Finished heats are kept: "
                "free some space and run the same command again."
            ) from error
        if error.errno in (errno.EEXIST, errno.ENOTDIR):
            raise InputError(
                f"cannot write {path}: a file is in the way of its folder. Choose another place."
            ) from error
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENAMETOOLONG):
            raise InputError(
                f"cannot write {path}: {error.strerror}. Choose another place."
            ) from error
        raise TournamentError(f"cannot write {path}: {error.strerror}.") from error


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A scratch name beside `path`, which replaces it if all goes well."""
    _make_folder(path.parent)
    partial = path.with_name(f".{secrets.token_hex(8)}{PARTIAL}")
    try:
        yield partial
        _move(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _move(source: Path, path: Path) -> None:
    sync(source)
    source.replace(path)
    sync(path.parent)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync(folder.parent)


def _walk(
    folder: str, prefix: str, above: frozenset[tuple[int, int]]
) -> Iterator[tuple[str, os.stat_result]]:
    """Follows links, as people link models into a league's folder, but never round a loop."""
    try:
        status = Path(folder).stat()
        entries = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        if isinstance(error, PermissionError) and above:  # Such as `lost+found`.
            return
        raise InputError(f"cannot list {folder}: {error.strerror}.") from error
    identity = (status.st_dev, status.st_ino)
    if identity in above:
        return
    for entry in entries:
        with contextlib.suppress(OSError):  # It has just gone, or is a link that leads nowhere.
            if entry.is_dir():
                yield from _walk(entry.path, f"{prefix}{entry.name}/", above | {identity})
            elif entry.is_file() and not entry.name.endswith(PARTIAL):
                yield prefix + entry.name, entry.stat()


def _without_waiting(path: str, flags: int) -> int:
    """Opening a named pipe would else wait for a writer, perhaps for ever."""
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor
