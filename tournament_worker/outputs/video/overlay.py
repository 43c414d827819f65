"""Event, name, lap, clock, position, speed, rival and the track map, over the chase view."""

import functools

from tournament_worker.base.arrays import Pixels
from tournament_worker.outputs.video.lettering import fitted, width_of, write, written
from tournament_worker.outputs.video.painting import (
    AMBER,
    DIM,
    Layer,
    Sprite,
    lay,
    plate,
    plate_sprite,
    sprite_of,
    swatch,
)
from tournament_worker.outputs.video.short_names import short_names
from tournament_worker.outputs.video.size import HEIGHT, WIDTH
from tournament_worker.outputs.video.timing import Timing, clock
from tournament_worker.outputs.video.track_map import Dot, TrackMap
from tournament_worker.outputs.video.words import how_it_ended, what_happened
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import Status, TrialSteps
from tournament_worker.sim.filming.film_set import FilmSet
from tournament_worker.spec.looks import Colour

_BAR_PX = 58
_READINGS = {"POS": 372, "LAP": 448, "M/S": 516, "TIME": 626}
"""By label: the column at which each ends."""
_MARGIN_PX = 12
_MAP = (WIDTH - _MARGIN_PX - 140, HEIGHT - _MARGIN_PX - 104, 140, 104)
_RIVAL_PX, _RIVAL_HEIGHT_PX = 17, 32
_PLANNED_ROWS = 128
"""Rows are planned in runs, since drawing a frame pushes Python out of the processor's cache."""


class Overlay:
    """Draws the overlay of one car in one trial."""

    def __init__(
        self, record: HeatRecord, trial: int, steps: TrialSteps, slot: int, film_set: FilmSet
    ) -> None:
        self._order, self._slot, self._step_s = record.order, slot, record.order.vehicle.step_s
        self._timing = Timing(record, trial, steps)
        self._rows = self._timing.cars[:, slot]
        self._paused = (self._rows["status"] == Status.PAUSE).tolist()
        self._incidents = {
            each.step: each for each in record.incidents if (each.trial, each.slot) == (trial, slot)
        }
        names, self._colours = [car.name for car in record.cars], record.order.colours
        self._rivals = short_names(names, _RIVAL_PX, 250)
        name = short_names(names, 22, 296)[slot]
        self._bar = sprite_of(WIDTH, _BAR_PX, functools.partial(self._draw_bar, name))
        self._map = TrackMap(film_set, steps, _MAP, 4)
        self._planned: dict[int, tuple[list[Layer], list[Dot]]] = {}

    def draw(self, frame: Pixels, row: int) -> Pixels:
        if row not in self._planned:
            self._planned = {
                each: (self._layers(each), self._map.dots(each, self._slot))
                for each in range(row, min(row + _PLANNED_ROWS, len(self._rows)))
            }
        layers, dots = self._planned[row]
        for layer in layers:
            lay(frame, *layer)
        self._map.draw(frame, dots)
        return frame

    def _layers(self, row: int) -> list[Layer]:
        timing, slot = self._timing, self._slot
        ended, layers = timing.outcome(row, slot), [(self._bar, 0, 0)]
        readings = (
            f"{timing.positions[row, slot]}/{len(self._colours)}",
            timing.lap(row, slot),
            f"{abs(self._rows['speed'][row]):.1f}",
            clock(timing.results[slot].time_s if ended else row * self._step_s, 2),
        )
        for right, reading in zip(_READINGS.values(), readings, strict=True):
            layers.append(written(reading, (right, 46), 22, right=True))
        if notice := self._notice(row):
            layers += [(_shade(34), 0, _BAR_PX), written(notice, (22, _BAR_PX + 22), 18, AMBER)]
        if len(self._colours) > 1:
            rival, words = self.rival(row)
            tag = _rival_tag(words, self._rivals[rival], self._colours[rival])
            layers.append((tag, _MARGIN_PX, HEIGHT - _MARGIN_PX - _RIVAL_HEIGHT_PX))
        return layers

    def rival(self, row: int) -> tuple[int, str]:
        """The car just ahead, or for the leader the next one, and the words before its name."""
        timing, slot = self._timing, self._slot
        order = timing.order(row)
        place = order.index(slot)
        rival = order[place - 1 if place else 1]
        if timing.positions[row, slot] == timing.positions[row, rival]:
            return rival, "Level with"
        outcomes = {timing.outcome(row, each) for each in (slot, rival)}
        if outcomes & {"dnf", "forfeit"}:
            return rival, "Behind" if place else "Ahead of"
        gap_s = timing.gap_s(row, *((slot, rival) if place else (rival, slot)))
        decimals = 3 if outcomes == {"finished"} else 1
        return rival, f"{gap_s:.{decimals}f} s {'behind' if place else 'ahead of'}"

    def _notice(self, row: int) -> str:
        if self._timing.outcome(row, self._slot):
            ending = how_it_ended(self._timing.results[self._slot], self._order.race.timed)
            return fitted(ending, 18, 600)
        cause = row
        while self._paused[cause]:
            cause -= 1
        if cause not in self._incidents:
            return ""
        return f"{what_happened(self._incidents[cause])}   {self._rows['pause_s'][row]:.1f} s"

    def _draw_bar(self, name: str, bar: Pixels) -> None:
        """The part of it that never changes."""
        lay(bar, _shade(_BAR_PX), 0, 0)
        swatch(bar, (6, 8, 8, _BAR_PX - 16), self._colours[self._slot])
        write(bar, fitted(self._order.billing.event, 13, 296), (22, 20), 13, DIM)
        write(bar, name, (22, 46), 22)
        for label, right in _READINGS.items():
            write(bar, label, (right, 19), 11, DIM, right=True)


@functools.lru_cache(maxsize=256)
def _rival_tag(words: str, name: str, colour: Colour) -> Sprite:
    left = 20 + width_of(words, _RIVAL_PX)
    size = left + 26 + width_of(name, _RIVAL_PX), _RIVAL_HEIGHT_PX

    def draw(tag: Pixels) -> None:
        plate(tag, (0, 0, *size), opacity=0.78)
        write(tag, words, (12, 22), _RIVAL_PX)
        swatch(tag, (left, 7, 8, 18), colour)
        write(tag, name, (left + 14, 22), _RIVAL_PX)

    return sprite_of(*size, draw)


def _shade(height: int) -> Sprite:
    return plate_sprite(WIDTH, height, (0, 0, 0), opacity=0.7, radius=0)
