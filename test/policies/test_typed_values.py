"""Decimal commas in an entrant's options, and answers of the wrong type from its code."""

import numpy as np
import pytest

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.yaml_text import dump_yaml
from tournament_worker.cli.main import main
from tournament_worker.cli.model_options import parse_options
from tournament_worker.policies.code.answers import BreachError, numbers_in
from tournament_worker.spec.reader import read_tournament


@pytest.fixture(params=["file", "flag"])
def options_of(request, tmp_path):
    def in_a_file(text):
        indented = text.replace("\n", "\n      ")
        file = tmp_path / "cup.yaml"
        file.write_text(f"track: oval\nentrants:\n  - model: a\n    options:\n      {indented}\n")
        return read_tournament(str(file)).entrants[0].options

    return in_a_file if request.param == "file" else parse_options


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("speed: 1,5", {"speed": 1.5}),
        ("speed:\n  low: -0,125\n  high: 12,5", {"speed": {"low": -0.125, "high": 12.5}}),
        ("speed:\n  - 0,5\n  - 1", {"speed": [0.5, 1]}),
        ("sizes: '64,64'\nrays: 1,2,3", {"sizes": "64,64", "rays": "1,2,3"}),
        ("sizes: [64,32]\nrays: [1,2,3, 4]", {"sizes": [64, 32], "rays": [1, 2, 3, 4]}),
        ("speed: [0.5,1, 2]\norigin: [0,0, 0]", {"speed": [0.5, 1, 2], "origin": [0, 0, 0]}),
    ],
)
def test_a_decimal_comma_is_a_point(options_of, text, options):
    assert options_of(text) == options
    assert options_of(dump_yaml(options)) == options


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{speed: 1,5}", "',5' looks like a decimal comma"),
        ("speed: {low: 0,5, high: 2,5}", "',5' looks like a decimal comma"),
        ("speed: [0,5, 1, 1,5]", "0,5 looks like a decimal comma"),
        ("steps: 1,000", r"line \d: 1,000 may or may not .* 1.000 or 1000 for a number"),
        ("sizes: 64,64", "or '64,64' for text"),
    ],
)
def test_one_that_could_mean_something_else_is_refused(options_of, text, message):
    with pytest.raises(InputError, match=message):
        options_of(text)


@pytest.mark.slow
def test_compare_passes_the_cause_on(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["compare", "a", "b", "--options", "{speed: 1,5}"])
    assert "looks like a decimal comma" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        (("left", "fast"), "(the text 'left', the text 'fast')"),
        ([0.0, "1.5"], "[float, the text '1.5']"),
        (np.array(["0", "1"]), "[the text '0', the text '1']"),
        ("12", "the text '12'"),
        (b"ab", "bytes"),
        (bytearray(b"ab"), "bytearray"),
        (None, "None"),
        ((np.zeros(2), None), "(ndarray, None)"),
        ([[1, 2], 3], "[[int, int], int]"),
        ((1j, object()), "(complex, object)"),
        ({"steering": 0, "speed": 1}, "dict"),
        ([None] * 999, "[None, None, None, None, ...]"),
    ],
)
def test_an_answer_that_is_not_numbers_is_shown_for_what_it_is(answer, shown):
    with pytest.raises(BreachError) as breach:
        numbers_in(answer, 2, "two numbers")
    assert str(breach.value) == f"returned {shown} instead of two numbers"
