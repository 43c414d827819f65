"""One item of the `entrants` list, as the user wrote it."""

from pydantic import Field, JsonValue, field_validator, model_validator

from tournament_worker.base.section import Section
from tournament_worker.spec.colour import read_colour


class EntrantSpec(Section):
    model: str = Field(min_length=1)
    """`builtin:NAME`, `ros:`, a path, an `s3://` URI or a glob."""
    name: str | None = Field(None, min_length=1, max_length=200)
    """By default the model's folder or file name."""
    checkpoint: str = "best"
    options: dict[str, JsonValue] = Field(default_factory=dict)
    learns: bool = Field(False, exclude_if=lambda learns: not learns)
    """Whether a Python entrant keeps its state through a pairing's heats."""
    colour: str = ""
    """On films and pages, as `#rrggbb`. Without one, it is given a colour of its own."""

    @model_validator(mode="before")
    @classmethod
    def _either_spelling(cls, data: object) -> object:
        if not isinstance(data, dict) or "color" not in data:
            return data
        if "colour" in data:
            raise ValueError("it has both colour and color; remove one")
        return {"colour" if key == "color" else key: value for key, value in data.items()}

    @field_validator("colour", mode="before")
    @classmethod
    def _as_hex(cls, value: object) -> object:
        if value is None:
            raise ValueError(
                "the colour is empty. In YAML, # starts a comment: write ff8800 or '#ff8800'"
            )
        return read_colour(value) if value and isinstance(value, str) else value


class WrittenEntrant(EntrantSpec):
    """The keys that a file may have."""

    color: str = ""
