"""`results.json` as typed, immutable objects. Each field has the name of its key."""

from dataclasses import dataclass
from typing import Literal

from tournament_worker.competition.rows import Placing, Standing
from tournament_worker.competition.rows import Verdict as Verdict
from tournament_worker.outputs import standings_table


@dataclass(frozen=True, slots=True)
class Entrant:
    name: str
    kind: str
    model: str
    checkpoint: str | None = None
    sha256: str | None = None
    version: str | None = None
    """A hash of all that decides how it drives. None if it is unloadable, and in early outputs."""
    hand_in: str | None = None
    """The name of the hand-in, if that gave several entrants."""
    learns: bool = False


@dataclass(frozen=True, slots=True)
class Skipped:
    """A hand-in that `unloadable: skip` left out."""

    name: str
    model: str
    reason: str
    hand_in: str | None = None


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    format: str
    score: str
    """What its scores measure, such as `points` or `time_s`."""
    standings: tuple[Placing, ...]
    advanced: tuple[str, ...]
    verdicts: tuple[Verdict, ...]
    confidence: float | None = None
    """Of its sequential test, if it has one. This comes from the output's `tournament.yaml`."""
    rank_by: str | None = None
    """What a time trial measures. None for other formats, and in early outputs."""
    sum_points: bool = False
    """Whether its scores include the points of the stages before."""


@dataclass(frozen=True, slots=True)
class Car:
    """How one entrant did in one heat."""

    name: str
    position: int
    """From 1; shared in a draw."""
    status: Literal["finished", "dnf", "forfeit"]
    reason: str | None
    lap_times_s: tuple[float, ...]
    total_time_s: float | None
    """None unless it finished."""
    completion: float
    """The fraction of the race distance covered, 0 to 1."""
    incidents: int
    simtrace: str | None
    """Like `metrics` and `videos`, a path from the output's root."""
    metrics: str | None
    videos: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Heat:
    id: str
    stage: int
    """From 1."""
    track: str
    seed: int
    sim_seconds: float
    decisions: int
    digest: str
    cars: tuple[Car, ...]
    """In the order of the grid."""
    repeatable: bool = True
    """If it is False, the heat's record says why."""
    reused: bool = False
    """Whether it was taken from another output, instead of raced."""
    film: str | None = None
    """The path of its broadcast film from the output's root, if it has one."""


@dataclass(frozen=True, slots=True, repr=False)
class Results:
    """A tournament's results. They print as the standings, and show as a table in a notebook."""

    format_version: int
    complete: bool
    name: str
    seed: int
    expected_heats: int
    notes: tuple[str, ...]
    standings: tuple[Standing, ...]
    """Best first."""
    entrants: tuple[Entrant, ...]
    stages: tuple[Stage, ...]
    """Empty until the tournament is complete."""
    heats: tuple[Heat, ...]
    """Those that have finished, in schedule order."""
    car: str | tuple[str, ...] | None = None
    """The vehicle that raced, or several if the stages differ. Early outputs do not name it."""
    skipped: tuple[Skipped, ...] = ()

    def __repr__(self) -> str:
        heats = f"{len(self.heats)} of {self.expected_heats} heats"
        return f"<Results of {self.name!r:.60}: {len(self.standings)} entrants, {heats}>"

    def __str__(self) -> str:
        return standings_table.as_text(self)

    def _repr_html_(self) -> str:
        return standings_table.as_html(self)
