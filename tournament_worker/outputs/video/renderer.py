"""Draws a heat from its log, with whichever simulator's camera a subclass opens."""

import abc
import math
from collections.abc import Iterator

import numpy as np

from tournament_worker.base.arrays import Floats, Pixels, Table
from tournament_worker.outputs.video.action import Action
from tournament_worker.outputs.video.name_tags import NameTags
from tournament_worker.outputs.video.plan_view import PlanView
from tournament_worker.outputs.video.size import HEIGHT, WIDTH
from tournament_worker.race.batch import world_spec_of
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.scoring import last_racing_row
from tournament_worker.race.steps import Status, TrialSteps
from tournament_worker.sim.filming.film_set import FilmSet
from tournament_worker.sim.filming.protocol import FilmCamera
from tournament_worker.sim.filming.shot import Lens, Shot
from tournament_worker.sim.protocol import BODY
from tournament_worker.sim.shapes import SHELL_M
from tournament_worker.track.geometry import Track
from tournament_worker.track.walled import WalledTrack

_FOLLOWING = 0.25
"""The share of the car's turn that the chase camera makes up in each step."""
_PACE_HZ = 15
"""Between walls, that counts steps of this rate, and so looks the same at any other."""
_BEHIND_M, _ABOVE_M = 1.25, 0.8
"""The chase camera's place, for a car of DeepRacer's size."""
_TOP_FIELD_RAD = 0.5
_TAG_PX = 12


class Renderer(abc.ABC):
    """A frame has four bytes a pixel, and is the caller's to draw on."""

    def __init__(self, order: HeatOrder) -> None:
        world_spec = world_spec_of(order)
        self._order, self.track = order, world_spec.track
        start_m = order.race.start_offset * self.track.length_m
        self.film_set = FilmSet(world_spec, order.colours, start_m)
        self._scale = order.vehicle.body.length_m / SHELL_M[0]
        room_m = _BEHIND_M * self._scale
        self._chase_lens = Lens(WIDTH, HEIGHT, 1.13, math.radians(18), room_m, plain=True)
        self._camera: tuple[Lens, FilmCamera] | None = None

    @abc.abstractmethod
    def _open(self, lens: Lens) -> FilmCamera: ...

    def draw(self, shot: Shot, poses: Table) -> Pixels:
        """One frame, with a `BODY` for each prop of the film set."""
        if self._camera is None or self._camera[0] != shot.lens:
            self.close()
            self._camera = shot.lens, self._open(shot.lens)
        return self._camera[1].take(shot, poses)

    def chase(self, steps: TrialSteps, slot: int, rows: range) -> Iterator[Pixels]:
        """A frame for each row, from behind one car."""
        vehicle, lens, up_m = self._order.vehicle, self._chase_lens, _ABOVE_M * self._scale
        behind_m = _BEHIND_M * self._scale
        pace = vehicle.control_rate_hz / _PACE_HZ if isinstance(self.track, WalledTrack) else 1
        aims = _chase_aims(steps.cars[:, slot], 1 - (1 - _FOLLOWING) ** (1 / pace))
        poses = Action(self.film_set, steps).poses(rows)
        for (x, y, yaw), posed in zip(aims[rows].tolist(), poses, strict=True):
            x, y = x - behind_m * math.cos(yaw), y - behind_m * math.sin(yaw)
            yield self.draw(Shot(lens, x, y, up_m, yaw), posed)

    def empty_frame(self) -> Pixels:
        """Through the chase camera's lens, without any prop."""
        return self.draw(Shot(self._chase_lens, 0.0, 0.0, _ABOVE_M, 0.0), np.zeros(0, BODY))

    def top(self, steps: TrialSteps, rows: range) -> Iterator[Pixels]:
        """A frame for each row, of the whole track, with each car named."""
        action, tags = Action(self.film_set, steps), NameTags(self._order, _TAG_PX)
        if isinstance(self.track, WalledTrack):
            plan = PlanView(self.track, self.film_set)
            frames, to_pixels = plan.frames(action.bodies, rows), plan.pixels
        else:
            shot = _from_above(self.track)
            frames = (self.draw(shot, posed) for posed in action.poses(rows))
            to_pixels = shot.pixels
        for cars, frame in zip(steps.cars[rows], frames, strict=True):
            places = to_pixels(np.column_stack([cars["x"], cars["y"], np.zeros(len(cars))]))
            tags.draw(frame, places, cars["status"] != Status.GONE, None)
            yield frame

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera is not None:
            camera[1].close()


def _chase_aims(rows: Table, following: float) -> Floats:
    """By row: the car's place, and a heading that turns smoothly after it. Both stop at its end."""
    aims = np.column_stack([rows["x"], rows["y"], rows["yaw"]])
    for row in range(1, len(aims)):
        behind = math.remainder(aims[row, 2] - aims[row - 1, 2], math.tau)
        aims[row, 2] = aims[row - 1, 2] + following * behind
    last = last_racing_row(rows)
    aims[last:] = aims[last]
    return aims


def _from_above(track: Track) -> Shot:
    x0, y0, x1, y1 = track.bounds
    long_m, short_m = max(x1 - x0, y1 - y0) + 1.5, min(x1 - x0, y1 - y0) + 1.5
    across_m = max(long_m, short_m * WIDTH / HEIGHT)
    lens = Lens(WIDTH, HEIGHT, _TOP_FIELD_RAD, math.pi / 2, room_m=across_m)
    up_m, yaw = across_m / 2 / math.tan(_TOP_FIELD_RAD / 2), math.pi / 2 * (x1 - x0 >= y1 - y0)
    return Shot(lens, (x0 + x1) / 2, (y0 + y1) / 2, up_m, yaw)
