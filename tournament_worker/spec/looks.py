"""The colours of the scene."""

from typing import Annotated, TypeAlias

from pydantic import Field

from tournament_worker.base.section import Section

Level: TypeAlias = Annotated[int, Field(ge=0, le=255)]
Colour: TypeAlias = tuple[Level, Level, Level]


class Palette(Section):
    """RGB as the camera sees it. The defaults are medians of frames from DeepRacer's camera."""

    road: Colour = (38, 52, 68)
    border: Colour = (232, 232, 226)
    dashes: Colour = (240, 148, 6)
    grass: Colour = (99, 142, 109)
    walls: Colour = (38, 66, 81)
    sky: Colour = (178, 178, 178)
