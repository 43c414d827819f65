"""Name, lap, clock, position, speed and the track map, over the chase view."""

import cv2
import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Pixels
from tournament_worker.outputs.video.lettering import fitted, write
from tournament_worker.outputs.video.size import HEIGHT, WIDTH
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.scoring import RULES, last_racing_row
from tournament_worker.race.steps import Status, TrialSteps
from tournament_worker.sim.shapes import BOX_COLOUR, SLOT_COLOURS
from tournament_worker.track.geometry import Track
from tournament_worker.track.walled import WalledTrack

_BAR_PX = 58
_STRIPE_PX = 6
_READINGS = {"POS": 372, "LAP": 448, "M/S": 516, "TIME": 626}
"""By label: the column at which each ends."""
_MAP_PX = (140, 104)
_MARGIN_PX = 12
_DIM = (185, 195, 205)
_AMBER = (255, 196, 60)
_SUBPIXEL_BITS = 4
_NOTICES = {
    "off_track": "Off track",
    "reversed": "Wrong way",
    "immobilized": "Stalled",
    "crashed": "Crash",
    "intervention": "Moved",
}


class Overlay:
    """Draws the overlay of one car in one trial."""

    def __init__(
        self, record: HeatRecord, trial: int, steps: TrialSteps, slot: int, track: Track
    ) -> None:
        self._steps, self._slot, self._trial = steps, slot, trial
        self._rows = steps.cars[:, slot]
        self._result = record.trials[trial].cars[slot]
        race, self._step_s = record.order.race, record.order.vehicle.step_s
        self._of_laps = "" if race.timed else f"/{race.laps}"
        self._saw_the_flag = race.timed and self._result.status == "finished"
        self._wall_rows = {
            each.step
            for each in record.incidents
            if (each.trial, each.slot, each.hit) == (trial, slot, "wall")
        }
        self._last = last_racing_row(self._rows)
        self._labels = _labels(record.cars[slot].name, slot)
        self._positions = _positions(record, trial, steps)[:, slot]
        self._map = _Map(track, steps)

    def draw(self, frame: Pixels, row: int) -> Pixels:
        now = self._rows[min(row, self._last)]
        clock_s = self._result.time_s if row >= self._last else row * self._step_s
        bar = frame[:_BAR_PX]
        _darken(bar)
        bar[:, :_STRIPE_PX] = 0
        cv2.max(bar, self._labels, dst=bar)
        readings = (
            f"{self._positions[row]}/{self._steps.cars.shape[1]}",
            f"{self._trial + int(now['lap']) + 1}{self._of_laps}",
            f"{abs(now['speed']):.1f}",
            f"{int(clock_s // 60)}:{clock_s % 60:05.2f}",
        )
        for right, reading in zip(_READINGS.values(), readings, strict=True):
            write(frame, reading, (right, 46), 22, right=True)
        if notice := self._notice(row):
            _darken(frame[_BAR_PX : _BAR_PX + 34])
            write(frame, notice, (18, _BAR_PX + 22), 18, _AMBER)
        self._map.draw(frame, row, self._slot)
        return frame

    def _notice(self, row: int) -> str:
        if row >= self._last and self._saw_the_flag:
            laps = len(self._result.lap_times_s)
            return f"Time is up: {laps} lap{'s' * (laps != 1)}"
        if row >= self._last:
            outcome = {"finished": "Finished", "dnf": "Did not finish", "forfeit": "Forfeit"}
            reason = f": {self._result.reason}" if self._result.reason else ""
            return fitted(outcome[self._result.status] + reason, 18, 600)
        cause = row
        while self._rows["status"][cause] == Status.PAUSE.value:
            cause -= 1
        rule = RULES.get(int(self._rows["status"][cause]))
        if rule is None:
            return ""
        notice = "Wall crash" if cause in self._wall_rows else _NOTICES[rule]
        return f"{notice}   {self._rows['pause_s'][row]:.1f} s"


class _Map:
    def __init__(self, track: Track, steps: TrialSteps) -> None:
        x0, y0, x1, y1 = track.bounds
        self._middle = np.array([x0 + x1, y0 + y1]) / 2
        self._scale = min((_MAP_PX[0] - 16) / (x1 - x0), (_MAP_PX[1] - 16) / (y1 - y0))
        self._cars = self._pixels(np.stack([steps.cars["x"], steps.cars["y"]], axis=2))
        self._traffic = self._pixels(steps.traffic[..., :2])
        self._present = steps.cars["status"] != Status.GONE
        self._road = np.zeros((_MAP_PX[1], _MAP_PX[0], 4), np.uint8)
        if isinstance(track, WalledTrack):
            walls = [self._pixels(outline).astype(np.int32) for outline in track.outlines]
            cv2.fillPoly(self._road, walls, (110, 110, 110), cv2.LINE_AA, _SUBPIXEL_BITS)
            return
        width = max(round(float(np.median(track.widths_m)) * self._scale * 0.8), 2)
        line = [self._pixels(track.centre).astype(np.int32)]
        cv2.polylines(self._road, line, False, (110, 110, 110), width, cv2.LINE_AA, _SUBPIXEL_BITS)

    def draw(self, frame: Pixels, row: int, own: int) -> None:
        top, left = HEIGHT - _MARGIN_PX - _MAP_PX[1], WIDTH - _MARGIN_PX - _MAP_PX[0]
        panel = frame[top : top + _MAP_PX[1], left : left + _MAP_PX[0]]
        _darken(panel)
        cv2.add(panel, self._road, dst=panel)
        dots = [(place, 2, BOX_COLOUR) for place in self._traffic[row].tolist()]
        for slot, place in sorted(
            enumerate(self._cars[row].tolist()), key=lambda car: car[0] == own
        ):
            if self._present[row, slot]:
                dots += [(place, 6, (255, 255, 255))] * (slot == own)
                dots.append((place, 4, SLOT_COLOURS[slot]))
        for centre, radius, colour in dots:
            size = radius << _SUBPIXEL_BITS
            cv2.circle(panel, centre, size, colour, cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _pixels(self, points: Floats) -> Ints:
        pixels = (points - self._middle) * self._scale * (1, -1) + np.array(_MAP_PX) / 2
        return np.asarray(np.clip(pixels, -1000, 1000) * (1 << _SUBPIXEL_BITS), np.int64)


def _labels(name: str, slot: int) -> Pixels:
    """The part of the bar that never changes, on black."""
    bar = np.zeros((_BAR_PX, WIDTH, 4), np.uint8)
    bar[:, :_STRIPE_PX, :3] = SLOT_COLOURS[slot]
    write(bar, fitted(name, 26, 290), (18, 38), 26)
    for label, right in _READINGS.items():
        write(bar, label, (right, 19), 11, _DIM, right=True)
    return bar


def _darken(region: Pixels) -> None:
    cv2.convertScaleAbs(region, dst=region, alpha=0.3)


def _positions(record: HeatRecord, trial: int, steps: TrialSteps) -> Ints:
    """Each car's position, by row and slot. Finishers keep the order in which they finished."""
    merit = steps.cars["distance_m"].copy()
    for slot, car in enumerate(record.trials[trial].cars):
        last = last_racing_row(steps.cars[:, slot])
        ends = {"finished": 1e12 - car.time_s, "dnf": car.distance_m, "forfeit": -np.inf}
        merit[last:, slot] = ends[car.status]
    return np.asarray(1 + (merit[:, None, :] > merit[:, :, None]).sum(axis=2))
