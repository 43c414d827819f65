"""Turns the policies' answers and the referee's rulings into the simulator's controls."""

import math

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.race.tables import Phase, Tables
from tournament_worker.race.traffic import move_bots


@compiled
def apply_commands(
    tables: Tables, commands: Floats, choices: Ints, delays_s: Floats, controls: Table
) -> None:
    """Tell the simulator what each body is to do in this step."""
    ribbon, _, rules, arenas, racers, traffic, bodies, rows, _ = tables
    vehicle, cars = rules[0].vehicle, racers.shape[1]
    for arena in range(len(arenas)):
        if arenas[arena].racing:
            arenas[arena].step += 1
            move_bots(ribbon, rules[0], arenas[arena], traffic[arena], bodies[arena, cars:])
        for slot in range(cars):
            racer, body, row = racers[arena, slot], bodies[arena, slot], rows[arena, slot]
            control = controls[arena, slot]
            control.driving = racer.phase == Phase.RUNNING
            body.shown = racer.phase != Phase.GONE
            if racer.phase not in (Phase.RUNNING, Phase.GONE):
                body.x, body.y, body.yaw = racer.hold_x, racer.hold_y, racer.hold_yaw
            if not control.driving:
                body.speed = body.yaw_rate = 0.0
            if racer.phase in (Phase.GONE, Phase.PARKED):
                row.steering_deg, row.throttle_mps, row.choice = 0.0, 0.0, -1
                continue
            row.steering_deg, row.throttle_mps = commands[arena, slot, 0], commands[arena, slot, 1]
            row.choice = choices[arena, slot]
            widest_deg = vehicle.widest_command_deg
            steering_deg = min(max(row.steering_deg, -widest_deg), widest_deg)
            speed_mps = min(max(row.throttle_mps, vehicle.min_speed_mps), vehicle.max_speed_mps)
            control.steering_rad = math.radians(steering_deg)
            top_mps = rules[0].top_speed_mps
            control.speed_mps = min(max(speed_mps * racer.speed_scale, -top_mps), top_mps)
            control.delay_s = delays_s[arena, slot, arenas[arena].step % delays_s.shape[2]]
