"""What one entrant did in some heats. No figure depends on the order of those heats."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tournament_worker.competition.summary import CarSummary, HeatSummary


@dataclass
class Tally:
    runs: list[CarSummary] = field(default_factory=list)
    wins: int = 0
    losses: int = 0
    draws: int = 0
    lead_over: dict[str, int] = field(default_factory=dict)
    """For each rival met: the heats finished ahead of it, less those finished behind it."""

    @property
    def times_s(self) -> list[float]:
        return [run.total_time_s for run in self.runs if run.total_time_s is not None]

    @property
    def best_lap_s(self) -> float | None:
        return min((lap for run in self.runs for lap in run.lap_times_s), default=None)

    @property
    def incidents(self) -> int:
        return sum(run.incidents for run in self.runs)

    @property
    def forfeits(self) -> int:
        return sum(run.status == "forfeit" for run in self.runs)

    @property
    def spent(self) -> int:
        """The heats in which it ran out of the resets that `max_resets: auto` allows."""
        return sum(run.spent for run in self.runs)

    @property
    def aggregate_time(self) -> tuple[float, ...]:
        """A key to sort by, lowest first. It uses means, since a bye means fewer heats."""
        times_s, heats = self.times_s, len(self.runs) or 1
        completions = [run.credit for run in self.runs if run.status != "forfeit"]
        return (
            1 - len(times_s) / heats,
            exact(math.fsum(times_s) / len(times_s)) if times_s else math.inf,
            -exact(math.fsum(completions) / heats),
            self.forfeits / heats,
        )


def exact(value: float) -> float:
    """Drop the last bits, so that rounding error never breaks a tie."""
    return round(value, 9)


def tally(heats: Iterable[HeatSummary]) -> defaultdict[str, Tally]:
    """Count each entrant's results. Sole first place is a win, and a shared one a draw."""
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for heat in heats:
        for car in heat.cars:
            own = tallies[car.name]
            own.runs.append(car)
            worst = None
            for rival in heat.cars:
                if rival is not car:
                    margin = lead(car, rival)
                    own.lead_over[rival.name] = own.lead_over.get(rival.name, 0) + margin
                    worst = margin if worst is None or margin < worst else worst
            if car.position > 1:
                worst = -1
            own.wins += worst == 1
            own.draws += worst == 0
            own.losses += worst == -1
    return tallies


def lead(car: CarSummary, rival: CarSummary) -> int:
    return (car.position < rival.position) - (car.position > rival.position)


def points_won(car: CarSummary, table: Sequence[float], position: int, level: int) -> float:
    """The `level` cars that draw share the points of their places. A forfeit scores nothing."""
    if car.status == "forfeit":
        return 0.0
    return math.fsum(table[position - 1 : position - 1 + level]) / level
