"""What every model of a user's file has in common."""

from typing import Annotated, TypeAlias, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

Item = TypeVar("Item")
Several: TypeAlias = Annotated[
    tuple[Item, ...], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])
]
"""A list, for which one item may stand alone."""


class Section(BaseModel):
    """Immutable, and strict about keys: a misspelt one must not be ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
