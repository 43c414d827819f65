"""How the IERG5350 course's steering and pedal drive a DeepRacer, which takes a speed."""

from pydantic import Field

from tournament_worker.base.section import Section
from tournament_worker.vehicles.car import MAX_SPEED_MPS, MAX_STEERING_DEG, MIN_SPEED_MPS, STEP_S

STEERING_DEG = -MAX_STEERING_DEG
"""At an output of +1, which in the course is to the right."""


class CourseOptions(Section):
    max_speed: float = Field(2.0, ge=MIN_SPEED_MPS, le=MAX_SPEED_MPS)
    acceleration: float = Field(3.0, gt=0, le=1000)
    """How fast a full pedal changes the commanded speed, in m/s²."""

    @property
    def pedal_mps(self) -> float:
        return self.acceleration * STEP_S
