"""Whether two entrants are told apart: one answer from the wins, the times and `until`."""

import math
from collections.abc import Sequence
from statistics import NormalDist

from tournament_worker.competition.fixtures import Match, StageContext
from tournament_worker.competition.time_evidence import WINS_AND_TIMES, TimeEvidence, discoveries

CONFIDENCE = 0.95

_UNSURE = 0.97
"""The highest chance shown for a pair that is not told apart."""

_NORMAL = NormalDist()


class Certainty:
    """Entrants go by their index. All pairs share one risk of 1 - CONFIDENCE."""

    def __init__(self, times: TimeEvidence) -> None:
        self._doubts = times.doubts()
        found = discoveries(self._doubts, 1 - CONFIDENCE)
        share = (1 - CONFIDENCE) / math.perm(len(self._doubts), 2)
        self._bar = share * max(found, 1)

    def judge(self, a: int, b: int, by_wins: float, rating_lead: float) -> tuple[float, bool]:
        """The chance that `a` is better than `b`, and whether they are told apart."""
        wins = _z(by_wins)
        times = _z(self._doubts[b, a]) - _z(self._doubts[a, b])
        sure_of_wins = WINS_AND_TIMES * min(by_wins, 1 - by_wins) <= self._bar
        sure_of_times = abs(times) >= -_z(self._bar)
        if wins * times >= 0:
            z = max(wins, times, key=abs)
            apart = sure_of_wins or (sure_of_times and times * rating_lead >= 0)
        elif sure_of_wins != sure_of_times:
            z = wins if sure_of_wins else times
            apart = z * rating_lead >= 0
        else:
            z, apart = wins + times, False
        chance = _NORMAL.cdf(z)
        return (chance if apart else unsure(chance)), bool(apart)


def unsure(chance: float) -> float:
    return min(max(chance, 1 - _UNSURE), _UNSURE)


def _z(chance: float) -> float:
    return _NORMAL.inv_cdf(min(max(chance, 1e-15), 1 - 1e-15))


class Tested:
    """Holds each pair that a stage's `until` tested to the end."""

    def __init__(self, context: StageContext, matches: Sequence[Match]) -> None:
        self._better: dict[frozenset[str], str | None] = {}
        self._still_in: set[str] = set()
        """In a time trial. Each of them was tested against each other."""
        for match in matches if context.rules.until else ():
            if context.format != "time_trial":
                if match.fixtures:
                    self._better[frozenset(match.names)] = match.better
            elif match.better:
                self._better[frozenset((*match.names, match.better))] = match.better
            else:
                self._still_in.update(match.names)

    def __contains__(self, pair: frozenset[str]) -> bool:
        return pair in self._better or pair <= self._still_in

    def better(self, pair: frozenset[str]) -> str | None:
        return self._better.get(pair)
