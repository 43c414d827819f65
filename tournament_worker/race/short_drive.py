"""A few seconds of one entrant alone, to see whether it reacts to anything."""

import contextlib

import numpy as np

from tournament_worker.race.heat import FinishedHeat
from tournament_worker.race.heat_runner import HeatRunner
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PairingRun, as_pairing
from tournament_worker.spec.conditions import Conditions
from tournament_worker.spec.race import Race
from tournament_worker.spec.vehicle_file import conditions_for, race_defaults

_DRIVE_S = 5.0
_ASKEW = Conditions(start_yaw_deg=20)
"""So that even on a long straight, a policy has something to correct."""


def short_drive(runner: HeatRunner, order: HeatOrder) -> str:
    """Drive, and say how it went. Of the order, it uses the track, palette, car and entrant."""
    rules = order.race.model_dump(include={"car", "reverse", "decision_timeout_s"})
    rules |= race_defaults(order.vehicle, set())
    race = Race(**rules, laps=1, time_limit_s=_DRIVE_S, off_track_penalty_s=0, max_resets=None)
    askew = conditions_for([order.vehicle], _ASKEW)
    alone = {"race": race, "conditions": askew, "simulator": "builtin", "reward_asset": None}
    heat = _drive(runner, order.model_copy(update=alone))
    (car,), rows = heat.record.cars, heat.trials[0].cars[1:, 0]
    where = f"test drive of {heat.record.sim_seconds:.0f} s on {order.track.name}, car {race.car}"
    if car.status == "forfeit":
        return f"{where}: it forfeits: {car.reason}"
    if heat.record.warnings:
        return f"{where}: {heat.record.warnings[0]}"
    steering, speed = rows["steering_deg"], rows["throttle_mps"]
    if np.ptp(steering) == np.ptp(speed) == 0:
        return (
            f"{where}: its actions never change ({steering[0]:g} degrees, {speed[0]:g} m/s). "
            "If it should react, check that the inputs above are those of its training"
        )
    return (
        f"{where}: {car.distance_m:.1f} m with {len(heat.record.incidents)} incidents, steering "
        f"{steering.min():.1f} to {steering.max():.1f} degrees, "
        f"speed {speed.min():.2f} to {speed.max():.2f} m/s"
    )


def _drive(runner: HeatRunner, order: HeatOrder) -> FinishedHeat:
    """A learner drives twice, to try what it makes of a result. A failure ends that."""
    if not order.entrants[0].learns:
        (heat,) = runner.race([order], lambda arenas: [])
        return heat
    run = PairingRun(list(as_pairing("check", [order, order])), (), alone=True)
    with contextlib.closing(runner.race_pairing(run)) as heats:
        first = next(heats)
        has_failed = first.record.warnings or first.record.cars[0].status == "forfeit"
        return first if has_failed else next(heats, first)
