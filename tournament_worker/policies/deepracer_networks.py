"""The layers of the networks that `neural_network` names. Each ends in a ReLU, and none pads."""

from typing import NamedTuple


class Window(NamedTuple):
    """A convolution."""

    filters: int
    kernel: int
    stride: int


class Branch(NamedTuple):
    """What one sensor passes through. On a picture, a dense layer mixes each pixel's channels."""

    convolutions: tuple[Window, ...]
    dense: tuple[int, ...] = ()


class Architecture(NamedTuple):
    camera: Branch
    stereo: Branch
    shared: tuple[int, ...]
    """The dense layers after the branches are joined."""

    def for_picture(self, sensor: str) -> Branch:
        return {"observation": _SHALLOW, "STEREO_CAMERAS": self.stereo}.get(sensor, self.camera)


def _branch(*windows: tuple[int, int, int], dense: tuple[int, ...] = ()) -> Branch:
    return Branch(tuple(Window(*window) for window in windows), dense)


_SHALLOW = _branch((32, 8, 4), (64, 4, 2), (64, 3, 1))
_STEREO = _branch((32, 3, 1), (64, 3, 2), (64, 3, 1), (128, 3, 2), (128, 3, 1))
LIDAR_BRANCH = _branch(dense=(256, 256))
SAC_UNITS = 256
"""SAC's head has a dense layer of its own before the outputs."""
NETWORKS = {
    "DEEP_CONVOLUTIONAL_NETWORK_SHALLOW": Architecture(_SHALLOW, _SHALLOW, (512,)),
    "DEEP_CONVOLUTIONAL_NETWORK": Architecture(
        _branch((32, 5, 2), (32, 3, 1), (64, 3, 2), (64, 3, 1), dense=(64,)), _STEREO, (512,)
    ),
    "DEEP_CONVOLUTIONAL_NETWORK_DEEP": Architecture(
        _branch((32, 8, 4), (32, 4, 2), (64, 4, 2), (64, 3, 1), dense=(512, 512)),
        _STEREO,
        (256, 128),
    ),
}
