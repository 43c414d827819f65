"""Video: whether frames can be encoded as H.264, and read back."""

import tempfile
from pathlib import Path

import numpy as np

from tournament_worker.cli.diagnosis.finding import Finding
from tournament_worker.outputs.video.size import HEIGHT, WIDTH

_FRAMES = 5
_REMEDY = (
    "Install the wheels of av, which hold libx264, and of opencv-python-headless. "
    "Or race with `video: none`."
)


def check_video() -> Finding:
    try:
        import av

        from tournament_worker.outputs.video.encoder import encode
    except ImportError as error:
        return Finding("FAILED", str(error), _REMEDY)
    frames = [np.full((HEIGHT, WIDTH, 4), 40 * n, np.uint8) for n in range(_FRAMES)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "probe.mp4")
        try:
            encode(frames, path, rate_hz=15)
            with av.open(str(path)) as container:
                decoded = sum(1 for _ in container.decode(video=0))
        except (av.FFmpegError, ValueError) as error:  # An unknown codec is a ValueError.
            return Finding("FAILED", f"H.264 cannot be encoded: {error}", _REMEDY)
    if decoded != _FRAMES:
        return Finding("FAILED", f"{decoded} of {_FRAMES} frames came back", _REMEDY)
    return Finding("ok", f"encoded and decoded H.264 with PyAV {av.__version__}")
