"""What a user probably meant by a name that is not known."""

import difflib
import re
from collections.abc import Collection

NEAR_MISS = 0.8
"""A likeness at which a word is taken for a typing error, and not for another word."""
_WORD = re.compile(r"[A-Z0-9]+(?![a-z])|[A-Z]?[a-z0-9]+")
_SLIP = 0.75
"""The likeness of a short word to itself with one letter wrong."""
_EASILY_FORGOTTEN = {"dr", "eval", "oa", "h2b", "is", "enable", "of", "max"}
_EASILY_FORGOTTEN |= {"s", "m", "mps", "mps2", "deg", "rad", "hz", "kg"}


def fold(word: str) -> str:
    """`Round-Robin`, `roundRobin` and `round robin` are all `round_robin`."""
    return re.sub(r"[\s_-]", "", word.casefold())


def closest(word: str, known: Collection[str], likeness: float = 0.6) -> str | None:
    """The known name most like `word`, if it has at least this `likeness`, from 0 to 1."""
    by_fold = {fold(name): name for name in sorted(known)}
    close = difflib.get_close_matches(fold(word[:100]), by_fold, n=1, cutoff=likeness)
    return by_fold[close[0]] if close else None


def meant_key(key: str, known: Collection[str]) -> str | None:
    """The known key of which this is a misspelling, and never one that merely looks like it.

    Keys that differ in a whole word, as `NUMBER_OF_RESETS` and `NUMBER_OF_TRIALS` do, mean
    different things. Only a prefix or a unit may be missing.
    """
    words = _words(key[:100])
    vocabulary = {word for name in known for word in _words(name)}

    def is_misspelt(name: str) -> bool:
        if sorted(fold(key)) == sorted(fold(name)):  # The words may have run together.
            return True
        unmatched = _words(name)
        for word in words:
            same = [word, f"{word}s", word.removesuffix("s")]
            found = next((each for each in same if each in unmatched), None)
            if not found and word not in vocabulary:
                found = closest(word, unmatched, _SLIP) or _abbreviated(word, unmatched)
            if not found:
                return False
            unmatched.remove(found)
        return _EASILY_FORGOTTEN.issuperset(unmatched)

    return closest(key, list(filter(is_misspelt, known)), 0) if words else None


def key_hint(key: str, known: Collection[str]) -> str:
    """A sentence, after a space, to end the message about an unknown key."""
    return f" Did you mean {meant!r}?" if (meant := meant_key(key, known)) else choices(known)


def near_miss(key: str, absent: Collection[str]) -> str | None:
    """Where other tools' keys are ignored: the refusal of one that is too like an `absent` key."""
    if not closest(key, absent, NEAR_MISS):
        return None
    if meant := meant_key(key, absent):
        return f"{key[:100]} is not known. Did you mean {meant}?"
    return f"{key[:100]} is not known. Remove it, or correct it.{choices(absent)}"


def did_you_mean(word: str, known: Collection[str]) -> str:
    """A sentence, after a space, to end the message about an unknown name."""
    if meant := closest(word, known):
        return f" Did you mean {meant!r}?"
    return choices(known)


def choices(known: Collection[str]) -> str:
    """A sentence, after a space, that lists the known names unless they are too many."""
    return f" Choose from: {', '.join(sorted(known))}." if 0 < len(known) <= 30 else ""


def _abbreviated(word: str, known: Collection[str]) -> str | None:
    """The known word that begins this one, as `dist` does `distance`, or that this one begins."""
    alike = (each for each in known if word.startswith(each) or each.startswith(word))
    return next((each for each in alike if min(len(word), len(each)) >= 3), None)


def _words(key: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(key)]
