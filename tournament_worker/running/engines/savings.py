"""Counts the decisions that an engine did not have to compute."""

import logging
from dataclasses import dataclass

_log = logging.getLogger(__name__)


@dataclass
class Savings:
    """The counts depend on how the heats were dealt out, so no output holds them."""

    decisions: int = 0
    repeated: int = 0

    def log(self) -> None:
        if self.repeated:
            counts = f"{self.decisions - self.repeated:,} of {self.decisions:,}"
            _log.info("%s decisions were computed. The rest repeated one of those.", counts)
