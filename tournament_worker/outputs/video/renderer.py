"""What a video asks of whatever draws its frames."""

from collections.abc import Iterator
from typing import Protocol

from tournament_worker.base.arrays import Pixels
from tournament_worker.race.steps import TrialSteps
from tournament_worker.track.geometry import Track


class Renderer(Protocol):
    """Draws one heat from its log. A frame has the size in `size.py`, and four bytes a pixel."""

    @property
    def track(self) -> Track: ...

    def chase(self, steps: TrialSteps, slot: int, rows: range) -> Iterator[Pixels]:
        """A frame for each row, from behind one car."""

    def top(self, steps: TrialSteps, rows: range) -> Iterator[Pixels]:
        """A frame for each row, of the whole track."""
