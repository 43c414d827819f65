"""Makes the videos of one heat."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from tournament_worker.outputs.video.broadcast import RATE_HZ
from tournament_worker.outputs.video.builtin_renderer import BuiltinRenderer
from tournament_worker.outputs.video.encoder import FINE, QUICK, STEADY, encode
from tournament_worker.outputs.video.film import film
from tournament_worker.outputs.video.gazebo_renderer import GazeboRenderer
from tournament_worker.outputs.video.lettering import write
from tournament_worker.outputs.video.renderer import Renderer
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import TrialSteps
from tournament_worker.sim.builtin.film_camera import compile_triangles
from tournament_worker.spec.tournament import SimulatorName, View

_RENDERERS: dict[SimulatorName, type[Renderer]] = {
    "builtin": BuiltinRenderer,
    "gazebo": GazeboRenderer,
}


class Studio:
    """Films a heat from its log. Leaving the `with` block stops whatever draws the frames."""

    def __init__(
        self, record: HeatRecord, trials: Sequence[TrialSteps], simulator: SimulatorName = "builtin"
    ) -> None:
        self._record, self._trials, self._simulator = record, trials, simulator
        self._renderer: Renderer | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stop()

    def film(self, view: View, slot: int, span: range, path: Path) -> None:
        """Write one MP4, or no file if there is no frame. `broadcast` is of the whole heat."""
        record, trials = self._record, self._trials
        rate_hz = record.order.vehicle.control_rate_hz
        try:
            if view == "broadcast":  # Its imports are slow, so only it pays for them.
                from tournament_worker.outputs.video.broadcast.programme import broadcast

                encode(broadcast(self._started(), record, trials), path, RATE_HZ, FINE)
            elif view == "onboard":
                from tournament_worker.outputs.video.onboard import onboard_film

                encode(onboard_film(record, trials, slot, span, self._simulator), path, rate_hz)
            else:
                renderer = self._started()
                quality = STEADY if view != "top" and renderer.film_set.is_painted else QUICK
                encode(film(renderer, record, trials, slot, view, span), path, rate_hz, quality)
        except BaseException:
            self._stop()  # A Gazebo that died must not cost the next video too.
            raise

    def _started(self) -> Renderer:
        self._renderer = self._renderer or _RENDERERS[self._simulator](self._record.order)
        return self._renderer

    def _stop(self) -> None:
        if self._renderer is not None:
            self._renderer.close()


def rehearse(order: HeatOrder) -> None:
    """Draw a frame of nothing, which loads or compiles the code and paints the scenery."""
    compile_triangles()
    with contextlib.closing(BuiltinRenderer(order)) as renderer:
        write(renderer.empty_frame(), "0", (0, 0), 22)
