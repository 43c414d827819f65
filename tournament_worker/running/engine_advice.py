"""Tells the user when a job on the ROS graph would end minutes sooner on `--engine local`.

The sums use only the plan, since a trial such as `check`'s would delay the start.
"""

import logging
from collections.abc import Sequence
from statistics import fmean

from tournament_worker.base.cache import asset_bytes
from tournament_worker.competition.fixtures import StageContext
from tournament_worker.competition.plan import Plan
from tournament_worker.competition.progress import Progress, most_heats, stage_contexts
from tournament_worker.policies.entrant import Entrant
from tournament_worker.spec.stages import CARS_PER_HEAT
from tournament_worker.track.library import load_track

_log = logging.getLogger(__name__)

_WORTH_SAYING_S = 120.0
_HEAT_S, _DECISION_S = 0.1, 0.0005
"""What the graph's messages add to each."""
_WEIGHT_BYTES_PER_S = 7e9
"""The graph cannot batch, so each decision reads all of a network's weights from memory."""
_USUAL_PACE = 0.2
"""Of the car's top speed, with penalties."""
_SAMPLE = 32
"""So many entrants stand for a field."""


def advise_local(plan: Plan, progress: Progress, finished: int, unraced: int) -> None:
    """`unraced` of the pending heats could not be reused. The others count as `finished`."""
    if any(entrant.kind == "ros" for entrant in plan.entrants):
        return
    if (seconds := longer_on_ros_s(plan, progress, finished, unraced)) >= _WORTH_SAYING_S:
        minutes = round(seconds / 60)
        _log.warning(
            "this job needs nothing of ROS, and could take about %s longer on the ros engine. "
            "For the same results sooner, stop it and repeat the command with --engine local.",
            f"{minutes} minutes" if minutes < 120 else f"{round(minutes / 60)} hours",
        )


def longer_on_ros_s(plan: Plan, progress: Progress, finished: int, unraced: int) -> float:
    """Heats that are not yet known are taken to be reused as often as the pending ones."""
    now = progress.stages[-1].context
    later = stage_contexts(plan.tournament, plan.names, {})[now.index + 1 :]
    bounds = [most_heats(context) for context in later]
    unknown = progress.expected_heats - finished - unraced - sum(bounds)
    share = unraced / len(progress.pending)
    heats = [unraced + share * unknown, *(share * bound for bound in bounds)]
    stages = zip(heats, (now, *later), strict=True)
    return sum(count * _heat_s(plan, context) for count, context in stages)


def _heat_s(plan: Plan, context: StageContext) -> float:
    race, vehicle, names = context.race, plan.vehicle(context.race.car), set(context.field)
    field = _sample([entrant for entrant in plan.entrants if entrant.name in names])
    race_m = race.laps * fmean(load_track(plan.tracks[name]).length_m for name in context.tracks)

    def car_s(entrant: Entrant) -> float:
        speed_mps = _own_speed_mps(entrant) or _USUAL_PACE * vehicle.limits.max_speed_mps
        race_s = race_m / min(speed_mps, race.max_speed_mps or speed_mps)
        if race.time_limit_s:
            race_s = min(race_s, race.time_limit_s * (1 if race.continuous else race.laps))
        decisions = (context.rules.duration_s or race_s) * vehicle.control_rate_hz
        return decisions * (_DECISION_S + _weight_bytes(entrant) / _WEIGHT_BYTES_PER_S)

    return _HEAT_S + min(len(names), CARS_PER_HEAT[context.format]) * fmean(map(car_s, field))


def _sample(field: Sequence[Entrant]) -> Sequence[Entrant]:
    return field[:: max(len(field) // _SAMPLE, 1)]


def _own_speed_mps(entrant: Entrant) -> float | None:
    speed = entrant.options.get("speed") if entrant.model.startswith("builtin:") else None
    return speed if isinstance(speed, int | float) and speed > 0 else None


def _weight_bytes(entrant: Entrant) -> int:
    if not entrant.asset or entrant.kind == "python":  # Code costs as much on any engine.
        return 0
    return asset_bytes(entrant.asset)
