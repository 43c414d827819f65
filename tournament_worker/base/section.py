"""What every part of the tournament file has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Immutable, and strict about keys: a misspelt one must not be ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
