"""What a child must be told to build a Python entrant's policy."""

import json
from typing import Any, NamedTuple

from tournament_worker.base.cache import asset_file
from tournament_worker.base.parsing.decimal_commas import with_points
from tournament_worker.base.parsing.validation import validate
from tournament_worker.policies.course_controls import STEERING_DEG, CourseOptions

LAUNCH_FILE = ".launch.json"
NATIVE_FACTORY = "make_policy"


class Launch(NamedTuple):
    """Which file and function make the policy. It is stored in the asset, beside the files."""

    file: str
    factory: str

    @classmethod
    def of(cls, asset: str) -> "Launch":
        return cls(**json.loads(asset_file(asset, LAUNCH_FILE)))

    def arguments(
        self, options: dict[str, Any], step_s: float
    ) -> tuple[str, dict[str, Any], dict[str, float]]:
        """The arguments of `make` in the entrant's process."""
        if self.factory == NATIVE_FACTORY:
            return self.factory, options, {}
        course = validate(CourseOptions, with_points(options), "options")
        figures = {
            "steering_deg": STEERING_DEG,
            "pedal_mps": course.acceleration * step_s,
            "max_speed_mps": course.max_speed,
        }
        return self.factory, {}, figures
