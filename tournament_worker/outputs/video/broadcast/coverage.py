"""One trial on air: the picture, and the graphics over it."""

import math

import numpy as np

from tournament_worker.base.arrays import Pixels
from tournament_worker.outputs.video.action import Action
from tournament_worker.outputs.video.broadcast import HEIGHT, MARGIN_PX, RATE_HZ, WIDTH
from tournament_worker.outputs.video.broadcast.captions import Captions
from tournament_worker.outputs.video.broadcast.countdown import draw_countdown
from tournament_worker.outputs.video.broadcast.director import Director
from tournament_worker.outputs.video.broadcast.durations import AFTER_TRIAL_S
from tournament_worker.outputs.video.broadcast.tower import Tower
from tournament_worker.outputs.video.lettering import fitted, width_of, write
from tournament_worker.outputs.video.name_tags import NameTags
from tournament_worker.outputs.video.painting import AMBER, WHITE, plate
from tournament_worker.outputs.video.renderer import Renderer
from tournament_worker.outputs.video.timing import Timing
from tournament_worker.outputs.video.track_map import TrackMap
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import TrialSteps
from tournament_worker.sim.filming.shot import Shot

_SWING_S = 6.0
"""Before the start, the camera takes this long to come round from the front of the grid."""
_MAP = (WIDTH - MARGIN_PX - 232, HEIGHT - MARGIN_PX - 164, 232, 164)
_TITLE_PX = 380


class Coverage:
    """Frames count from the start signal. Before it, and after the end, the cars stand still."""

    def __init__(
        self, renderer: Renderer, record: HeatRecord, trial: int, steps: TrialSteps
    ) -> None:
        self._renderer, self._order, film_set = renderer, record.order, renderer.film_set
        self._rate_hz, last = record.order.vehicle.control_rate_hz, len(steps.cars) - 1
        self._moving = math.ceil(last * RATE_HZ / self._rate_hz)
        self.frames = self._moving + round(AFTER_TRIAL_S * RATE_HZ)
        self._rows = np.minimum(np.arange(self.frames) * self._rate_hz // RATE_HZ, last)
        self._timing = timing = Timing(record, trial, steps)
        self._action = Action(film_set, steps, always_blink=False)
        self._tags = NameTags(record.order, 17)
        self.director = Director(film_set, timing, self._rows)
        self.tower = Tower(record, trial, timing, self._rows)
        self.captions = Captions(record, trial, timing)
        self._map = TrackMap(film_set, steps, _MAP, 6)
        self._still: Pixels | None = None

    def picture(self, index: int) -> Pixels:
        """Without graphics."""
        if index < self._moving:
            return self._draw(index)
        if self._still is None:
            self._still = self._draw(index)
        return self._still.copy()

    def frame(self, index: int) -> Pixels:
        frame, racing = self.picture(index), max(index, 0)
        row, cars = int(self._rows[racing]), len(self._order.entrants)
        poses = self._action.poses_at(racing * self._rate_hz / RATE_HZ)[:cars]
        roof_m = np.full(cars, 0.4 * self._order.vehicle.body.length_m)
        places = self.shot(index).pixels(np.column_stack([poses["x"], poses["y"], roof_m]))
        last_rows = self._timing.last_rows
        on_track = (row <= last_rows) & (last_rows > 0)
        self._tags.draw(frame, places, on_track, self._timing.positions[row])
        self.tower.draw(frame, racing)
        self._map.draw(frame, self._map.dots(row, int(self.director.followed[racing])))
        self._draw_title(frame)
        self.captions.draw(frame, index / RATE_HZ)
        draw_countdown(frame, index / RATE_HZ)
        return frame

    def shot(self, index: int) -> Shot:
        before = min(max(-index / RATE_HZ / _SWING_S, 0), 1)
        swing = before**2 * (3 - 2 * before)
        return self.director.shot(min(max(index, 0), self._moving), swing)

    def _draw(self, index: int) -> Pixels:
        poses = self._action.poses_at(max(index, 0) * self._rate_hz / RATE_HZ)
        return self._renderer.draw(self.shot(index), poses)

    def _draw_title(self, frame: Pixels) -> None:
        billing, right = self._order.billing, WIDTH - MARGIN_PX
        lines = [
            (billing.event, 20, WHITE),
            (billing.occasion or self._order.track.name, 16, AMBER),
        ]
        lines = [
            (fitted(text, size, _TITLE_PX, True), size, ink) for text, size, ink in lines if text
        ]
        width = max(width_of(text, size, True) for text, size, _ in lines) + 32
        plate(frame, (right - width, MARGIN_PX, width, 24 * len(lines) + 16))
        for index, (text, size, ink) in enumerate(lines):
            write(frame, text, (right - 16, MARGIN_PX + 27 + 24 * index), size, ink, True, True)
