"""The `season` section of a league's file."""

from collections import Counter
from itertools import pairwise
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, JsonValue, field_validator

from tournament_worker.base.section import Section, Several

Points: TypeAlias = Annotated[float, Field(ge=0, le=1e9)]
MAX_ITEMS = 2_000
"""In each list of the section."""


class PassMarks(Section):
    """Each mark but `points` is one value for every track, or a value by the track's name."""

    points: Points | None = None
    time_s: float | dict[str, float] | None = None
    lap_s: float | dict[str, float] | None = None
    completion: float | dict[str, float] | None = None

    @field_validator("time_s", "lap_s", "completion")
    @classmethod
    def _names_each_track_once(cls, mark: float | dict[str, float] | None) -> object:
        tracks = Counter(map(str.casefold, mark) if isinstance(mark, dict) else ())
        if len(tracks) > MAX_ITEMS:
            raise ValueError(f"it is past the limit of {MAX_ITEMS:,} tracks")
        if twice := [track for track, count in tracks.items() if count > 1]:
            raise ValueError(f"the track {twice[0]!r:.60} is there twice; keep one")
        return mark

    @field_validator("time_s", "lap_s")
    @classmethod
    def _is_a_time(cls, mark: float | dict[str, float] | None) -> object:
        if any(value <= 0 for value in _values(mark)):
            raise ValueError("a time to beat is a number of seconds above 0")
        return mark

    @field_validator("completion")
    @classmethod
    def _is_a_fraction(cls, mark: float | dict[str, float] | None) -> object:
        if not all(0 < value <= 1 for value in _values(mark)):
            raise ValueError("completion is a fraction above 0 and up to 1; write 80% as 0.8")
        return mark


class SeasonSpec(Section):
    rounds: dict[str, dict[str, JsonValue] | None] = Field(default_factory=dict)
    """By the name of a round, the keys of the file that it replaces."""
    points: tuple[Points, ...] | None = Field(None, min_length=1, max_length=MAX_ITEMS)
    """By place in a round. By default they fall in equal steps from 100, and never reach 0."""
    drop_worst: int = Field(0, ge=0)
    """How many of each entrant's rounds do not count. One always does."""
    late_joiners: Literal["zero", "last", "average"] = "zero"
    """What a round before an entrant's first hand-in is worth."""
    pace_cars: Several[str] = Field((), max_length=MAX_ITEMS)
    """Entrants that race, but take no place, no points and no grade."""
    roster: str | None = Field(None, min_length=1)
    """A CSV file of everyone who should hand in."""
    pass_marks: PassMarks = PassMarks()

    @field_validator("points")
    @classmethod
    def _never_rise(cls, points: tuple[float, ...] | None) -> object:
        if any(better < worse for better, worse in pairwise(points or ())):
            raise ValueError("points start with the winner's, and may not rise from there")
        return points


def _values(mark: float | dict[str, float] | None) -> list[float]:
    return list(mark.values()) if isinstance(mark, dict) else [] if mark is None else [mark]
