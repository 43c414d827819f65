"""What a check found."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    state: Literal["ok", "absent", "FAILED"]
    """What is `absent` is optional, and neither installed nor configured."""
    detail: str
    remedy: str = ""
