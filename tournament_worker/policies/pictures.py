"""`pixels` and `colour`: what a network's pictures held in training. Options and metadata agree."""

from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator

from tournament_worker.base.section import Section


def _one_or_255(white: int) -> int:
    if white not in (1, 255):
        raise ValueError(f"it is the value of white, 1 or 255, not {white}")
    return white


def _any_spelling(colour: object) -> object:
    return colour.strip().lower().replace("gray", "grey") if isinstance(colour, str) else colour


White: TypeAlias = Annotated[int, AfterValidator(_one_or_255)]
Colour: TypeAlias = Annotated[Literal["grey", "rgb"], BeforeValidator(_any_spelling)]


class PictureOptions(Section):
    pixels: White | None = None
    colour: Colour | None = None
