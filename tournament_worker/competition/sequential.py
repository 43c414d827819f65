"""A sequential test of which of two entrants is better, valid however often it is consulted.

A gambler backs one entrant at even odds, staking a fixed share of their purse on every sample. If
that entrant is no better, the purse is a non-negative supermartingale, so by Ville's inequality its
chance of ever growing k-fold is at most 1/k. The same holds for the mean purse of several gamblers
with different stakes, which spares the user from guessing the size of the difference.
"""

from collections.abc import Iterable

STAKES = (0.1, 0.25, 0.5, 0.75, 0.9, 1.0)

_RICH = 1e100
"""Far above any threshold. Capping a purse keeps it finite, and can only make the test safer."""


class SequentialTest:
    """If two entrants are equal, it names a better one with a chance of at most 1 - confidence."""

    def __init__(self, confidence: float) -> None:
        self._threshold = 2 / (1 - confidence)  # Half of the risk for each entrant.
        self._purses = [[1.0] * len(STAKES), [1.0] * len(STAKES)]

    def add(self, leads: Iterable[int]) -> None:
        """Each sample is 1 if the first entrant won it, -1 if the second did, and else 0."""
        for lead in leads:
            self._purses = [_after(self._purses[0], lead), _after(self._purses[1], -lead)]

    @property
    def better(self) -> int | None:
        """0 for the first entrant, 1 for the second, and None while it is open."""
        return next((side for side in (0, 1) if self._decides(self._purses[side])), None)

    def fewest_more(self) -> int:
        """How many more samples it needs, even if one entrant wins them all."""
        purses, samples = self._purses, 0
        while not any(map(self._decides, purses)):
            purses, samples = [_after(side, 1) for side in purses], samples + 1
        return samples

    def _decides(self, purses: list[float]) -> bool:
        return sum(purses) / len(purses) >= self._threshold


def _after(purses: list[float], lead: int) -> list[float]:
    return [
        min(purse * (1 + stake * lead), _RICH) for purse, stake in zip(purses, STAKES, strict=True)
    ]
