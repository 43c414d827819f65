"""Ratings on the Elo scale, from every comparison that the tournament made."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import combinations, groupby

import numpy as np

from tournament_worker.competition.bradley_terry import fit
from tournament_worker.competition.certainty import CONFIDENCE, Certainty, Tested, unsure
from tournament_worker.competition.fixtures import Match, StageContext, fixtures_of
from tournament_worker.competition.formats.grand_prix import QUALIFYING
from tournament_worker.competition.formats.time_trial import run_keys
from tournament_worker.competition.samples import Comparisons, Samples, ranked
from tournament_worker.competition.tally import lead
from tournament_worker.competition.time_evidence import TimeEvidence
from tournament_worker.competition.time_gaps import SeedGaps, time_gaps
from tournament_worker.spec.race import MAX_CARS
from tournament_worker.spec.stages import CARS_PER_HEAT, Stage

MEAN_RATING = 1500.0
ELO_PER_LOGIT = 400 / math.log(10)

_FILLED_FIELD = 128
"""In a larger stage, a sample for every pair that did not meet would take too long to fit."""

_BY_BEST_LAP = Stage(format="time_trial", rank_by="best_lap")
_NO_SAMPLES = Comparisons(np.empty(0, int), np.empty(0, int), np.empty(0))


Stages = Sequence[tuple[StageContext, Sequence[Match]]]


def rate(stages: Stages, by_choix: bool = False) -> "Ratings | None":
    """For a complete tournament. None if no two entrants can be compared."""
    names = set(stages[0][0].field)
    if stages[0][0].rules_version >= 4:  # A walkover says nothing of its winner.
        heats = (
            heat for context, matches in stages for heat in context.heats(fixtures_of(matches))
        )
        names = {car.name for heat in heats for car in heat.cars if car.status != "forfeit"}
    names -= stages[0][0].learners  # They have no one strength, and their heats are no samples.
    compared = any(_rated_matches(*stage, names) for stage in stages)
    return Ratings(stages, names, by_choix) if compared else None


class Ratings:
    """Ratings with their intervals."""

    def __init__(self, stages: Stages, names: Iterable[str], by_choix: bool) -> None:
        self._stages = stages
        self._index = {name: index for index, name in enumerate(sorted(names))}
        # A stored output keeps its figures, which `verify` derives again.
        timed = stages[0][0].rules_version >= 4
        times = TimeEvidence(len(self._index)) if timed else None
        seeds = [seed for stage in stages for seed in self._comparisons(*stage, times)]
        self._certainty = Certainty(times) if times else None
        del times  # In a large field, the fit needs its memory.
        self.seeds = len(seeds)
        self._fit = fit(len(self._index), seeds, by_choix)
        self._margins = self._fit.margins(CONFIDENCE)
        self._tested = [Tested(*stage) for stage in stages]
        self._grids = [_grid_places(*stage) for stage in stages]
        # Each takes a pass over all samples, and every output asks for the same ones.
        self.compare = functools.cache(self._compare)

    def __contains__(self, name: str) -> bool:
        return name in self._index

    def of(self, name: str) -> tuple[float, ...]:
        """The rating, and the low and the high end of its interval."""
        strength, margin = self._fit.strengths[self._index[name]], self._margins[self._index[name]]
        logits = strength, strength - margin, strength + margin
        return tuple(round(MEAN_RATING + ELO_PER_LOGIT * float(each), 1) for each in logits)

    def _compare(self, name: str, rival: str) -> tuple[float, bool]:
        """The chance that `name` is the better, and whether the two are told apart."""
        a, b, pair = self._index[name], self._index[rival], frozenset((name, rival))
        by_wins = self._fit.chance_stronger(a, b)
        if self._certainty is None:
            chance, tested = round(by_wins, 4), any(t.better(pair) for t in self._tested)
            return chance, abs(2 * chance - 1) >= CONFIDENCE or tested

        head_start = sum(g[rival] - g[name] for g in self._grids if name in g and rival in g)
        if head_start * (by_wins - 0.5) > 0:  # The grid would explain those wins.
            by_wins = 0.5
        rating_lead = self.of(name)[0] - self.of(rival)[0]
        chance, apart = self._certainty.judge(a, b, by_wins, rating_lead)
        last = max(context.index for context, _ in self._stages if pair <= context.seeds.keys())
        until = self._stages[last][0].rules.until
        if until and pair in self._tested[last]:
            better = self._tested[last].better(pair)
            if better is None or (apart and (chance > 0.5) != (better == name)):
                chance, apart = unsure(chance), False
            else:
                least, apart = (1 + until.confidence) / 2, True
                chance = max(chance, least) if better == name else min(chance, 1 - least)
        return round(chance, 4), apart

    def _comparisons(
        self, context: StageContext, matches: Sequence[Match], times: TimeEvidence | None
    ) -> Iterator[Samples]:
        """A stage's samples. On the way, its times are added to the evidence."""
        if not (matches := _rated_matches(context, matches, self._index)):
            return
        solo = CARS_PER_HEAT[context.format] == 1
        raced = {} if solo else self._by_position(context, matches)
        if times:
            unmet = not solo and all(match.label != QUALIFYING for match in matches)
            for seed in time_gaps(context, matches, self._index):
                times.add(seed)
                if unmet and len(context.field) <= _FILLED_FIELD:
                    raced[seed.seed] = _with_unmet_pairs(raced.get(seed.seed, _NO_SAMPLES), seed)
        yield from raced.values()
        if solo:
            yield from self._by_clock(context, context.rules, matches)
        elif len(context.field) > MAX_CARS:  # Qualifying compares the cars of different grids.
            runs = (match for match in matches if match.label == QUALIFYING)
            for _, session in groupby(runs, lambda run: run.round):
                yield from self._by_clock(context, _BY_BEST_LAP, list(session))

    def _by_position(
        self, context: StageContext, matches: Sequence[Match]
    ) -> dict[int, Comparisons]:
        """The heats of one pair on one seed, from either side, average into one sample."""
        leads: dict[int, dict[tuple[int, int], list[int]]] = defaultdict(lambda: defaultdict(list))
        for fixture in fixtures_of(matches):
            cars = (car for car in context.results[fixture.id].cars if car.name in self)
            for a, b in combinations(sorted(cars, key=lambda car: car.name), 2):
                leads[fixture.seed][self._index[a.name], self._index[b.name]].append(lead(a, b))
        by_seed = {}
        for seed, pairs in leads.items():
            first, second = np.array(list(pairs)).T
            shares = [(1 + sum(each) / len(each)) / 2 for each in pairs.values()]
            by_seed[seed] = Comparisons(first, second, np.array(shares))
        return by_seed

    def _by_clock(
        self, context: StageContext, rules: Stage, matches: Sequence[Match]
    ) -> Iterable[Samples]:
        """Solo runs on one seed are ranked as if they had been one heat."""
        indices = np.array([self._index[match.names[0]] for match in matches])
        for index in range(max(len(match.fixtures) for match in matches)):
            ran = [place for place, match in enumerate(matches) if index < len(match.fixtures)]
            heats = context.heats(matches[place].fixtures[index] for place in ran)
            yield ranked(indices[ran], run_keys(rules, [heat.cars[0] for heat in heats]))


def _rated_matches(
    context: StageContext, matches: Sequence[Match], rated: Container[str]
) -> list[Match]:
    """All but the walkovers and the runs of the unrated. None, unless they hold two entrants."""
    counts = any if context.format == "grand_prix" else all
    kept = [m for m in matches if m.fixtures and counts(name in rated for name in m.names)]
    return kept if len({name for m in kept for name in m.names if name in rated}) > 1 else []


def _with_unmet_pairs(raced: Comparisons, seed: SeedGaps) -> Comparisons:
    """Two who raced a seed, but not each other, are compared by their times, if those can be."""
    unmet = (seed.like_for_like > 0) | (seed.gaps != 0)
    unmet[tuple(np.searchsorted(seed.entrants, (raced.first, raced.second)))] = False
    a, b = np.nonzero(np.triu(unmet, 1))
    return Comparisons(
        np.concatenate((raced.first, seed.entrants[a])),
        np.concatenate((raced.second, seed.entrants[b])),
        np.concatenate((raced.share, (1 + np.sign(seed.gaps[a, b])) / 2)),
    )


def _grid_places(context: StageContext, matches: Sequence[Match]) -> Counter[str]:
    """Each entrant's places on the grids of a grand prix, added up. Duels swap sides instead."""
    places: Counter[str] = Counter()
    has_a_grid = context.format == "grand_prix" and context.race.contact != "none"
    for match in matches if has_a_grid else ():
        places.update({name: match.place + slot for slot, name in enumerate(match.names)})
    return places
