"""The `format` and `stages` keys: who races whom."""

from typing import Literal

from pydantic import Field

from tournament_worker.spec.base import Section


class Stage(Section):
    format: Literal["time_trial", "round_robin"] = "round_robin"
    repeats: int = Field(1, ge=1)
