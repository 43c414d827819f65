"""What the cache holds for a track that came as a world, besides its waypoints."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.track.geometry import Track

SCENE_FILE = "scenery.sdf"
"""For Gazebo: the world's sky, lights and visuals, which name meshes and textures in the asset."""
GROUND_FILE = "ground.png"
"""For the built-in simulator: the lit ground seen from above, its first row at the least y."""
LAYOUT_FILE = "layout.json"
"""Where that picture lies, and the walls round it."""


class WorldTrack(Track):
    """A track with scenery of its own, in `folder`."""

    def __init__(self, waypoints: Floats, name: str, folder: Path) -> None:
        super().__init__(waypoints, name)
        self.folder = folder
        self.layout: dict[str, Any] = json.loads((folder / LAYOUT_FILE).read_text())
        self.wall_box = np.array(self.layout["box"], np.float64)
