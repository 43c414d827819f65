"""One item of the `entrants` list, as the user wrote it."""

from pydantic import Field, JsonValue

from tournament_worker.base.section import Section


class EntrantSpec(Section):
    model: str = Field(min_length=1)
    """`builtin:NAME`, `ros:`, a path, an `s3://` URI or a glob."""
    name: str | None = Field(None, min_length=1, max_length=200)
    """By default the model's folder or file name."""
    checkpoint: str = "best"
    options: dict[str, JsonValue] = Field(default_factory=dict)
