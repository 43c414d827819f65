"""H.264 in MP4, as browsers play it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from tournament_worker.base.arrays import Pixels
from tournament_worker.outputs.video.size import HEIGHT, WIDTH

_X264 = {"preset": "ultrafast", "crf": "28", "g": "150", "colorspace": "smpte170m"}
"""OpenCV converts by BT.601, which is `smpte170m`; untagged, some players would assume BT.709."""
_RUN_FRAMES = 48
"""Frames are drawn and encoded in runs. Taking turns for each would thrash the CPU's cache."""


def encode(frames: Iterable[Pixels], path: Path, rate_hz: int) -> None:
    """Write RGBA frames, one for each step. The index comes first, so playing can start at once."""
    with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", rate=rate_hz, options=_X264)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        stream.codec_context.thread_count = 1
        for run in _converted_runs(frames):
            for planes in run:  # x264 keeps a copy.
                frame = av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def _converted_runs(frames: Iterable[Pixels]) -> Iterator[Pixels]:
    """Convert frames to YUV a few at a time, in one buffer that each run overwrites."""
    buffer = np.empty((_RUN_FRAMES, HEIGHT * 3 // 2, WIDTH), np.uint8)
    waiting = iter(frames)
    while run := [
        cv2.cvtColor(frame, cv2.COLOR_RGBA2YUV_I420, dst=planes)
        for planes, frame in zip(buffer, waiting, strict=False)
    ]:
        yield buffer[: len(run)]
