"""From a command to the steering angle and the speed of the wheels' rims, for both simulators.

A command arrives after a delay. Each actuator then follows it with a first-order lag, and the
drive has a top speed and a limit to its acceleration. Arrivals are exact, not rounded to a step.
"""

import math

from tournament_worker.base.arrays import Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.vehicles.dynamics import SURPLUS_MPS, SlidingTyres

QUEUE = 128
"""Commands on their way: at the highest control rate, they cover the longest delay."""

CAR_FIELDS = [
    *((name, "f8") for name in SlidingTyres.model_fields),
    ("steering_rad", "f8"),
    ("rim_mps", "f8"),
    ("clock_s", "f8"),
    ("active", "i8"),  # The command in force, and the newest: counts that index a ring.
    ("newest", "i8"),
    ("arrivals_s", "f8", (QUEUE,)),
    ("angles_rad", "f8", (QUEUE,)),
    ("speeds_mps", "f8", (QUEUE,)),
]
"""A car's dynamics and the state of its actuators. A simulator may add fields of its own."""


def set_dynamics(cars: Table, dynamics: SlidingTyres) -> None:
    for name, value in dynamics:
        cars[name] = value


@compiled
def release(car: Row) -> None:
    """Straighten and stop the wheels, and forget every command."""
    car.steering_rad = car.rim_mps = car.clock_s = 0.0
    car.active = car.newest = 0
    car.arrivals_s[0] = car.angles_rad[0] = car.speeds_mps[0] = 0.0


@compiled
def send(car: Row, steering_rad: float, speed_mps: float, delay_s: float) -> None:
    """Queue what the actuators are to follow."""
    arrival_s = car.clock_s + max(delay_s, 0.0)
    arrival_s = max(arrival_s, car.arrivals_s[car.newest % QUEUE])  # Commands never overtake.
    car.newest += 1
    car.active = max(car.active, car.newest - QUEUE + 1)
    place = car.newest % QUEUE
    car.arrivals_s[place] = arrival_s
    car.angles_rad[place], car.speeds_mps[place] = steering_rad, speed_mps


@compiled
def command(car: Row, steering_rad: float, speed_mps: float, extra_delay_s: float) -> None:
    angle_rad = steering_rad * car.steering_gain + car.steering_offset_rad
    pace = abs(speed_mps) / SURPLUS_MPS
    rim_mps = speed_mps * car.speed_gain * (1 + car.slow_surplus * 2 * pace / (1 + pace**4))
    rim_mps = min(max(rim_mps, -car.top_speed_mps), car.top_speed_mps)
    send(car, angle_rad, rim_mps, car.delay_s + extra_delay_s)


@compiled
def actuate(car: Row, dt_s: float) -> None:
    """Advance `steering_rad` and `rim_mps`."""
    end_s = car.clock_s + dt_s
    while car.active < car.newest and car.arrivals_s[(car.active + 1) % QUEUE] < end_s:
        _follow(car, car.arrivals_s[(car.active + 1) % QUEUE])
        car.active += 1
    _follow(car, end_s)


@compiled
def _follow(car: Row, until_s: float) -> None:
    span_s = max(until_s - car.clock_s, 0.0)
    place = car.active % QUEUE
    turn = (car.steering_rad - car.angles_rad[place]) * math.expm1(-span_s / car.steering_lag_s)
    gain = (car.rim_mps - car.speeds_mps[place]) * math.expm1(-span_s / car.drive_lag_s)
    limit = car.acceleration_mps2 * span_s
    car.steering_rad += turn
    car.rim_mps += min(max(gain, -limit), limit)
    car.clock_s += span_s
