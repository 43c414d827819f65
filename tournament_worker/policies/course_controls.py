"""How the IERG5350 course's steering and pedal drive a DeepRacer, which takes a speed."""

from pydantic import Field

from tournament_worker.base.section import Section

STEERING_DEG = -30.0
"""At an output of +1, which in the course is to the right."""
NETWORK_RATE_HZ = 15
"""A translated network has the effect of its pedal in each step built in."""


class CourseOptions(Section):
    max_speed: float = Field(2.0, ge=0.1, le=4)
    acceleration: float = Field(3.0, gt=0, le=1000)
    """How fast a full pedal changes the commanded speed, in m/s²."""
