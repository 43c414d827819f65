"""The options of `lidar` in `options.sensors`: what a network's scans held in training."""

from collections.abc import Mapping

from pydantic import Field

from tournament_worker.base.errors import InputError
from tournament_worker.base.section import Section

VECTOR_LIMIT = 2**16
"""How many numbers an input may have, unless it is a picture."""


class ScanOptions(Section):
    beams: int | None = Field(None, ge=2, le=VECTOR_LIMIT)
    """Spread evenly from the car's first ray to its last. By default, the car's own rays."""
    noise_m: float = Field(0.0, ge=0, le=1000)
    """The standard deviation of Gaussian noise, on top of the lidar's own."""
    max_m: float | None = Field(None, gt=0, le=1e6)
    """A cap on each range, after the noise."""


def has_scan_options(sensors: object) -> bool:
    """Whether a value of `sensors`, as the user wrote it, gives `lidar` a mapping of options."""
    if isinstance(sensors, list | tuple):
        return any(map(has_scan_options, sensors))
    return isinstance(sensors, Mapping) and isinstance(sensors.get("lidar"), Mapping)


def refuse_scan_options(options: Mapping[str, object], who: str) -> None:
    if has_scan_options(options.get("sensors")):
        raise InputError(
            f"options.sensors: only a model file takes options for its lidar. {who} gets the "
            "car's whole scan: ask for `lidar` alone, and pick the beams in its own code."
        )
