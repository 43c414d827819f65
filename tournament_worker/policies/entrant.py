"""An entrant whose model has been found, checked and put in the cache."""

import hashlib
import json
from typing import Literal

from pydantic import Field, JsonValue

from tournament_worker.base.section import Section
from tournament_worker.track.world.edition import Edition


class Entrant(Section):
    """All that a process needs to load the policy. Records store it, so keys only get added."""

    name: str
    kind: str
    """Which loader runs it."""
    model: str
    """Where it came from."""
    checkpoint: str | None = None
    """The checkpoint's own name, once `best` or `last` has been looked up."""
    sha256: str | None = None
    """Of the user's weights file, as `sha256sum` prints it."""
    inputs_sha256: str | None = None
    """Of all that a network is made from: weights, metadata, options and external data."""
    asset: str | None = None
    """The cache's key for the files that the loader reads."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    sensors: tuple[str, ...] = ()
    device: Literal["cpu", "cuda"] = "cpu"
    speed_scale: float = 1.0
    """Factor on the clamped speed: early DeepRacer versions assumed other wheel sizes."""
    trained_on: str | None = None
    """The car profile that matches the model's version, where that is known."""
    edition: Edition | None = None
    """Of the worlds that it was trained in, where that is known."""
    unloadable: str | None = None
    """Why the model cannot be loaded. Such an entrant forfeits every heat."""
    hand_in: str | None = None
    """The name of its hand-in, if its own name adds a factory or a checkpoint to that."""
    learns: bool = Field(False, exclude_if=lambda learns: not learns)
    """Whether it keeps its state through a pairing's heats. It is stored only if true."""

    @property
    def version(self) -> str | None:
        """A hash of all that decides how it drives, whatever its name.

        None if it is unloadable, or a ROS node that its owner starts, of which nothing is known.
        """
        if self.unloadable or (self.kind == "ros" and not self.asset):
            return None
        options = dict(self.options)
        if self.kind == "ros":
            options.pop("domain", None)
        if self.kind == "python":
            content = [self.sha256, self.checkpoint]  # Its checkpoint is the name of its factory.
        else:
            content = [self.inputs_sha256 or self.asset]  # Early outputs have only the asset.
        text = json.dumps([self.kind, *content, options, *["learns"] * self.learns], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()
