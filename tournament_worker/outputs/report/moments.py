"""The moments before each incident of a heat, as a script that the report loads when asked."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from pydantic_core import to_json

from tournament_worker.base.arrays import Bools, Pixels
from tournament_worker.outputs.bag.playback import PUT_THERE, Playback
from tournament_worker.outputs.logged_bodies import logged_bodies
from tournament_worker.outputs.report.replay import encode
from tournament_worker.race.batch import world_spec_of
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import TrialSteps
from tournament_worker.sim.builtin.camera import video_frame
from tournament_worker.sim.builtin.scenery import scenery_of
from tournament_worker.sim.builtin.solids import Solids, solids_of
from tournament_worker.vehicles.sensors import Camera

_TRACE_S, _MOST_SAMPLES = 2.0, 31
_FRAMES_S = 1.0
_FILMED_INCIDENTS = 10
"""Of each car in a heat."""
_FRAME_PX = (128, 96)
_JPEG_QUALITY = 55
_DRIVERS_EYE = Camera(width=256, height=192, field_rad=1.4, up_m=0.2, pitch_rad=0.12)


def moments_script(record: HeatRecord, trials: Sequence[TrialSteps]) -> bytes:
    """One item for each of the record's incidents. docs/outputs.md lists its keys."""
    step_s, views = record.order.vehicle.step_s, _Views(record, trials)
    put_there = [np.isin(trial.cars["status"], PUT_THERE) for trial in trials]
    moments, counts, strips = [], Counter[int](), list[tuple[dict[str, object], list[_Glance]]]()
    for incident in record.incidents:
        trial, step, slot = incident.trial, incident.step, incident.slot
        own, put = trials[trial].cars[:, slot], put_there[trial][:step, slot]
        reach = _steps_back(put, _TRACE_S, step_s)
        stride = math.ceil(reach / (_MOST_SAMPLES - 1)) or 1
        back = np.arange(0, reach + 1, stride)[::-1]
        moment = {
            "times": (-back * step_s).round(3).tolist(),
            "speed": own["speed"][step - back].round(2).tolist(),
            "steering": own["steering_deg"][step - back].round(1).tolist(),
            "frames": None,
            "seen": views.is_seen(slot),
        }
        moments.append(moment)
        counts[slot] += 1
        if counts[slot] <= _FILMED_INCIDENTS:
            reach = _steps_back(put, _FRAMES_S, step_s)
            back = np.array([reach, reach // 2, 0])
            frames = moment["frames"] = {"times": (-back * step_s).round(3).tolist()}
            strips.append((frames, [_Glance(trial, row, slot) for row in (step - back).tolist()]))
    # In the order of the race, since a playback cannot go back.
    wanted = sorted({glance for _, glances in strips for glance in glances})
    pictures = {glance: _small(views.frame(glance)) for glance in wanted}
    for frames, glances in strips:
        frames["jpeg"] = _jpeg([pictures[glance] for glance in glances])
    return b"tournamentMoments(%b);\n" % to_json({"id": record.order.id, "moments": moments})


def _steps_back(put_there: Bools, seconds: float, step_s: float) -> int:
    """From the row after these: that long, or only to where the car was last put down."""
    before = put_there[::-1][: round(seconds / step_s)]
    return int(before.argmax()) + 1 if before.any() else len(before)


class _Glance(NamedTuple):
    trial: int
    row: int
    slot: int


class _Views:
    """What each car had before it: its own camera's pictures, or else a driver's view."""

    def __init__(self, record: HeatRecord, trials: Sequence[TrialSteps]) -> None:
        self._record, self._trials = record, trials
        self._world = world_spec_of(record.order)
        cameras = self._world.vehicle.cameras
        self._cameras = [
            next(filter(cameras.get, entrant.sensors), None) for entrant in record.order.entrants
        ]
        self._begun: int | None = None
        """The trial that the playback is in."""

    def is_seen(self, slot: int) -> bool:
        return self._cameras[slot] is not None and self._record.order.simulator == "builtin"

    def frame(self, glance: _Glance) -> Pixels:
        trial, row, slot = glance
        if (camera := self._cameras[slot]) is None:
            return self._drivers_view(self._trials[trial], slot, row)
        if self._begun != trial:
            self._playback.begin(trial, self._trials[trial])
            self._begun = trial
        eyes = self._playback.read(camera, slot, row)
        left: Pixels = eyes.reshape(-1, *eyes.shape[-3:])[0]
        return left

    def _drivers_view(self, steps: TrialSteps, slot: int, row: int) -> Pixels:
        world, now = self._world, slice(row, row + 1)
        moment = TrialSteps(steps.cars[now], steps.traffic[now], steps.wall_clock[now])
        bodies = logged_bodies(moment, world.vehicle.step_s)
        bodies["shown"][0, slice(world.cars) if world.contact == "none" else slot] = False
        eye = _DRIVERS_EYE.model_copy(update={"up_m": world.vehicle.body.height_m})
        mount = np.array(bodies[["x", "y", "yaw"]][0, slot].tolist())
        scenery = scenery_of(world.track, world.palette)
        return video_frame(eye, mount, (scenery, self._solids, bodies))

    @functools.cached_property
    def _playback(self) -> Playback:
        return Playback(self._record)

    @functools.cached_property
    def _solids(self) -> Solids:
        return solids_of(self._world)


def _small(frame: Pixels) -> Pixels:
    height, width = frame.shape[:2]
    scale = min(_FRAME_PX[0] / width, _FRAME_PX[1] / height)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    # Down to half the size, the quicker method still takes in every pixel.
    method = cv2.INTER_LINEAR if scale > 0.5 else cv2.INTER_AREA
    return np.asarray(cv2.resize(frame, size, interpolation=method), np.uint8)


def _jpeg(frames: Sequence[Pixels]) -> str:
    """The frames side by side. A fourth channel is dropped."""
    strip = cv2.cvtColor(cv2.hconcat(frames), cv2.COLOR_RGB2BGR)
    options = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY]
    return encode(cv2.imencode(".jpg", strip, options)[1].tobytes())
