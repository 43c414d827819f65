"""Finds Gazebo's Python bindings, whose names carried a version before Jetty."""

import importlib
import importlib.util
import os
import sys
from types import ModuleType
from typing import NamedTuple

from tournament_worker.base.errors import InputError


class Release(NamedTuple):
    name: str
    math: str
    common: str
    sim: str
    transport: str
    msgs: str


RELEASES = (
    Release("Jetty", "gz.math", "gz.common", "gz.sim", "gz.transport", "gz.msgs"),
    Release("Ionic", "gz.math8", "gz.common6", "gz.sim9", "gz.transport14", "gz.msgs11"),
    Release("Harmonic", "gz.math7", "gz.common5", "gz.sim8", "gz.transport13", "gz.msgs10"),
)

_SYSTEM_EGL_DRIVERS = "/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d"


class Bindings(NamedTuple):
    math: ModuleType
    sim: ModuleType
    transport: ModuleType
    images: ModuleType
    scans: ModuleType


def find_gazebo() -> Release | None:
    """The newest release that is wholly installed. None of its libraries is loaded."""
    return next((release for release in RELEASES if not _missing(release)), None)


def require_gazebo() -> Release:
    release = find_gazebo()
    if release is not None:
        return release
    nearest = min(RELEASES, key=lambda release: len(_missing(release)))
    raise InputError(
        f"simulator: gazebo needs Gazebo's Python bindings, and {', '.join(_missing(nearest))} "
        "cannot be found. Use simulator: builtin, or get Gazebo: put micromamba, mamba or conda on "
        "PATH and run scripts/tournament with TOURNAMENT_SETUP=conda. In a container, use the "
        "image tournament_worker in place of tournament_worker:slim."
    )


def load_bindings() -> Bindings:
    """Import Gazebo itself. Only its own process does."""
    release = require_gazebo()
    # conda-forge's EGL loader does not look where its Mesa is listed. A GPU's driver stays first.
    drivers = f"{_SYSTEM_EGL_DRIVERS}:{sys.prefix}/share/glvnd/egl_vendor.d"
    os.environ.setdefault("__EGL_VENDOR_LIBRARY_DIRS", drivers)
    math = importlib.import_module(release.math)  # `sim` needs these two loaded before it.
    importlib.import_module(release.common)
    return Bindings(
        math,
        sim=importlib.import_module(release.sim),
        transport=importlib.import_module(release.transport),
        images=importlib.import_module(f"{release.msgs}.image_pb2"),
        scans=importlib.import_module(f"{release.msgs}.laserscan_pb2"),
    )


def _missing(release: Release) -> list[str]:
    if importlib.util.find_spec("gz") is None:
        return list(release[1:])
    return [module for module in release[1:] if importlib.util.find_spec(module) is None]
