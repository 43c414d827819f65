"""Runs a graph, to see whether its outputs suit its actions. Few exports declare their sizes."""

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError
from tournament_worker.policies.network.description import Description
from tournament_worker.policies.network.runtimes import GraphError
from tournament_worker.policies.network.session import Session, misfit, row_of, width_of
from tournament_worker.policies.translators.picks import how_to_pick
from tournament_worker.policies.translators.request import Request

_SAMPLES = 5


def fitted_to_outputs(session: Session, request: Request, kind: str) -> Description:
    """The session's description. One whole number in place of the actions' scores is an index."""
    description = session.description
    controls = {"steering": description.steering, "speed": description.speed}
    for name, output in session.run_in_any_shape(session.sample_inputs(1)).items():
        (needed, is_exact), found = width_of(description, name), output.size
        reading = {axis: control for axis, control in controls.items() if control.output == name}
        rules = {control.rule for control in reading.values()}
        if rules == {"index"} and kind != "mlagents" and not _is_whole(session, name):
            raise InputError(
                f"{request.source}: its output {name!r} holds fractions, and no indexes. This "
                "network needs a list of actions, or low and high for each of its outputs."
            )
        if rules == {"argmax"} and found == 1 < needed and _is_whole(session, name):
            as_index = {a: c.model_copy(update={"rule": "index"}) for a, c in reading.items()}
            # Indexes may agree by chance in a trial batch, even if the graph mixes its rows.
            description = description.model_copy(update={**as_index, "batchable": False})
        elif found != needed and (is_exact or kind == "deepracer"):
            raise GraphError(misfit(name, found, needed))
        elif found != needed:
            _check_columns(request, kind, session.description, name, output)
    return description


def _check_columns(
    request: Request, kind: str, description: Description, output: str, values: Table
) -> None:
    needed, found, advice = width_of(description, output).needed, values.size, ""
    if request.options.get("outputs") is not None:
        if found < needed:
            raise InputError(
                f"{request.source}: options.outputs picks value {needed - 1}, but the values of "
                f"its output {output!r} count from 0 to {found - 1}. Pick among those."
            )
        return
    if found > needed:
        advice = how_to_pick((description.steering, description.speed))
    elif values.dtype.kind != "f":
        advice = "If it is an action's index, list the actions in action_space."
    else:
        if "action_space" in request.options:
            advice = "If it only steers, make the speed a constant in options.action_space. "
        if kind in ("onnx", "tflite"):
            advice += "If the speed is an output of its own, name both in options.outputs."
    advice = advice.strip() or "Check that its metadata or options belong to it."
    raise InputError(f"{request.source} cannot be run: {misfit(output, found, needed)}. {advice}")


def _is_whole(session: Session, output: str) -> bool:
    inputs = session.sample_inputs(_SAMPLES)
    rows = (session.run_in_any_shape(row_of(inputs, row))[output] for row in range(_SAMPLES))
    return all(np.array_equal(values, np.rint(values)) for values in rows)
