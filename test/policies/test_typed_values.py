"""Decimal commas in an entrant's options, and answers of the wrong type from its code."""

from contextlib import closing

import numpy as np
import pytest
from support.entrants import RECORDED, UNIT, resolve

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.yaml_text import dump_yaml
from tournament_worker.cli.main import main
from tournament_worker.cli.model_options import parse_options
from tournament_worker.policies.code.answers import BreachError, numbers_in
from tournament_worker.policies.code.launch import Launch
from tournament_worker.policies.code.policy import CodePolicy
from tournament_worker.policies.code.typed_options import for_factory
from tournament_worker.spec.reader import read_tournament
from tournament_worker.vehicles.library import builtin_vehicle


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
        ("speed: 1,5\nsizes: 64,64", {"speed": "1,5", "sizes": "64,64"}),
        ("rays: [0,5, 1]", {"rays": [0, 5, 1]}),
        ("{a: 1,b: 2}", {"a": 1, "b": 2}),
    ],
)
def test_a_reader_leaves_commas_as_yaml_has_them(options_of, text, options):
    assert options_of(text) == options
    assert options_of(dump_yaml(options)) == options


@pytest.mark.parametrize("text", ["{speed: 1,5}", "speed: {low: 0,5, high: 2,5}"])
def test_a_decimal_comma_in_braces_is_named(options_of, text):
    with pytest.raises(InputError, match="',5' looks like a decimal comma"):
        options_of(text)


def test_a_built_in_entrant_takes_a_decimal_comma():
    assert resolve("builtin:straight", speed="1,5") == resolve("builtin:straight", speed=1.5)


@pytest.mark.slow
def test_a_network_takes_decimal_commas():
    def with_speeds(*speeds):
        actions = {"steering_angle": UNIT, "speed": list(speeds)}
        return resolve(
            RECORDED / "unity_hybrid", sensors=[["lidar", "speed"]], action_space=actions
        )

    assert with_speeds("0,5", 1, "1,25") == with_speeds(0.5, 1, 1.25)


def test_a_course_factory_takes_a_decimal_comma():
    _, _, figures = Launch("a.py", "my_policy").arguments({"max_speed": "1,5"}, step_s=0)
    assert figures["max_speed_mps"] == 1.5


@pytest.mark.parametrize(("text", "fix"), [("1,000", "1.000"), ("-30,30", "-30.30")])
def test_one_that_could_mean_something_else_is_refused(text, fix):
    with pytest.raises(InputError, match=f"If that is a decimal comma, write {fix}"):
        resolve("builtin:straight", speed=text)


def test_a_factory_gets_a_number_only_for_a_float():
    def factory(a: float, b: "float | None", c=0.5, d=64, e: float | str = 0.5, f="", **more):
        pass

    typed = for_factory(factory, dict.fromkeys("abcdefg", "1,5"))
    assert typed == dict.fromkeys("abc", 1.5) | dict.fromkeys("defg", "1,5")
    assert for_factory(factory, {"c": "64,64"}) == {"c": "64,64"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parameter", "speed", "is_fault"),
    [("speed=0.5", "speed", False), ("speed", "speed", True), ("speed", "speed / 2", True)],
)
def test_code_that_trips_over_the_text_hears_of_the_comma(tmp_path, parameter, speed, is_fault):
    (tmp_path / "a.py").write_text(
        f"from types import SimpleNamespace\ndef make_policy({parameter}):\n"
        f"    return SimpleNamespace(sensors=[], act=lambda _: (0, {speed}))"
    )
    entrant = resolve(tmp_path / "a.py", speed="1,5")
    with closing(CodePolicy(entrant, builtin_vehicle("v5"))) as policy:
        policy.begin(0, 0)
        actions = policy.act(np.array([0]), {}, 60)
    if is_fault:
        hint = "Its option speed has the text '1,5'. If that is a decimal comma, write 1.5"
        assert actions.faults[0].reason.endswith(hint)
    else:
        assert actions.commands.tolist() == [[0, 1.5]]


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
