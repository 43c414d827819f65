"""The installed software: all that a confined program may read outside its scratch folder."""

import functools
import os
import site
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import tournament_worker
from tournament_worker.base.cache import cache_folder
from tournament_worker.confinement.settings import keep_private, private_folders

_PACKAGE = Path(tournament_worker.__file__).resolve().parent
_IN_A_PREFIX = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "include")
_IN_ETC = """
    alternatives fonts group hosts ld.so.cache localtime matplotlibrc mime.types nsswitch.conf
    os-release passwd ssl/certs ssl/openssl.cnf timezone
"""
_ABOUT_THE_MACHINE = (
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
    *("/sys/devices/system/cpu", "/sys/devices/system/node", "/sys/kernel/mm", "/sys/fs/cgroup"),
)
_OF_A_PROJECT = ("pyproject.toml", "setup.py", ".git")
_ROS_PREFIXES = ("AMENT_PREFIX_PATH", "COLCON_PREFIX_PATH")
_DDS_FILES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE", "CYCLONEDDS_URI")


class Software(NamedTuple):
    readable: list[str]
    listable: list[str]
    """Python must see the names in a folder to import from it."""


def installed_software(*, ros: bool) -> Software:
    """Linux's own, Python's, and what the search paths add. With `ros`, the workspaces too."""
    elsewhere = (Path.home(), Path(tempfile.gettempdir()), cache_folder())
    private = frozenset(path.resolve() for path in (*private_folders(), *elsewhere))
    roots = (*_system(), *_python(), *_programs(), *(_ros() if ros else ()))
    return _open_up(roots, tuple(map(Path.resolve, _import_folders())), private)


def close_off(places: Iterable[str]) -> None:
    """Make private those of these files and folders that could otherwise be read."""
    software = installed_software(ros=True)
    roots = {*map(Path, software.readable + software.listable)}
    paths = map(Path.resolve, map(Path, places))
    if exposed := [path for path in paths if not roots.isdisjoint((path, *path.parents))]:
        keep_private(*map(str, exposed))


@functools.cache
def _open_up(
    roots: tuple[Path, ...], import_folders: tuple[Path, ...], private: frozenset[Path]
) -> Software:
    whole, listable = set(roots), []
    for folder in set(import_folders):
        if any((folder / name).exists() for name in _OF_A_PROJECT) or _holds(folder, private):
            # Such a folder holds more than software: perhaps keys, a league or its results.
            modules = [] if folder in private else list(_modules(folder))
            whole.update(modules)
            listable += [str(folder)] * (bool(modules) or folder == _PACKAGE.parent)
        else:
            whole.add(folder)
    readable = {str(part) for root in whole for part in _without(root.resolve(), private)}
    return Software([*sorted(readable), *_ABOUT_THE_MACHINE], listable)


def _system() -> Iterator[Path]:
    yield from (Path(top, name) for top in ("/", "/usr", "/usr/local") for name in _IN_A_PREFIX)
    yield from (Path("/etc", name) for name in _IN_ETC.split())
    yield from Path("/etc").glob("python3*")


def _python() -> Iterator[Path]:
    for prefix in {sys.prefix, sys.base_prefix}:
        yield from (Path(prefix, name) for name in (*_IN_A_PREFIX, "pyvenv.cfg", "ssl"))
    yield _PACKAGE
    for name, finder in list(sys.modules.items()):
        if name.startswith("__editable___"):  # Of a package that `pip install -e` installed.
            yield from map(Path, finder.MAPPING.values())


def _import_folders() -> Iterator[Path]:
    """Where a new interpreter looks. This process's `sys.path` may hold the user's folders."""
    yield from map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    yield from _paths("TOURNAMENT_USER_PYTHONPATH")
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    for folder in map(Path, (*site.getsitepackages(), *user)):
        yield folder
        for file in folder.glob("*.pth"):
            lines = file.read_text(errors="replace").splitlines()
            added = (folder / line for line in lines if line.strip())
            yield from filter(os.path.isdir, added)


def _programs() -> Iterator[Path]:
    yield from _paths("LD_LIBRARY_PATH", "TOURNAMENT_USER_LD_LIBRARY_PATH")
    for folder in _paths("PATH"):
        yield folder.parent if folder.name == "shims" else folder  # As pyenv has them.
        if folder.name == "bin":
            yield from map(folder.with_name, ("lib", "libexec", "pyvenv.cfg"))


def _ros() -> Iterator[Path]:
    yield from filter(os.path.isfile, _paths(*_DDS_FILES))
    yield from Path(site.getuserbase()).glob("lib/python*/site-packages")  # Of the user's Python.
    for prefix in _paths(*_ROS_PREFIXES):
        yield prefix
        for folder in (prefix, prefix.parent):
            if folder.name == "install":  # `colcon build --symlink-install` points into these.
                yield from (folder.with_name("build"), folder.with_name("src"))


def _paths(*variables: str) -> list[Path]:
    values = (os.environ.get(name, "").removeprefix("file://") for name in variables)
    return [Path(part) for value in values for part in value.split(":") if part.startswith("/")]


def _modules(folder: Path) -> Iterator[Path]:
    yield from (file.parent for file in folder.glob("*/__init__.py"))
    for pattern in ("*.py", "*.so", "*.egg-info", "*.dist-info"):
        yield from folder.glob(pattern)


def _holds(folder: Path, private: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for path in private)


def _without(root: Path, private: frozenset[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder with a private part is allowed piece by piece."""
    if not _holds(root, private):
        yield root
    elif root not in private:
        for child in root.glob("*"):
            if not child.is_symlink():
                yield from _without(child, private)
