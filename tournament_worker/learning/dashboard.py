"""What `tournament drive` shows and says: the chase view, the cameras and the rulings."""

from collections.abc import Callable

import cv2
import numpy as np

from tournament_worker.base.arrays import Pixels
from tournament_worker.learning.practice import Practice
from tournament_worker.outputs.video.lettering import fitted, write
from tournament_worker.outputs.video.size import HEIGHT, WIDTH
from tournament_worker.race.scoring import RULES, score_car
from tournament_worker.race.steps import Status

_BAR_PX = 32
_PANEL_PX = (320, 240)
SIZE_PX = (WIDTH + _PANEL_PX[0], HEIGHT + _BAR_PX)
_AMBER = (255, 196, 60)
_KEYS = "Up, Down: speed     Left, Right: steer     Space: pause     R: restart     Esc: quit"


class Dashboard:
    """Draws the window and reports events, for one race of a one-arena `Practice`."""

    def __init__(self, practice: Practice, say: Callable[[str], None]) -> None:
        self._practice, self._batch, self._say = practice, practice.batch, say
        (self._slot,) = practice.config.slots
        self._names = [entrant.name for entrant in practice.config.order.entrants]
        self._names[self._slot] = "You"
        self._step_s, self._steps, self._laps = self._batch.vehicle.step_s, 0, 0
        self._ruling = self._result = ""

    def follow(self) -> None:
        """Report any incident, lap or result of the last step."""
        self._steps += 1
        row = self._batch.rows[0, self._slot]
        if rule := RULES.get(int(row["status"])):
            self._ruling = rule.replace("_", " ")
            if row["status"] == Status.OFF_TRACK:
                state = self._batch.observe("state", np.array([0]), np.array([self._slot])).cars[0]
                self._ruling += " on the left" if state["is_left_of_center"] else " on the right"
            self._tell(self._ruling)
        if row["progress"] >= 100:
            self._laps += 1
            self._tell(f"lap {self._laps} in {self._lap_times_s()[-1]:.2f} s")
        if row["done"]:
            finished = row["status"] == Status.LAP_COMPLETE
            place = f"finished in place {self._place()} of {len(self._names)}"
            self._result = place if finished else "did not finish"
            self._tell(self._result)

    def leave(self) -> None:
        if self._steps and not self._result:
            self._tell(f"left after {self._batch.rows['distance_m'][0, self._slot]:.1f} m")

    def picture(self, notice: str) -> Pixels:
        frame = np.zeros((SIZE_PX[1], SIZE_PX[0], 3), np.uint8)
        frame[:HEIGHT, :WIDTH] = self._practice.picture(0, self._slot)
        frame[:_BAR_PX, :WIDTH] //= 3
        row = self._batch.rows[0, self._slot]
        laps = self._batch.race.laps if self._batch.track.closed else 1
        readings = (
            f"POS {self._place()}/{len(self._names)}     "
            f"LAP {min(self._laps + 1, laps)}/{laps}     "
            f"{abs(row['speed']):.1f} m/s     {self._steps * self._step_s:.1f} s"
        )
        write(frame, readings, (12, 23), 18)
        if row["pause_s"]:
            notice = notice or f"{self._ruling}   {row['pause_s']:.1f} s"
        if notice := self._result or notice:
            frame[_BAR_PX : 2 * _BAR_PX, :WIDTH] //= 3
            write(frame, notice[0].upper() + notice[1:], (12, _BAR_PX + 22), 18, _AMBER)
        write(frame, _KEYS, (12, HEIGHT + 22), 15)
        if "camera" in self._batch.vehicle.sensors:
            self._draw_cameras(frame)
        return frame

    def _draw_cameras(self, frame: Pixels) -> None:
        """Draw what the driver's and the first opponent's cameras give a network, in grey."""
        slots = np.array(sorted(range(len(self._names)), key=lambda slot: slot != self._slot)[:2])
        pictures = self._batch.observe("camera", np.zeros_like(slots), slots)
        width, height = _PANEL_PX
        for index, (slot, picture) in enumerate(zip(slots.tolist(), pictures, strict=True)):
            grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
            grey = cv2.resize(grey, _PANEL_PX, interpolation=cv2.INTER_NEAREST)
            top = index * height
            frame[top : top + height, WIDTH:] = grey[..., None]
            frame[top : top + 22, WIDTH:] //= 3
            label = fitted(f"Camera: {self._names[slot]}", 14, width - 16)
            write(frame, label, (WIDTH + 8, top + 16), 14)

    def _place(self) -> int:
        status, distance_m = self._batch.rows["status"][0], self._batch.rows["distance_m"][0]
        ahead = (distance_m > distance_m[self._slot]) & (status != Status.GONE)
        return 1 + int((ahead | (status == Status.PARK)).sum())

    def _lap_times_s(self) -> tuple[float, ...]:
        rows = self._batch.result(0).steps.cars[:, self._slot]
        lap_m, laps = self._batch.track.length_m, self._batch.race.laps
        return score_car(rows, self._step_s, lap_m, laps, None).lap_times_s

    def _tell(self, event: str) -> None:
        self._say(f"{self._steps * self._step_s:6.1f} s  {event}")
