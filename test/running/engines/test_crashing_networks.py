"""A network that crashes its runtime forfeits that heat, with one digest wherever it is raced."""

import pytest
from support.command import preparing, tournament
from support.runs import digests, pace_cars, results, write_tournament
from support.treacherous import treacherous

pytestmark = pytest.mark.slow

UNFORESEEN = """
from tournament_worker.policies.network import policy
policy.is_steady = lambda *_: True
"""


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cup")
    entrants = [treacherous(folder, "crashes", above=1.5), *pace_cars(1.2)]
    file = write_tournament(folder, entrants=entrants, race={"time_limit_s": 2})
    tournament("run", file, "--out", folder / "out", "--engine", "local", "--workers", 1)
    return file, folder / "out"


def test_it_forfeits_and_its_rival_races_on(cup):
    cars = [car for heat in results(cup[1])["heats"] for car in heat["cars"]]
    forfeits = {(car["name"], car["reason"]) for car in cars if car["status"] == "forfeit"}
    assert forfeits == {("crashes", "the network crashed on its observation")}
    tournament("verify", cup[1])


def test_the_forfeit_is_reused(cup, tmp_path):
    done = tournament("run", cup[0], "--out", tmp_path, "--engine", "local", "--reuse", cup[1])
    assert "0 heats were raced" in done.stderr


@pytest.mark.parametrize(
    ("engine", "module"), [("local", "running.engines.worker"), ("ros", "nodes.policy")]
)
def test_a_crash_that_was_not_foreseen_has_the_same_result(cup, tmp_path, engine, module):
    environment = preparing(tmp_path, f"tournament_worker.{module}", UNFORESEEN)
    words = ("--out", tmp_path / "out", "--engine", engine, *["--workers", 1] * (engine == "local"))
    done = tournament("run", cup[0], *words, env=environment)
    assert "ended with status -8" in done.stderr
    assert digests(tmp_path / "out") == digests(cup[1])
