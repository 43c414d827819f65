"""How each generation of DeepRacer's car handles. `scripts/fit_car.py` fits the figures."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

PROFILES_FILE = Path(__file__).with_name("profiles.json")


@dataclass(frozen=True)
class CarProfile:
    delay_s: float
    """From a command being issued to the actuators receiving it."""
    steering_lag_s: float
    steering_gain: float
    """The wheels' settled angle over the commanded one."""
    drive_lag_s: float
    speed_gain: float
    """The wheels' settled rim speed over the commanded speed."""
    grip: float
    """The tyres' coefficient of friction."""
    slip_mps: float
    """The sliding speed at which a tyre gives 71% of its grip."""
    gyration_m: float
    """Radius of gyration about the vertical."""


@functools.cache
def car_profile(name: str) -> CarProfile:
    return CarProfile(**json.loads(PROFILES_FILE.read_text())[name])
