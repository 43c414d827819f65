"""The `sweep` section: one parameter of the conditions, at some values or split into buckets."""

import math
from itertools import pairwise
from typing import Self

from pydantic import Field, field_validator, model_validator

from tournament_worker.base.section import Section, Several
from tournament_worker.spec.conditions import LIMITS

MAX_BUCKETS = 1000


class Sweep(Section):
    parameter: str
    min: float | None = None
    max: float | None = None
    step: float | None = Field(None, gt=0)
    """The width of a bucket. The last one ends at `max`, and may be narrower."""
    values: Several[float] = Field((), max_length=MAX_BUCKETS)
    """Exact values, in place of the three keys above."""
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
        if self.values:
            if (self.min, self.max, self.step) != (None, None, None):
                raise ValueError("give values, or else min, max and step; not both")
            if not low <= min(self.values) <= max(self.values) <= high:
                raise ValueError(f"keep the values of {self.parameter} from {low:g} to {high:g}")
            return self
        if self.min is None or self.max is None or self.step is None:
            raise ValueError("give values, or else all of min, max and step")
        if self.min > self.max:
            raise ValueError("min is above max; swap them")
        if self.min < low or self.max > high:
            raise ValueError(f"keep min and max of {self.parameter} from {low:g} to {high:g}")
        if (self.max - self.min) / self.step > MAX_BUCKETS:
            raise ValueError(f"step makes more than {MAX_BUCKETS} buckets; make it larger")
        return self

    @property
    def buckets(self) -> list[tuple[float, float]]:
        if self.min is None or self.max is None or self.step is None:
            return [(value, value) for value in sorted(set(self.values))]
        count = max(1, math.ceil((self.max - self.min) / self.step - 1e-9))
        edges = [round(self.min + index * self.step, 12) for index in range(count)]
        return list(pairwise([*edges, self.max]))
