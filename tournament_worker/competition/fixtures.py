"""What formats work with: a stage's context, and the matches and heats that they schedule."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from tournament_worker.base.seeds import derive_seed
from tournament_worker.competition.summary import HeatSummaries, HeatSummary
from tournament_worker.race.record import RULES_VERSION
from tournament_worker.spec.race import Race
from tournament_worker.spec.stages import FormatName, Stage, TieBreak


class Fixture(NamedTuple):
    """One scheduled heat."""

    id: str
    """`s1-m3-h2` is the second heat of the third match of the first stage."""
    stage: int
    track: str
    """As written in the tournament file."""
    seed: int
    names: tuple[str, ...]
    """In slot order."""
    race: Race
    final: bool
    """Whether `video: final` films it."""
    occasion: str = ""
    """The stage's title. `fixtures_of` puts the match's label in its place, if there is one."""
    group: str = ""
    """Such as `group 2 of 3`, for a heat that holds only some of a race's cars."""
    pairing: str = ""
    """With a learner: what the heats share through which it keeps its state."""


class Match(NamedTuple):
    """The heats that a set of entrants race together: a pairing, a solo run or a grand prix."""

    names: tuple[str, ...]
    fixtures: tuple[Fixture, ...]
    """Those known so far. A bye has none."""
    done: bool
    round: int = 0
    place: int = 0
    """Within its round: the position in a bracket, or the number of cars in faster groups."""
    label: str = ""
    winner: str | None = None
    """Only a knockout must name one."""
    decided_by: str | None = None
    better: str | None = None
    """The verdict of `until`, if it reached one. In a time trial: who put this entrant out."""
    games_won: tuple[int, ...] = ()
    """By each of `names`, so far, in a knockout whose pairings are the best of several games."""


class Draw(NamedTuple):
    track: str
    seed: int


@dataclass(frozen=True)
class StageContext:
    """Everything that a format may look at. The order of the entry list is no part of it."""

    seed: int
    index: int
    stages: int
    rules: Stage
    format: FormatName
    tracks: tuple[str, ...]
    race: Race
    field: tuple[str, ...]
    """The entrants of this stage, best seed first."""
    results: HeatSummaries
    unloadable: frozenset[str] = frozenset()
    rules_version: int = RULES_VERSION
    learners: frozenset[str] = frozenset()

    @cached_property
    def non_starters(self) -> frozenset[str]:
        """Those who cannot be loaded, or have forfeited each heat of the stage so far."""
        if self.rules_version < 2:  # A stored output keeps its standings, and its schedule.
            return frozenset()
        heats = (heat for key, heat in self.results.items() if key.startswith(self._heat_prefix))
        runs = {(car.name, car.status == "forfeit") for heat in heats for car in heat.cars}
        return self.unloadable | {name for name, _ in runs if (name, False) not in runs}

    @cached_property
    def seeds(self) -> dict[str, int]:
        """Each entrant's index in `field`."""
        return {name: index for index, name in enumerate(self.field)}

    @cached_property
    def classifications(self) -> dict[int, dict[str, tuple[int, int]]]:
        """Where a grand prix keeps, by round, what all the groups of a race would work out."""
        return {}

    @cached_property
    def title(self) -> str:
        return self.rules.name or self.format.replace("_", " ").capitalize()

    @property
    def tie_breaks(self) -> tuple[TieBreak, ...]:
        """In RoboRacer's time trial, and in any against the clock, more laps come first."""
        rules = self.rules
        by_laps = rules.rank_by == "roboracer" or rules.duration_s is not None
        if by_laps and "laps" not in rules.tie_breaks:
            return ("laps", *rules.tie_breaks)
        return rules.tie_breaks

    def draws(self, repeat: int) -> tuple[Draw, ...]:
        """A seed for each track. Every match of the stage meets the same ones."""
        return _draws(self.seed, self.index, self.tracks, repeat)

    def all_draws(self) -> list[Draw]:
        return [draw for repeat in range(self.rules.repeats) for draw in self.draws(repeat)]

    def has_learner(self, names: Iterable[str]) -> bool:
        return bool(self.learners) and not self.learners.isdisjoint(names)

    def fixture(
        self,
        match: int,
        heat: int,
        draw: Draw,
        names: tuple[str, ...],
        *,
        closing: bool,
        pairing: str = "",
    ) -> Fixture:
        """Describe one heat of a match. `closing` marks the match that ends the stage.

        A learner keeps its state through the match, or else through all heats of this `pairing`.
        """
        whole_stage_is_final = self.stages > 1 and self.format != "knockout"
        final = self.index == self.stages - 1 and (closing or whole_stage_is_final)
        heat_id = f"{self._heat_prefix}m{match + 1}-h{heat + 1}"
        pairing = (
            self._heat_prefix + (pairing or f"m{match + 1}") if self.has_learner(names) else ""
        )
        return Fixture(
            heat_id, self.index, *draw, names, self.race, final, self.title, pairing=pairing
        )

    def raced(self, fixtures: Iterable[Fixture]) -> bool:
        return all(fixture.id in self.results for fixture in fixtures)

    def heats(self, fixtures: Iterable[Fixture]) -> list[HeatSummary]:
        """The results of those fixtures that have been raced."""
        return [self.results[fixture.id] for fixture in fixtures if fixture.id in self.results]

    @cached_property
    def _heat_prefix(self) -> str:
        return f"s{self.index + 1}-"


@lru_cache(maxsize=2**16)
def _draws(seed: int, stage: int, tracks: tuple[str, ...], repeat: int) -> tuple[Draw, ...]:
    """Seeds come from a track's file name, not its folder. A track listed twice gets two."""
    seen: Counter[str] = Counter()
    draws = []
    for track in tracks:
        stem = PurePosixPath(track).stem
        label = f"{stem}/{seen[stem]}" if seen[stem] else stem
        draws.append(Draw(track, derive_seed(seed, stage, label, repeat)))
        seen[stem] += 1
    return tuple(draws)


def by_lot(seed: int, names: Iterable[str]) -> list[str]:
    """Order names by a hash of the seed and the name. This is the last tie-break."""
    return sorted(names, key=lambda name: (derive_seed(seed, "lot", name), name))


def pairings_of(fixtures: Iterable[Fixture]) -> list[list[Fixture]]:
    """The heats of each pairing that has a learner. Given in schedule order, they keep it."""
    pairings = defaultdict(list)
    for fixture in fixtures:
        if fixture.pairing:
            pairings[fixture.pairing].append(fixture)
    return list(pairings.values())


def fixtures_of(matches: Sequence[Match]) -> list[Fixture]:
    return [
        fixture._replace(occasion=match.label) if match.label else fixture
        for match in matches
        for fixture in match.fixtures
    ]
