"""With `contact: none` a car drives the same run against every rival, so it is driven only once."""

from array import array
from dataclasses import dataclass, field
from typing import TypeAlias

from tournament_worker.policies.protocol import Fault
from tournament_worker.race.drivers import Decisions
from tournament_worker.race.heat_key import heat_key
from tournament_worker.race.order import TrialOrder

RunKey: TypeAlias = tuple[str, int, int]
_MOST_KEPT_STEPS = 2_000_000
"""48 MB."""


@dataclass
class Run:
    """One car's answers in one trial, as far as it has got."""

    answers: "array[float]" = field(default_factory=lambda: array("d"))
    """Steering, speed and choice for each step."""
    fault: Fault | None = None
    """What it gave in its last step, in place of an answer."""

    @property
    def steps(self) -> int:
        return len(self.answers) // 3


def run_key(trial: TrialOrder, slot: int) -> RunKey | None:
    """None if a rival could change the run, or if the run depends on the trial before."""
    order, race = trial.heat, trial.heat.race
    entrant = order.entrants[slot]
    # Bots stop when they hit any car, and with `any` the first car home ends the others' runs.
    if race.contact != "none" or race.bots.number or race.done_condition == "any":
        return None
    if entrant.kind == "python" and trial.laps != race.laps:  # One process drives all its trials.
        return None
    alone = order.model_copy(update={"entrants": (entrant,) * len(order.entrants)})
    return heat_key(alone), slot, trial.index


class KeptRuns:
    """The whole runs that a process has used most recently."""

    def __init__(self) -> None:
        self._runs: dict[RunKey, Run] = {}
        self._steps = 0

    def get(self, key: RunKey) -> Run | None:
        if run := self._runs.pop(key, None):
            self._runs[key] = run
        return run

    def keep(self, key: RunKey, run: Run) -> None:
        self._runs[key] = run
        self._steps += run.steps
        while self._steps > _MOST_KEPT_STEPS:
            self._steps -= self._runs.pop(next(iter(self._runs))).steps


class SoloRuns:
    """The first car of a batch to begin a run leads it, and the others copy its answers.

    All arenas step together, so a follower never gets ahead of its leader.
    """

    def __init__(self, kept: KeptRuns, cars: int) -> None:
        self._kept, self._cars = kept, cars
        self._under_way: dict[RunKey, Run] = {}
        self._leaders: dict[int, tuple[RunKey, Run]] = {}
        self._followers: dict[int, tuple[Run, int]] = {}
        """By seat, the run and the batch's step at which it began."""
        self._step = 0

    def follows(self, seat: int, key: RunKey) -> bool:
        """Begin a seat's run. Returns whether it has a leader, and so needs no policy."""
        if run := self._under_way.get(key) or self._kept.get(key):
            self._followers[seat] = run, self._step
            return True
        run = self._under_way[key] = Run()
        self._leaders[seat] = key, run
        return False

    def share(self, seats: list[int], decisions: Decisions) -> None:
        """Note the leaders' answers, and give the followers theirs. `seats` are those that ask."""
        if not self._leaders and not self._followers:
            return
        leading = [seat for seat in seats if seat in self._leaders]
        for seat, answer in zip(leading, decisions.answers(leading).tolist(), strict=True):
            run = self._leaders[seat][1]
            run.answers.extend(answer)
            run.fault = decisions.faults.get(divmod(seat, self._cars))
        following, answers = [seat for seat in seats if seat in self._followers], array("d")
        for seat in following:
            run, began = self._followers[seat]
            step = self._step - began
            answers += run.answers[3 * step : 3 * step + 3]
            if run.fault and step == run.steps - 1:
                decisions.faults[divmod(seat, self._cars)] = run.fault
        decisions.set_answers(following, answers)
        self._step += 1

    def end(self, seat: int, is_whole: bool) -> None:
        """A fault may have been the machine's, so its run is not kept for later heats."""
        self._followers.pop(seat, None)
        if seat in self._leaders:
            key, run = self._leaders.pop(seat)
            del self._under_way[key]
            if is_whole and run.steps and not run.fault:  # It has no steps if its start failed.
                self._kept.keep(key, run)
