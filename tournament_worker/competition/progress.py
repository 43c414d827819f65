"""Where a tournament stands, as a pure function of its file, its entrants and its results."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from tournament_worker.base.errors import InputError
from tournament_worker.base.suggestions import closest
from tournament_worker.competition.fixtures import Fixture, Match, StageContext, by_lot, fixtures_of
from tournament_worker.competition.formats import FORMATS, score_name
from tournament_worker.competition.formats.grand_prix import QUALIFYING, classified
from tournament_worker.competition.ranking import Ranking, Score, points_scores
from tournament_worker.competition.remarks import remarks
from tournament_worker.competition.rows import Placing
from tournament_worker.competition.summary import HeatSummaries, HeatSummary
from tournament_worker.competition.tally import Tally, tally
from tournament_worker.policies.entrant import Entrant
from tournament_worker.race.record import RULES_VERSION
from tournament_worker.spec.stages import CARS_PER_HEAT, FORMATS_BY_KEY
from tournament_worker.spec.tournament import Tournament

if TYPE_CHECKING:
    from tournament_worker.competition.ratings import Ratings

MAX_HEATS = 200_000


@dataclass(frozen=True)
class StageProgress:
    """It never changes, so each of its figures is worked out once."""

    context: StageContext
    matches: tuple[Match, ...]
    advanced: tuple[str, ...] = ()
    """The field of the next stage, once that has begun."""
    before: "StageProgress | None" = None

    @property
    def title(self) -> str:
        return self.context.title

    @cached_property
    def complete(self) -> bool:
        return all(match.done for match in self.matches)

    @property
    def awards_points(self) -> bool:
        context = self.context
        return context.format in FORMATS_BY_KEY["sum_points"] or score_name(context) == "points"

    @property
    def point_stages(self) -> list["StageProgress"]:
        """The earlier stages that award points."""
        before = self.before
        return [*before.point_stages, *[before] * before.awards_points] if before else []

    @cached_property
    def fixtures(self) -> list[Fixture]:
        return fixtures_of(self.matches)

    @cached_property
    def scores(self) -> dict[str, Score]:
        """From this stage alone."""
        return FORMATS[self.context.format].score(self.context, self.matches)

    @cached_property
    def heats(self) -> list[HeatSummary]:
        """Those raced so far that count towards its scores."""
        return self.heats_of([match for match in self.matches if match.label != QUALIFYING])

    @cached_property
    def tallies(self) -> defaultdict[str, Tally]:
        """Of `heats`."""
        return tally(self.heats)

    def heats_of(self, matches: Sequence[Match]) -> list[HeatSummary]:
        """Their results so far. A grand prix's groups have their places in the whole race."""
        if self.context.format == "grand_prix":
            return [heat for match in matches for heat in classified(self.context, match)]
        return self.context.heats(fixture for match in matches for fixture in match.fixtures)

    def totals(self, earlier: Sequence["StageProgress"]) -> dict[str, float]:
        """The points of this stage's field, in it and in some before it."""
        won = [stage.scores for stage in (*earlier, self)]
        return {name: math.fsum(each[name].value or 0 for each in won) for name in won[-1]}

    def placings(self) -> list[Placing]:
        return self.ranking.placings()

    @cached_property
    def ranking(self) -> Ranking:
        context, scores = self.context, self.scores
        tallies, last = self.tallies, context.non_starters
        if context.rules.sum_points and (earlier := self.point_stages):
            totals = points_scores(self.totals(earlier))
            scores = {name: totals[name]._replace(against=scores[name].against) for name in scores}
            last = last.intersection(*(stage.context.non_starters for stage in earlier))
            if context.format != "gauntlet":  # Its tie-breaks are margins over its own challenger.
                tallies = tally(heat for stage in (self, *earlier) for heat in stage.heats)
        return Ranking(context, scores, tallies, last)


@dataclass(frozen=True)
class Progress:
    stages: tuple[StageProgress, ...]
    """Those that have begun."""
    pending: tuple[Fixture, ...]
    """The heats that can be raced now, in any order."""
    expected_heats: int
    """The total, or an upper bound while `until` or `best_of` may yet cut it short."""
    notes: tuple[str, ...] = ()
    """What a reader of the standings must know, such as that they were rescored."""
    skipped: tuple[Entrant, ...] = ()
    """Those that could not be loaded, and were left out."""
    by_choix: bool = False
    """Whether choix fits even a large field's ratings, as in the outputs of earlier releases."""

    @property
    def complete(self) -> bool:
        return not self.pending

    @property
    def matches(self) -> list[Match]:
        return [match for stage in self.stages for match in stage.matches]

    @cached_property
    def fixtures(self) -> tuple[Fixture, ...]:
        """Every heat known so far, in schedule order."""
        return tuple(fixture for stage in self.stages for fixture in stage.fixtures)

    def counting(self, results: HeatSummaries) -> "Progress":
        """The same schedule, with scores from results that may be newer."""
        if results == self.stages[0].context.results:
            return self
        stages: list[StageProgress] = []
        for stage in self.stages:
            context = replace(stage.context, results=dict(results))
            stages.append(replace(stage, context=context, before=stages[-1] if stages else None))
        return replace(self, stages=tuple(stages))

    @cached_property
    def ratings(self) -> "Ratings | None":
        """The entrants' ratings. None until every heat has run, or if no two can be compared."""
        if not self.complete or len(self.stages[0].context.field) < 2:
            return None
        from tournament_worker.competition.ratings import rate  # It loads SciPy.

        return rate([(stage.context, stage.matches) for stage in self.stages], self.by_choix)


def stage_tracks(tournament: Tournament) -> list[str]:
    """Every track that some stage uses, once each."""
    used = (track for stage in tournament.stages for track in stage.track or tournament.track)
    return list(dict.fromkeys(used))


def compete(
    tournament: Tournament,
    names: Sequence[str],
    results: HeatSummaries,
    unloadable: frozenset[str] = frozenset(),
    rules_version: int = RULES_VERSION,
    learners: frozenset[str] = frozenset(),
) -> Progress:
    """Schedule as far as the results allow. An impossible event raises InputError at once."""
    field = by_lot(tournament.seed, names)
    contexts = [
        replace(context, unloadable=unloadable, rules_version=rules_version, learners=learners)
        for context in stage_contexts(tournament, field, dict(results))  # The caller's may grow.
    ]
    bounds = [most_heats(context) for context in contexts]
    if sum(bounds) > MAX_HEATS:
        raise InputError(
            f"this tournament could take {sum(bounds):,} heats, and the limit is {MAX_HEATS:,}; "
            "use fewer repeats, tracks or entrants, or format: swiss"
        )

    stages: list[StageProgress] = []
    for context in contexts:
        context = _with_all_runs(replace(context, field=_seeded(context, field)))
        if stages:
            stages[-1] = replace(stages[-1], advanced=context.field)
        matches = tuple(FORMATS[context.format].schedule(context))
        stage = StageProgress(context, matches, before=stages[-1] if stages else None)
        stages.append(stage)
        fixtures = stage.fixtures
        _check_line_ups(fixtures, results)
        if not stage.complete:
            pending = tuple(fixture for fixture in fixtures if fixture.id not in results)
            return Progress(tuple(stages), pending, sum(bounds))
        bounds[context.index] = len(fixtures)
        if context.index + 1 < len(contexts):
            field = [placing.name for placing in stage.placings()][: context.rules.advance]
    return Progress(tuple(stages), (), sum(bounds), remarks(stages))


def most_heats(context: StageContext) -> int:
    """The most heats that a stage can take. Refuses a field too small for its format."""
    try:
        if len(context.field) < 2 and CARS_PER_HEAT[context.format] > 1:
            remedy = "raise `advance` in the stage before" if context.index else "add an entrant"
            raise InputError(
                f"format {context.format} needs two entrants or more, and has one; "
                f"{remedy}, or use format: time_trial"
            )
        return FORMATS[context.format].most_heats(context)
    except InputError as error:
        raise InputError(f"{_where(context)}{error}") from None


def stage_contexts(
    tournament: Tournament, names: Sequence[str], results: HeatSummaries
) -> list[StageContext]:
    """A context for each stage. Until results say who advances, a field only has the right size."""
    contexts, field = [], tuple(names)
    for index, (rules, race) in enumerate(
        zip(tournament.stages, tournament.stage_races, strict=True)
    ):
        paired = len(field) > 1 or rules.until is not None
        context = StageContext(
            seed=tournament.seed,
            index=index,
            stages=len(tournament.stages),
            rules=rules,
            format=rules.format or ("round_robin" if paired else "time_trial"),
            tracks=rules.track or tournament.track,
            race=race,
            field=field,
            results=results,
        )
        _check_names(context, names)
        contexts.append(context)
        field = field[: rules.advance]
    return contexts


def _check_names(context: StageContext, names: Sequence[str]) -> None:
    rules, entered = context.rules, set(names)
    named = [("seeding", name) for name in rules.seeding]
    if rules.challenger is not None:
        named.append(("challenger", rules.challenger))
        if len(context.field) < len(names):
            raise InputError(
                f"{_where(context)}challenger might not advance to this stage; "
                "remove the key, and the winner of the stage before will challenge"
            )
    for key, name in named:
        if name not in entered:
            raise InputError(
                f"{_where(context)}{key} names {name!r}, who is not entered; "
                f"use an entrant's name, such as {closest(name, names, 0)!r}"
            )


def _seeded(context: StageContext, field: Sequence[str]) -> tuple[str, ...]:
    seeds = {name: place for place, name in enumerate(context.rules.seeding)}
    return tuple(sorted(field, key=lambda name: seeds.get(name, len(seeds))))


def _with_all_runs(context: StageContext) -> StageContext:
    """In a time trial with a learner, `until` can drop nobody: all run its most repeats."""
    until, field = context.rules.until, context.field
    if not (until and context.format == "time_trial" and field[1:] and context.has_learner(field)):
        return context
    keys = {"until": None, "repeats": until.max_repeats}
    return replace(context, rules=context.rules.model_copy(update=keys))


def _check_line_ups(fixtures: Sequence[Fixture], results: HeatSummaries) -> None:
    for fixture in fixtures:
        heat = results.get(fixture.id)
        if heat and tuple(car.name for car in heat.cars) != fixture.names:
            raise InputError(
                f"the stored heat {fixture.id} was not raced by {', '.join(fixture.names)}, as the "
                "schedule has it; undo any edit of the output, or race into a new one"
            )


def _where(context: StageContext) -> str:
    return f"stages[{context.index}]: " if context.stages > 1 else ""
