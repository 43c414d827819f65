"""The two models of how a vehicle moves. docs/vehicles.md explains each key."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Discriminator, Field, Tag

from tournament_worker.base.section import Section

Size: TypeAlias = Annotated[float, Field(ge=0.001, le=10)]
Lag: TypeAlias = Annotated[float, Field(gt=0, le=10)]
Factor: TypeAlias = Annotated[float, Field(gt=0, le=10)]
Gain: TypeAlias = Annotated[float, Field(gt=0, le=200)]
Stiffness: TypeAlias = Annotated[float, Field(gt=0, le=100)]

SURPLUS_MPS = 0.7
"""The command at which `SlidingTyres.slow_surplus` adds the most speed."""


class SlidingTyres(Section):
    """DeepRacer's car: four tyres that slide, and actuators that lag."""

    delay_s: float = Field(ge=0, le=0.5)
    """From a command being issued to the actuators receiving it."""
    steering_lag_s: Lag
    steering_gain: Factor
    """The wheels' settled angle over the commanded one."""
    steering_offset_rad: float = Field(0.0, ge=-0.2, le=0.2)
    """How far to the left the wheels point when they are told to go straight."""
    drive_lag_s: Lag
    speed_gain: Factor
    """The settled speed of the wheels' rims over the commanded one."""
    slow_surplus: float = Field(0.0, ge=0, le=0.5)
    """At a command of `SURPLUS_MPS` the rims turn this fraction faster still; less so elsewhere."""
    top_speed_mps: float = Field(gt=0, le=100)
    acceleration_mps2: float = Field(gt=0, le=1e4)
    """The most that the motors can change the speed of the wheels' rims."""
    grip: Factor
    """The tyres' coefficient of friction in their rolling direction."""
    side_grip: Factor
    slip_mps: float = Field(ge=0.001, le=100)
    """The sliding speed at which a rear tyre gives 71% of its grip, in its rolling direction."""
    side_slip_factor: Factor = 1.0
    """That speed across a rear tyre, over `slip_mps`. The next two are for the front tyres."""
    front_slip_factor: Factor = 1.0
    front_side_slip_factor: Factor = 1.0
    gyration_m: Size
    """Radius of gyration about the vertical."""

    def scaled(self, grip: float, mass: float, motor: float) -> Self:
        """This car under a trial's conditions, each a factor.

        A heavier car responds later and slides further on the same tyres. A stronger motor turns
        the wheels faster for the same command, as a fuller battery does.
        """
        changes = {
            "grip": self.grip * grip,
            "side_grip": self.side_grip * grip,
            "slip_mps": self.slip_mps * mass,
            "drive_lag_s": self.drive_lag_s * mass,
            "acceleration_mps2": self.acceleration_mps2 * motor / mass,
            "speed_gain": self.speed_gain * motor,
            "top_speed_mps": self.top_speed_mps * motor,
        }
        return self.model_copy(update=changes)


class SingleTrack(Section):
    """F1TENTH's car: one linear tyre for each axle, and controllers for steering and speed."""

    model: Literal["single_track"]
    grip: Factor
    front_stiffness: Stiffness
    """The side force for each radian of slip, as a multiple of the axle's load times `grip`."""
    rear_stiffness: Stiffness
    yaw_inertia_kgm2: float = Field(ge=1e-5, le=1e5)
    mass_height_m: float = Field(ge=0, le=10)
    """Of the centre of mass. Speeding up and braking shift load between the axles."""
    steering_rate_radps: float = Field(gt=0, le=100)
    steering_delay_substeps: int = Field(ge=0, le=20)
    acceleration_mps2: float = Field(gt=0, le=100)
    full_power_mps: float = Field(gt=0, le=100)
    """Above this speed, the power limits the acceleration."""
    speeding_gain: Gain
    """The acceleration for each m/s that the car is under its command, while it moves forwards."""
    slowing_gain: Gain
    reverse_speeding_gain: Gain
    """The same two gains, at rest and in reverse."""
    reverse_slowing_gain: Gain

    def scaled(self, grip: float, mass: float, motor: float) -> Self:
        """This car under a trial's conditions, each a factor.

        A heavier car slides further on the same tyres. It also changes speed more slowly, as one
        with a weaker motor does. The controller still reaches the commanded speed.
        """
        drive = [name for name in type(self).model_fields if name.endswith(("_gain", "_mps2"))]
        changes = {name: getattr(self, name) * motor / mass for name in drive}
        return self.model_copy(update=changes | {"grip": self.grip * grip / mass})


def _model_of(dynamics: object) -> str:
    named = "model" in dynamics if isinstance(dynamics, dict) else hasattr(dynamics, "model")
    return SingleTrack.__name__ if named else SlidingTyres.__name__


Dynamics: TypeAlias = Annotated[
    Annotated[SlidingTyres, Tag("SlidingTyres")] | Annotated[SingleTrack, Tag("SingleTrack")],
    Discriminator(_model_of),
]
