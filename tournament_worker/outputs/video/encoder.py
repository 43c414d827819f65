"""H.264 in MP4, as browsers play it."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from tournament_worker.base.arrays import Pixels

QUICK = {"preset": "ultrafast", "crf": "28"}
STEADY = {"preset": "ultrafast", "qp": "26"}
"""For pictures that are all about as busy. It spares x264 a trial of each, a third of its work."""
FINE = {"preset": "superfast", "crf": "25"}
"""For a film that is shown large."""
_X264 = {"g": "150", "colorspace": "smpte170m"}
"""OpenCV converts by BT.601, which is `smpte170m`; untagged, some players would assume BT.709."""
_RUN_FRAMES = 16
"""Frames are drawn and encoded in runs. Taking turns for each would thrash the CPU's cache."""


def encode(
    frames: Iterable[Pixels], path: Path, rate_hz: int, quality: dict[str, str] = QUICK
) -> None:
    """Write RGBA frames, if there are any. The index comes first, so playing can start at once."""
    waiting = iter(frames)
    if (first := next(waiting, None)) is None:
        return
    height, width = first.shape[:2]
    with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", rate=rate_hz, options=_X264 | quality)
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        stream.codec_context.thread_count = 1
        converted = _converted(itertools.chain([first], waiting), width, height)
        for index, frame in enumerate(converted):
            frame.pts = index
            container.mux(stream.encode(frame))  # x264 keeps a copy.
        container.mux(stream.encode(None))


def _converted(frames: Iterator[Pixels], width: int, height: int) -> Iterator[av.VideoFrame]:
    """Convert frames to YUV a few at a time, in one buffer that each run overwrites."""
    buffer = np.empty((_RUN_FRAMES, height * 3 // 2, width), np.uint8)
    views = [av.VideoFrame.from_numpy_buffer(planes, format="yuv420p") for planes in buffer]
    while run := [
        cv2.cvtColor(frame, cv2.COLOR_RGBA2YUV_I420, dst=planes)
        for planes, frame in zip(buffer, frames, strict=False)
    ]:
        yield from views[: len(run)]
