"""What a user probably meant by a name that is not known."""

import difflib
import re
from collections.abc import Collection

NEAR_MISS = 0.8
"""A likeness at which a word is taken for a typing error, and not for another word."""


def fold(word: str) -> str:
    """`Round-Robin`, `roundRobin` and `round robin` are all `round_robin`."""
    return re.sub(r"[\s_-]", "", word.casefold())


def closest(word: str, known: Collection[str], likeness: float = 0.6) -> str | None:
    """The known name most like `word`, if it has at least this `likeness`, from 0 to 1."""
    by_fold = {fold(name): name for name in sorted(known)}
    close = difflib.get_close_matches(fold(word[:100]), by_fold, n=1, cutoff=likeness)
    return by_fold[close[0]] if close else None


def did_you_mean(word: str, known: Collection[str]) -> str:
    """A sentence, after a space, to end the message about an unknown name."""
    if meant := closest(word, known):
        return f" Did you mean {meant!r}?"
    return f" Choose from: {', '.join(sorted(known))}." if 0 < len(known) <= 30 else ""
