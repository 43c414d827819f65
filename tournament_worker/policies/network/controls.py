"""Turns a graph's outputs into commands."""

import math

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.policies.network.description import Control, Description
from tournament_worker.policies.protocol import Actions, Fault

NOT_FINITE = Fault("the network's output is not a finite number")
NO_SUCH_ACTION = Fault("the network chose an action outside its action space")


def decode(description: Description, outputs: dict[str, Table], count: int) -> Actions:
    """Read `count` rows of outputs, whose widths have been checked against the description."""
    actions = Actions(np.empty((count, 2)))
    for name, output in outputs.items():
        if not np.isfinite(output).all():
            read = output.reshape(count, -1)[:, _columns_read(description, name)]
            sound = np.isfinite(read).all(axis=1)
            actions.faults.update(dict.fromkeys(np.flatnonzero(~sound).tolist(), NOT_FINITE))
    steering, speed = description.steering, description.speed
    actions.commands[:, 0], steering_choices = _read(steering, outputs, actions)
    actions.commands[:, 1], speed_choices = _read(speed, outputs, actions)
    if steering_choices is not None and speed_choices is not None:
        actions.choices = steering_choices
        if (steering.output, steering.column) != (speed.output, speed.column):
            actions.choices = steering_choices * len(speed.values) + speed_choices
    return actions


def _columns_read(description: Description, output: str) -> list[int] | slice:
    controls = [c for c in (description.steering, description.speed) if c.output == output]
    if not controls or controls[0].rule == "argmax":
        return slice(None)
    return [control.column for control in controls]


def _read(
    control: Control, outputs: dict[str, Table], actions: Actions
) -> tuple[Floats, Ints | None]:
    count = len(actions.commands)
    if control.rule == "constant":
        return np.full(count, control.values[0]), None
    output = outputs[control.output].reshape(count, -1)
    if control.rule == "argmax":
        choices = output.argmax(axis=1)
        return np.take(control.values, choices), choices
    column = output[:, control.column].astype(np.float64)
    if control.rule == "index":
        known = np.isin(column, np.arange(len(control.values)))
        for row in np.flatnonzero(~known).tolist():
            actions.faults.setdefault(row, NO_SUCH_ACTION)
        choices = np.where(known, column, 0).astype(np.int64)
        return np.take(control.values, choices), choices
    if control.rule == "tanh":  # One at a time: vector code may round a batch's tail differently.
        column = np.array([math.tanh(value) for value in column.tolist()])
    low, high = control.values
    return low + (column.clip(-1, 1) + 1) * ((high - low) / 2), None
