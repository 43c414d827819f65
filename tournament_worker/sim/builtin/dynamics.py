"""The built-in car: a planar rigid body on four sliding tyres."""

import dataclasses
import math

import numpy as np

from tournament_worker.arrays import Floats, Row, Table
from tournament_worker.compiled import compiled
from tournament_worker.sim.car import FRONT_AXLE_M, FRONT_TRACK_M, REAR_AXLE_M, STEP_S
from tournament_worker.sim.profiles import CarProfile

GRAVITY_MPS2 = 9.8
SUBSTEP_S = STEP_S / 10
QUEUE = 32

_CAR = np.dtype(
    [(field.name, "f8") for field in dataclasses.fields(CarProfile)]
    + [(name, "f8") for name in ("clock", "steering", "rim", "ahead", "left", "turn")]
    + [("first", "i8"), ("last", "i8"), ("queue", "f8", (QUEUE, 3))],
    align=True,
)


class Fleet:
    def __init__(self, profile: CarProfile, count: int) -> None:
        self._profile = profile
        self._cars = np.zeros(count, _CAR)
        for name, value in dataclasses.asdict(profile).items():
            self._cars[name] = value

    def set_handling(self, car: int, grip: float, mass: float, motor: float) -> None:
        self._cars["grip"][car] = self._profile.grip * grip
        self._cars["drive_lag_s"][car] = self._profile.drive_lag_s * mass / motor

    def reset(self, car: int) -> None:
        _rest(self._cars[car])

    def step(self, bodies: Table, controls: Table, dt_s: float = STEP_S) -> None:
        _step(self._cars, bodies, controls, dt_s)


@compiled
def _rest(car: Row) -> None:
    car.clock = car.steering = car.rim = car.ahead = car.left = car.turn = 0.0
    car.first = car.last = 0
    car.queue[0, :] = 0.0


@compiled
def _step(cars: Table, bodies: Table, controls: Table, dt_s: float) -> None:
    lanes, slots = controls.shape
    for lane in range(lanes):
        for slot in range(slots):
            car, body, control = cars[lane * slots + slot], bodies[lane, slot], controls[lane, slot]
            if control.driving:
                _drive(car, body, control, dt_s)
            else:
                _rest(car)
            body.speed, body.yaw_rate = car.ahead, car.turn


@compiled
def _drive(car: Row, body: Row, control: Row, dt_s: float) -> None:
    queue: Floats = car.queue
    arrival = max(car.clock + max(car.delay_s + control.delay_s, 0.0), queue[car.last % QUEUE, 0])
    car.last += 1
    car.first = max(car.first, car.last - QUEUE + 1)
    queue[car.last % QUEUE, 0] = arrival
    queue[car.last % QUEUE, 1] = control.steering_rad
    queue[car.last % QUEUE, 2] = control.speed_mps
    count = max(1, math.ceil(dt_s / SUBSTEP_S - 1e-9))
    h = dt_s / count
    for _ in range(count):
        end = car.clock + h
        while car.clock < end:
            following = queue[(car.first + 1) % QUEUE, 0] if car.first < car.last else math.inf
            span = min(following, end) - car.clock
            now = queue[car.first % QUEUE]
            car.steering += (now[1] * car.steering_gain - car.steering) * -math.expm1(-span / car.steering_lag_s)
            car.rim += (now[2] * car.speed_gain - car.rim) * -math.expm1(-span / car.drive_lag_s)
            car.clock = min(following, end)
            if following <= end:
                car.first += 1
        inertia = car.gyration_m**2
        for wheel in range(4):
            x = FRONT_AXLE_M if wheel < 2 else REAR_AXLE_M
            y = FRONT_TRACK_M / 2 if wheel == 0 or wheel == 3 else -FRONT_TRACK_M / 2
            angle = car.steering if wheel < 2 else 0.0
            sx = car.ahead - car.turn * y - car.rim * math.cos(angle)
            sy = car.left + car.turn * x - car.rim * math.sin(angle)
            k = car.grip * GRAVITY_MPS2 / 4 * h / math.sqrt(sx * sx + sy * sy + car.slip_mps**2)
            k = min(k, 1 / (1 + (x * x + y * y) / inertia))
            car.ahead -= k * sx
            car.left -= k * sy
            car.turn -= k * (x * sy - y * sx) / inertia
        cos, sin = math.cos(body.yaw), math.sin(body.yaw)
        body.x += (car.ahead * cos - car.left * sin) * h
        body.y += (car.ahead * sin + car.left * cos) * h
        body.yaw += car.turn * h
        cos, sin = math.cos(car.turn * h), math.sin(car.turn * h)
        car.ahead, car.left = car.ahead * cos + car.left * sin, car.left * cos - car.ahead * sin
    body.yaw = (body.yaw + math.pi) % math.tau - math.pi
