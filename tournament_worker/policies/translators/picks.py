"""`options.outputs`: where the steering and the speed are, in a network that gives more."""

from collections.abc import Mapping
from typing import Annotated, TypeAlias

from pydantic import BeforeValidator

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.section import Section
from tournament_worker.policies.network.description import Control

_EXAMPLE = "outputs: {steering_angle: 0, speed: 1}"


def _place_or_name(pick: object) -> object:
    if isinstance(pick, str) or (type(pick) is int and pick >= 0):
        return pick
    raise ValueError(f"count from 0, or give an output's name. {pick!r:.40} is neither")


_Pick: TypeAlias = Annotated[int | str, BeforeValidator(_place_or_name)]


class Picks(Section):
    """Each is a place among the values of one output, or the name of an output of its own."""

    steering_angle: _Pick | None = None
    speed: _Pick | None = None

    def applied(self, steering: Control, speed: Control) -> tuple[Control, Control]:
        if _is_one_choice(steering, speed):
            raise InputError(
                "options.outputs has nothing to pick, since this network chooses one of a list "
                "of actions. Remove it."
            )
        steering = _picked(steering, self.steering_angle, "steering_angle")
        speed = _picked(speed, self.speed, "speed")
        if (steering.output, steering.column) == (speed.output, speed.column):
            raise InputError(
                f"options.outputs: steering_angle and speed are both {self.speed!r}. Change one."
            )
        return steering, speed


def read_picks(options: Mapping[str, object]) -> Picks | None:
    if (stated := options.get("outputs")) is None:
        return None
    if not isinstance(stated, dict):
        raise InputError(
            f"options.outputs is {stated!r:.60}. Write it as {_EXAMPLE}. To name the one output "
            "that holds the whole action, use options.output."
        )
    return validate(Picks, stated, "options.outputs")


def how_to_pick(controls: tuple[Control, Control]) -> str:
    """Advice for a network with more outputs than these controls read. Empty if none would help."""
    if _is_one_choice(*controls):
        return ""
    named = zip(Picks.model_fields, controls, strict=True)
    places = ", ".join(f"{axis}: {c.column}" for axis, c in named if c.rule != "constant")
    return (
        "To leave some unused, say which ones drive the car in options.outputs, counting from 0, "
        f"as in outputs: {{{places}}}."
    )


def _is_one_choice(steering: Control, speed: Control) -> bool:
    is_one_index = steering.rule == speed.rule == "index" and steering.column == speed.column
    return is_one_index or "argmax" in (steering.rule, speed.rule)


def _picked(control: Control, pick: int | str | None, axis: str) -> Control:
    if control.rule == "constant":
        if pick is not None:
            raise InputError(f"options.outputs: {axis} is a constant in action_space. Remove it.")
        return control
    if pick is None:
        raise InputError(f"options.outputs: {axis} is missing. Write it as {_EXAMPLE}.")
    place = {"column": pick} if isinstance(pick, int) else {"output": pick, "column": 0}
    return control.model_copy(update=place)
