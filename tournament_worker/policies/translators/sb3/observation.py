"""Writes the graph's inputs, and lays them out as the policy saw its observations."""

from typing import Literal

import numpy as np

from tournament_worker.base.errors import InputError
from tournament_worker.policies.network.description import Feed, ImageFeed, MemoryFeed
from tournament_worker.policies.translators.graph_builder import GraphBuilder
from tournament_worker.policies.translators.sb3.readings import Reading
from tournament_worker.policies.translators.sb3.spaces import Box

StackStart = Literal["zeros", "first"]
"""What stands in for the steps before a trial's first."""


class Inputs:
    def __init__(
        self,
        graph: GraphBuilder,
        source: str,
        scales_images: bool,
        pixels: int | None,
        stack_start: StackStart | None,
    ) -> None:
        self._graph, self._source = graph, source
        self._scales_images, self._pixels, self._stack_start = scales_images, pixels, stack_start
        self.feeds: dict[str, Feed] = {}
        self.memories: dict[str, str] = {}
        """The graph's further outputs, by name."""
        self.notes: set[str] = set()

    def add(self, key: str | None, box: Box, reading: Reading) -> str:
        """The value that the policy's features extractor gets for this box."""
        graph, name = self._graph, "observation" if key is None else f"observation/{key}"
        start = self._stack_start or ("first" if reading.has_step_axis else "zeros")
        if reading.steps > 1:
            filling = "zeros" if start == "zeros" else "copies of the first step"
            self.notes.add(f"a stack of {reading.steps} steps starts as {filling} (stack_start)")
        parts = []
        for index, feed in enumerate(reading.feeds):
            part = f"{name} {index}" if len(reading.feeds) > 1 else name
            if isinstance(feed, ImageFeed):
                value = self._picture(part, feed, box, reading.steps, start)
            else:
                value = self._input(part, feed)
                if reading.steps > 1:
                    value = self._stacked(part, value, feed.shape[0], reading.steps, start)
            parts.append(graph.add("Flatten", value))
        return self._shaped(graph.add("Concat", *parts, axis=1), *box.shape)

    def _input(self, name: str, feed: Feed) -> str:
        self.feeds[name] = feed
        return self._graph.input(name, feed.shape)

    def _shaped(self, value: str, *shape: int) -> str:
        return self._graph.add("Reshape", value, self._graph.constant([0, *shape], np.int64))

    def _picture(self, name: str, feed: ImageFeed, box: Box, steps: int, start: StackStart) -> str:
        white = 1 if box.is_image and self._scales_images else self._white(box)
        layout = {"stack": steps, "starts_black": start == "zeros"}
        feed = feed.model_copy(update={"scale": white / 255, "divides": True, **layout})
        value = self._input(name, feed)
        if len(box.shape) > 3 and box.shape[-1] == 3:  # Each frame has its colours last.
            frames = self._shaped(value, -1, 3, feed.height, feed.width)
            return self._graph.add("Transpose", frames, perm=[0, 1, 3, 4, 2])
        return value

    def _white(self, box: Box) -> int:
        if 255 in box.high or box.bounds == (0, 1):
            return 255 if 255 in box.high else 1
        if self._pixels is None:
            raise InputError(
                f"{self._source} takes pictures of {box}. If their pixels ran from 0, set "
                "options.pixels to the value of white, 1 or 255. If not, export it to ONNX with "
                "its own scaling inside."
            )
        return self._pixels

    def _stacked(self, name: str, newest: str, width: int, steps: int, start: StackStart) -> str:
        """The graph hands its earlier steps back to itself. They are zeros when a trial starts."""
        graph, kept = self._graph, width * (steps - 1)
        past = self._input(f"{name} before", MemoryFeed(output=f"{name} kept", shape=(kept,)))
        if start == "first":
            begun = self._input(f"{name} begun", MemoryFeed(output=f"{name} begins", shape=(1,)))
            is_first = graph.add("Sub", graph.constant(1), begun)
            copies = graph.add("Concat", *[newest] * (steps - 1), axis=1)
            past = graph.add("Add", past, graph.add("Mul", copies, is_first))
            self.memories[f"{name} begins"] = graph.add("Add", begun, is_first)
        stack = graph.add("Concat", past, newest, axis=1)
        sizes = graph.constant([width, kept], np.int64)
        self.memories[f"{name} kept"] = graph.add_many("Split", [stack, sizes], 2, axis=1)[1]
        return stack
