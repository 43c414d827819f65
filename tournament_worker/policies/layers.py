"""The `layers` of a torch entrant's metadata: one item for each module of a `Sequential`."""

import math
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from tournament_worker.base.section import Section

Size: TypeAlias = Annotated[int, Field(ge=1, le=65536)]


class Convolution(Section):
    type: Literal["conv"]
    filters: Size
    kernel: Size
    stride: Size = 1
    padding: int = Field(0, ge=0, le=64)


class Pooling(Section):
    type: Literal["avg_pool", "max_pool"]
    kernel: Size
    """Also the stride."""


class Dense(Section):
    type: Literal["dense"]
    units: Size


class Plain(Section):
    type: Literal["flatten", "relu", "tanh", "sigmoid"]


Layer: TypeAlias = Annotated[Convolution | Pooling | Dense | Plain, Field(discriminator="type")]


def shape_after(layer: Layer, shape: tuple[int, ...]) -> tuple[int, ...]:
    """A layer's output shape, without the batch axis. Raises `ValueError` if it cannot fit."""
    match layer, shape:
        case Plain(type="flatten"), _:
            return (math.prod(shape),)
        case Plain(), _:
            return shape
        case Dense(units=units), (_,):
            return (units,)
        case Dense(), _:
            raise ValueError("a dense layer needs a flatten layer before it")
        case Convolution(kernel=kernel, stride=stride, padding=padding) as conv, (_, height, width):
            sides = [(side + 2 * padding - kernel) // stride + 1 for side in (height, width)]
            after = (conv.filters, *sides)
        case Pooling(kernel=kernel), (channels, height, width):
            after = (channels, height // kernel, width // kernel)
        case _:
            raise ValueError(f"a {layer.type} layer needs a picture, not a flat input")
    if min(after) < 1:
        raise ValueError(f"the kernel is larger than the {shape[1]} x {shape[2]} picture")
    return after
