"""The rows of the tables of results. The Python API hands them to its callers."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Standing:
    """`score` and `tie_break` belong to the entrant's last stage; the counts cover all stages."""

    rank: int
    name: str
    wins: int
    losses: int
    draws: int
    stage: int
    """The last that it reached, counted from 1."""
    score: float | None
    tie_break: str | None
    heats: int
    finished: int
    forfeits: int
    incidents: int
    best_lap_s: float | None
    mean_time_s: float | None
    rating: float | None = None
    """Like all that follows, None until the end, and if it is alone, learns or only forfeited."""
    rating_low: float | None = None
    rating_high: float | None = None
    chance_better_than_next: float | None = None
    told_apart_from_next: bool | None = None
    sensors: tuple[str, ...] | None = None
    """What it could see. None if it could not be loaded, and in early outputs."""


@dataclass(frozen=True, slots=True)
class TrialPoints:
    """What makes up a score under `rank_by: roboracer`. Each point is an entrant beaten."""

    best_lap_s: float | None
    best_lap_points: int
    clean_laps: int
    """The longest run of laps without an incident."""
    clean_laps_points: int
    laps: int
    """In all its heats."""

    @property
    def total(self) -> int:
        return self.best_lap_points + self.clean_laps_points


@dataclass(frozen=True, slots=True)
class Placing:
    """An entrant's place in one stage."""

    name: str
    rank: int
    """Shared by entrants that only the lot separates."""
    score: float | None
    tie_break: str | None
    """What put it ahead of the next entrant, if their scores are equal."""
    points: TrialPoints | None = None
    """Only under `rank_by: roboracer`."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """How a pairing ended, in a knockout or in a stage with `until`.

    A time trial with `until` has one for each entrant but the first: `names` holds the leader that
    it was last measured against, and then itself.
    """

    names: tuple[str, ...]
    round: str | None
    heats: int
    winner: str | None
    decided_by: str | None
    better: str | None
    """The entrant that the sequential test found better, if it found one."""
    heats_won: tuple[int, ...] = ()
    """By each of `names`. Empty in a time trial, and in early outputs."""
    games_won: tuple[int, ...] = ()
    """Likewise, in a knockout whose pairings are the best of several games."""
    learning: bool = False
    """Whether one of them learns, so that `until` made no test."""
