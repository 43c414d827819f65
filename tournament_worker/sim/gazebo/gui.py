"""Gazebo's own window, for watching a race."""

import math
import os
import shutil
import subprocess
import time
from xml.etree.ElementTree import Element

from tournament_worker.base.errors import InputError
from tournament_worker.base.processes import start_child, stop_children, with_subreaper
from tournament_worker.sim.gazebo.sdf import tag


def require_display() -> None:
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError(
            "gui: true needs a display, and DISPLAY is not set. Remove gui, or set it."
        )
    if shutil.which("gz") is None:
        raise InputError("gui: true needs Gazebo's gz command. Put it on PATH, or remove gui.")


class Window:
    """A client of the server that has these transport settings. Closing it disturbs nothing."""

    def __init__(self, network: dict[str, str], step_s: float) -> None:
        self._step_s, self._shown_at_s = step_s, 0.0
        # `gz` leaves the window to a child of its own, which must end with us too.
        self._process = start_child(
            with_subreaper(["gz", "sim", "-g"]),
            env=os.environ | network,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )

    @property
    def is_open(self) -> bool:
        return self._process.poll() is None

    def wait_a_step(self) -> None:
        """Hold the caller to real time."""
        time.sleep(max(self._shown_at_s + self._step_s - time.monotonic(), 0.0))
        self._shown_at_s = time.monotonic()

    def close(self) -> None:
        stop_children([self._process])


def gui_layout(bounds: tuple[float, float, float, float]) -> Element:
    """A view of the whole track, without the controls that would pause or edit the world."""
    x0, y0, x1, y1 = bounds
    height_m = 0.55 * max(x1 - x0, 1.5 * (y1 - y0))
    view = tag(
        "plugin",
        _window(showTitleBar=False, state="docked"),
        filename="MinimalScene",
        name="3D View",
        engine="ogre2",
        scene="scene",
        ambient_light=(0.6, 0.6, 0.6),
        background_color=(0.45, 0.45, 0.45),
        camera_pose=((x0 + x1) / 2, (y0 + y1) / 2 - 0.75 * height_m, height_m, 0, 1.0, math.pi / 2),
    )
    helpers = [
        tag(
            "plugin",
            _window(showTitleBar=False, state="floating", width=5.0, height=5.0),
            filename=name,
            name=name,
        )
        for name in ("GzSceneManager", "InteractiveViewControl", "CameraTracking")
    ]
    return tag("gui", view, *helpers)


def _window(**properties: bool | str | float) -> Element:
    window = Element("gz-gui")
    for key, value in properties.items():
        kind = {bool: "bool", str: "string", float: "double"}[type(value)]
        window.append(Element("property", type=kind, key=key))
        window[-1].text = str(value).lower()
    return window
