"""The `sweep` section: one parameter of the conditions, split into buckets."""

import math
from itertools import pairwise
from typing import Self

from pydantic import Field, field_validator, model_validator

from tournament_worker.spec.base import Section
from tournament_worker.spec.conditions import LIMITS

MAX_BUCKETS = 1000


class Sweep(Section):
    parameter: str
    min: float
    max: float
    step: float = Field(gt=0)
    """The width of a bucket. The last one ends at `max`, and may be narrower."""
    episodes: int = Field(10, ge=1)
    """For each entrant and bucket."""

    @field_validator("parameter")
    @classmethod
    def _is_a_condition(cls, name: str) -> str:
        if name not in LIMITS:
            raise ValueError(f"{name!r} is not a condition; use one of {', '.join(LIMITS)}")
        return name

    @model_validator(mode="after")
    def _valid_range(self) -> Self:
        low, high = LIMITS[self.parameter]
        if self.min > self.max:
            raise ValueError("min is above max; swap them")
        if self.min < low or self.max > high:
            raise ValueError(f"keep min and max of {self.parameter} from {low:g} to {high:g}")
        if (self.max - self.min) / self.step > MAX_BUCKETS:
            raise ValueError(f"step makes more than {MAX_BUCKETS} buckets; make it larger")
        return self

    @property
    def buckets(self) -> list[tuple[float, float]]:
        count = max(1, math.ceil((self.max - self.min) / self.step - 1e-9))
        edges = [round(self.min + index * self.step, 12) for index in range(count)]
        return list(pairwise([*edges, self.max]))
