"""The `layers` of a torch entrant's metadata: one item for each module of a `Sequential`."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, TypeAlias, TypeVar

from pydantic import Field

from tournament_worker.base.section import Section

Size: TypeAlias = Annotated[int, Field(ge=1, le=65536)]
Width = TypeVar("Width", int, None)


class Convolution(Section):
    type: Literal["conv", "conv1d"]
    filters: Size
    kernel: Size
    stride: Size = 1
    padding: int = Field(0, ge=0, le=64)

    @property
    def dimensions(self) -> int:
        return 1 if self.type == "conv1d" else 2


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
        case Convolution(), (_, *sides) if len(sides) == layer.dimensions:
            reach = 2 * layer.padding - layer.kernel
            after = (layer.filters, *((side + reach) // layer.stride + 1 for side in sides))
        case Convolution(type="conv1d"), _:
            raise ValueError("a conv1d layer needs a row of numbers, or another conv1d layer's")
        case Pooling(kernel=kernel), (channels, *sides) if sides:
            after = (channels, *(side // kernel for side in sides))
        case _:
            raise ValueError(f"a {layer.type} layer needs a picture, not a flat input")
    if min(after) < 1:
        seen = f"{shape[1]} x {shape[2]} picture" if len(shape) > 2 else f"row of {shape[1]}"
        raise ValueError(f"the kernel is larger than the {seen}")
    return after


def entering_shapes(layers: Sequence[Layer], shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    """The shape that enters each layer, and last the one that comes out."""
    shapes = [shape]
    for index, layer in enumerate(layers):
        try:
            shapes.append(shape_after(layer, shapes[-1]))
        except ValueError as error:
            raise ValueError(f"layers.{index}: {error}") from error
    return shapes


def row_shape(layers: Sequence[Layer], width: Width) -> tuple[int | Width, ...]:
    """The input for a row of numbers. A `conv1d` layer takes it as one channel."""
    return (1, width) if any(layer.type == "conv1d" for layer in layers) else (width,)
