"""How each generation of DeepRacer's car handles. `scripts/fit_car.py` fits the figures."""

import functools
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from tournament_worker.vehicles.car import WHEEL_RADIUS_M

PROFILES_FILE = Path(__file__).with_name("profiles.json")


@dataclass(frozen=True)
class CarProfile:
    delay_s: float
    """From a command being issued to the actuators receiving it."""
    steering_lag_s: float
    steering_gain: float
    """The wheels' settled angle over the commanded one."""
    drive_lag_s: float
    acceleration_mps2: float
    """The most that the motors can change the speed of the wheels' rims."""
    grip: float
    """The tyres' coefficient of friction in their rolling direction."""
    side_grip: float
    slip_mps: float
    """The sliding speed at which a tyre gives 71% of its grip."""
    gyration_m: float
    """Radius of gyration about the vertical."""

    speed_gain: float = WHEEL_RADIUS_M / 0.035
    """Not fitted: DeepRacer turns a speed into a wheel rate as if the radius were 0.035 m."""
    top_speed_mps: float = 100 * WHEEL_RADIUS_M
    """Not fitted: DeepRacer's wheel joints stop at 100 rad/s."""

    def scaled(self, grip: float, mass: float, motor: float) -> Self:
        """This car under a trial's conditions, each a factor.

        A heavier car responds later and slides further on the same tyres. A stronger motor turns
        the wheels faster for the same command, as a fuller battery does.
        """
        return replace(
            self,
            grip=self.grip * grip,
            side_grip=self.side_grip * grip,
            slip_mps=self.slip_mps * mass,
            drive_lag_s=self.drive_lag_s * mass,
            acceleration_mps2=self.acceleration_mps2 * motor / mass,
            speed_gain=self.speed_gain * motor,
            top_speed_mps=self.top_speed_mps * motor,
        )


@functools.cache
def car_profile(name: str) -> CarProfile:
    return CarProfile(**json.loads(PROFILES_FILE.read_text())[name])
