"""An entrant's fault is a forfeit, on every engine, and touches nobody else."""

import pytest
from support.command import tournament
from support.entrants import bad_entrant
from support.runs import digests, pace_cars, results, write_tournament

pytestmark = pytest.mark.slow

REASONS = {
    "raises": "raised",
    "exits": "exit",
    "crashes": "SIG",
    "hangs": "no answer within 2 s",
    "floods": "flooded",
    "exhausts_memory": "memory",
    "returns_nan": "finite",
    "wrong_shape": "steering_deg",
    "missing": "does not exist",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """By engine: a gauntlet of the pace car against every bad entrant and one good one."""
    folder = tmp_path_factory.mktemp("bad")
    file = write_tournament(
        folder,
        format="gauntlet",
        challenger="Car 1.4",
        unloadable="forfeit",
        entrants=[
            *pace_cars(1.4, 1.2),
            *(bad_entrant(fault) for fault in REASONS if fault != "missing"),
            {"model": "missing.py"},
        ],
        race={"decision_timeout_s": 2},
    )
    for engine in ("local", "ros"):
        done = tournament("run", file, "--out", folder / engine, "--engine", engine, "--allow-code")
        assert len(done.stderr) < 20_000
    tournament("run", write_tournament(folder), "--out", folder / "calm", "--engine", "local")
    return folder


@pytest.mark.parametrize("engine", ["local", "ros"])
@pytest.mark.parametrize("name", REASONS)
def test_it_forfeits_with_a_reason_and_its_opponent_races_on(outputs, engine, name):
    heats = [
        {car["name"]: car for car in heat["cars"]} for heat in results(outputs / engine)["heats"]
    ]
    own = [cars for cars in heats if name in cars]
    assert len(own) == 2
    for cars in own:
        assert (cars[name]["status"], cars[name]["position"]) == ("forfeit", 2)
        assert REASONS[name].lower() in cars[name]["reason"].lower()
        assert (cars["Car 1.4"]["status"], cars["Car 1.4"]["position"]) == ("finished", 1)


def test_both_engines_agree_and_the_good_heats_are_untouched(outputs):
    assert results(outputs / "ros") == results(outputs / "local")
    assert set(digests(outputs / "calm").values()) < set(digests(outputs / "local").values())


@pytest.mark.parametrize("engine", ["local", "ros"])
def test_a_heat_that_timed_out_once_is_rerun_before_anyone_forfeits(tmp_path, engine):
    (tmp_path / "unlucky.py").write_text(
        "import pathlib, time\n"
        "class Policy:\n"
        "    sensors = ['state']\n"
        "    def act(self, seen):\n"
        f"        mark = pathlib.Path({str(tmp_path / 'stalled')!r})\n"
        "        if seen['state']['steps'] == 5 and not mark.exists():\n"
        "            mark.touch()\n"
        "            time.sleep(600)\n"
        "        return 0, 1\n"
        "def make_policy():\n"
        "    return Policy()\n"
    )
    race = {"decision_timeout_s": 2, "time_limit_s": 1}
    file = write_tournament(tmp_path, entrants=[{"model": "unlucky.py"}], race=race)
    flags = ("--engine", engine, "--allow-code", "--unconfined")  # So that it can leave a mark.
    tournament("run", file, "--out", tmp_path / "out", *flags)
    assert (tmp_path / "stalled").exists()
    assert results(tmp_path / "out")["heats"][0]["cars"][0]["reason"] == "time limit reached"
