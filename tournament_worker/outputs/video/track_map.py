"""A small map of the track, with a dot for each car."""

from typing import TypeAlias

import cv2
import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Pixels
from tournament_worker.outputs.video.painting import (
    WHITE,
    Box,
    ink_on,
    lay,
    plate,
    sprite,
    sprite_of,
)
from tournament_worker.race.steps import Status, TrialSteps
from tournament_worker.sim.filming.film_set import FilmSet
from tournament_worker.spec.looks import Colour
from tournament_worker.track.projection import pose_at
from tournament_worker.track.walled import WalledTrack

_ROAD = (112, 120, 134)
_SUBPIXEL_BITS = 4
_FINE = cv2.LINE_AA, _SUBPIXEL_BITS

Dot: TypeAlias = tuple[list[int], int, Colour]
"""Its centre and radius, in fractions of a pixel, and its colour."""


class TrackMap:
    def __init__(self, film_set: FilmSet, steps: TrialSteps, box: Box, dot_px: int) -> None:
        self._film_set, self._box, self._dot_px = film_set, box, dot_px
        track = film_set.world_spec.track
        low, high = np.reshape(track.bounds, (2, 2))
        self._middle, self._size = (low + high) / 2, np.array(box[2:])
        self._scale = float(((self._size - 4 * dot_px) / (high - low)).min())
        self._cars = self._pixels(np.stack([steps.cars["x"], steps.cars["y"]], axis=2))
        self._traffic = self._pixels(steps.traffic[..., :2])
        self._present = steps.cars["status"] != Status.GONE
        road = np.zeros((box[3], box[2]), np.uint8)
        if isinstance(track, WalledTrack):
            cv2.fillPoly(road, [self._pixels(wall) for wall in track.outlines], (255,), *_FINE)
        else:
            width = max(round(float(np.median(track.widths_m)) * self._scale * 0.7), 2)
            cv2.polylines(road, [self._pixels(track.centre)], False, (255,), width, *_FINE)
        ends = [pose_at(track.ribbon, film_set.start_m, side)[:2] for side in (-0.8, 0.8)]

        def draw_panel(panel: Pixels) -> None:
            plate(panel, (0, 0, *box[2:]), opacity=0.78)
            lay(panel, sprite(road, _ROAD), 0, 0)
            cv2.polylines(panel, [self._pixels(np.array(ends))], False, WHITE, 1, *_FINE)

        self._panel = sprite_of(*box[2:], draw_panel)

    def draw(self, frame: Pixels, dots: list[Dot]) -> None:
        left, top, width, height = self._box
        lay(frame, self._panel, left, top)
        panel = frame[top : top + height, left : left + width]
        for dot in dots:
            cv2.circle(panel, *dot, cv2.FILLED, *_FINE)

    def dots(self, row: int, followed: int) -> list[Dot]:
        """The car in the slot `followed` is larger, and lies on top."""
        cars, present = self._cars[row].tolist(), self._present[row].tolist()
        colour_of = self._film_set.colour
        dots = [
            (place, self._dot_px / 2, colour_of(body))
            for body, place in enumerate(self._traffic[row].tolist(), len(cars))
        ]
        for slot in sorted(range(len(cars)), key=followed.__eq__):
            if present[slot]:
                radius, colour = self._dot_px * (1.25 if slot == followed else 0.9), colour_of(slot)
                dots += [(cars[slot], radius + 1, ink_on(colour)), (cars[slot], radius, colour)]
        return [(at, round(radius * (1 << _SUBPIXEL_BITS)), colour) for at, radius, colour in dots]

    def _pixels(self, points: Floats) -> Ints:
        pixels = (points - self._middle) * self._scale * (1, -1) + self._size / 2
        return np.asarray(np.clip(pixels, -1000, 1000) * (1 << _SUBPIXEL_BITS), np.int32)
