"""TensorFlow Lite entrants. The file stays as it is, so that quantised sums keep their bits."""

import re

from tournament_worker.policies.network.description import Description
from tournament_worker.policies.translators import plain_graph
from tournament_worker.policies.translators.request import Request
from tournament_worker.policies.translators.tflite_file import Port, read_interface

_HALF_OF_WHITE = 127
_VARIABLES_NOTE = "its recurrent state starts at zero in every step"


def describe(request: Request) -> Description:
    inputs, outputs, has_variables = read_interface(request.weights, request.source)
    in_order = {port.name: port.shape for port in sorted(outputs, key=_place)}
    driving = plain_graph.driving_outputs(request, in_order)
    whites = {port.name: _white(port) for port in inputs}
    shapes = {port.name: port.shape for port in inputs}
    description = plain_graph.describe(request, shapes, driving, whites.get)
    notes = (*description.notes, *[_VARIABLES_NOTE] * has_variables)
    return description.model_copy(update={"runtime": "litert", "batchable": True, "notes": notes})


def _place(output: Port) -> int:
    """TensorFlow's converter shuffles the outputs, but numbers their names."""
    number = re.search(r"Call(_\d+)?:(\d{1,9})$", output.name)
    return int(number[2]) if number else 0


def _white(picture: Port) -> int | None:
    """An input of bytes shows the range that its pixels had."""
    if picture.largest is None:
        return None
    return 255 if picture.largest > _HALF_OF_WHITE else 1
