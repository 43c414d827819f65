"""Named parameters of a trial: each a constant, or a sampler that the trial's seed draws from."""

from typing import Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from tournament_worker.base.section import Section
from tournament_worker.base.seeds import generator


class Sampler(Section):
    """Exactly one of `uniform: [low, high]`, `gaussian: [mean, sd]`, `ranges: [[low, high], …]`."""

    uniform: tuple[float, float] | None = None
    gaussian: tuple[float, float] | None = None
    ranges: tuple[tuple[float, float], ...] | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _one_valid_kind(self) -> Self:
        if [self.uniform, self.gaussian, self.ranges].count(None) != 2:
            raise ValueError("give exactly one of uniform, gaussian and ranges")
        if self.gaussian and self.gaussian[1] < 0:
            raise ValueError("gaussian is [mean, standard deviation], and the latter is negative")
        if any(low > high for low, high in self.spans):
            raise ValueError("a range is [low, high]; swap its two numbers")
        return self

    @property
    def spans(self) -> tuple[tuple[float, float], ...]:
        return self.ranges or ((self.uniform,) if self.uniform else ())

    def draw(self, random: np.random.Generator) -> float:
        if self.gaussian:
            return float(random.normal(*self.gaussian))
        widths = np.array([high - low for low, high in self.spans])
        chances = widths / widths.sum() if widths.any() else None
        return float(random.uniform(*self.spans[random.choice(len(widths), p=chances)]))


Parameter: TypeAlias = float | Sampler

LIMITS = {
    "grip": (0.05, 5.0),
    "mass": (0.2, 5.0),
    "motor": (0.05, 5.0),
    "command_delay_s": (0.0, 0.5),
    "command_jitter_s": (0.0, 0.05),
    "sensor_noise": (0.0, 1.0),
    "lighting": (0.0, 4.0),
    "colours": (0.0, 1.0),
    "start_along_m": (-0.3, 0.3),
    "start_across_m": (-0.3, 0.3),
    "start_yaw_deg": (-180.0, 180.0),
}
"""What each parameter may be. A gaussian's tails are clipped to this."""


class DrawnConditions(Section):
    """One trial's values. The start pose has one for each slot; the rest hold for the field."""

    grip: float = 1.0
    mass: float = 1.0
    motor: float = 1.0
    command_delay_s: float = 0.0
    command_jitter_s: float = 0.0
    sensor_noise: float = 0.0
    lighting: float = 1.0
    colours: float = 0.0
    start_along_m: tuple[float, ...] = ()
    start_across_m: tuple[float, ...] = ()
    start_yaw_deg: tuple[float, ...] = ()


class Conditions(Section):
    """The `conditions` section. Its defaults make seeds matter to a deterministic policy."""

    grip: Parameter = 1.0
    """Factor on tyre friction; `mass` and `motor` are factors too."""
    mass: Parameter = 1.0
    motor: Parameter = 1.0
    command_delay_s: Parameter = 0.0
    """Added to the car's own delay."""
    command_jitter_s: Parameter = 0.011
    """Deviation of each command's delay: 95% of DeepRacer's 67 ms steps are under 85 ms."""
    sensor_noise: Parameter = 0.0
    """Standard deviation: a fraction of full scale for cameras, and metres for the lidar."""
    lighting: Parameter = 1.0
    """Factor on brightness."""
    colours: Parameter = 0.0
    """How far the scene's colours are mixed towards a seeded random set: 0 not at all, 1 wholly."""
    start_along_m: Parameter = Sampler(uniform=(-0.02, 0.02))
    start_across_m: Parameter = Sampler(uniform=(-0.02, 0.02))
    start_yaw_deg: Parameter = Sampler(uniform=(-2.0, 2.0))

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        for name, (low, high) in LIMITS.items():
            for value in _stated_values(getattr(self, name)):
                if not low <= value <= high:
                    raise ValueError(f"{name} is {value:g}; keep it from {low:g} to {high:g}")
        return self

    def draw(self, seed: int, trial: int, cars: int) -> DrawnConditions:
        def value(name: str, slot: int) -> float:
            parameter: Parameter = getattr(self, name)
            if not isinstance(parameter, Sampler):
                return parameter
            low, high = LIMITS[name]
            return min(max(parameter.draw(generator(seed, trial, slot, name)), low), high)

        starts = [name for name in LIMITS if name.startswith("start_")]
        shared = {name: value(name, 0) for name in LIMITS if name not in starts}
        own = {name: [value(name, slot) for slot in range(cars)] for name in starts}
        return DrawnConditions.model_validate(shared | own)


def _stated_values(parameter: Parameter) -> list[float]:
    if not isinstance(parameter, Sampler):
        return [parameter]
    if parameter.gaussian:
        return [parameter.gaussian[0]]
    return [end for span in parameter.spans for end in span]
