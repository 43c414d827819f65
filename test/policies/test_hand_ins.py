"""A teacher points one glob at whatever the class has handed in."""

import csv
import os
import re
import shutil

import pytest
from support.command import tournament
from support.entrants import (
    RECORDED,
    follower,
    resolve_all,
    tarred,
    write_files,
    write_torch_entrant,
    zipped,
)
from support.runs import results, write_tournament

from tournament_worker.base.cache import asset_names
from tournament_worker.base.errors import InputError
from tournament_worker.competition.plan import make_plan
from tournament_worker.outputs.layout import entrant_folder
from tournament_worker.storage.locations import open_store

COURSE = """import argparse
import gym
from competitive_rl import make_envs
from competitive_rl.utils import FrameStackTensor

parser = argparse.ArgumentParser()
parser.add_argument("--pedal", default=0.5, type=float)
arguments = parser.parse_args()

def my_policy_1007(num_envs=1):
    env = make_envs("cCarRacing-v0", num_envs=num_envs)
    assert isinstance(env.action_space, gym.spaces.Box)
    shape = (num_envs, *env.observation_space.shape)
    return lambda frames: [[0.0, arguments.pedal * (frames.shape == shape)]]
"""
BY_JOIN = "speed = json.load(open(os.path.join('weights', 'w.json')))"
BY_FORMAT = "speed = float(open(f'speed_{1 + 1}').read())"
BY_IMPORT = "speed = importlib.import_module('hel' + 'per').SPEED"
GRAPH = {
    name: (RECORDED / "first_version" / name).read_bytes()
    for name in ("model.pb", "model_metadata.json")
}


HAND_INS = {
    "ada.py": follower("speed = 0.5; rival = 'bo/weights/w.json'; results = 'results'"),
    "bo/agent.py": follower(BY_JOIN),
    "bo/weights/w.json": "0.6",
    "bo/checkpoint-old.pkl": "left over",
    "cy.tar (1).gz": tarred({"cy/drive.py": follower(BY_FORMAT), "cy/speed_2": "0.7"}),
    "di.7z": b"7z\xbc\xaf\x27\x1c\x00\x04",
    "eve.pdf": "%PDF-1.7",
    "flo.zip": zipped(
        {
            "final/src/agent.py": follower(BY_IMPORT),
            "final/src/helper.py": "SPEED = float(open('data/speed.txt').read())",
            "final/data/speed.txt": "0.8",
            "__MACOSX/final/src/._agent.py": "def make_policy(",
        }
    ),
    "gina_1007/my_policy.py": COURSE,
    **{f"hal/model/{name}": content for name, content in GRAPH.items()},
    "hal/reward_function.py": "def reward_function(params): return 1",
    "ivy": tarred(GRAPH, "w:xz"),
    "jo/upload.zip": zipped({"agent.py": follower("speed = 0.9")}),
    "jo/report.pdf": "%PDF-1.7",
    "kim/one.py": follower(),
    "kim/two.py": follower(),
    "lee/agent.py": "import os\n\ndef make_policy(:\n",
    "max.zip": zipped({"agent.py": follower()})[:100],
    "CON/agent.py": follower("speed = 1.1"),
    **dict.fromkeys((".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX/._ada.py"), "clutter"),
}
RACING = {
    "ada": "ada.py",
    "bo": "bo/agent.py",
    "cy": "cy.tar (1).gz",
    "flo": "flo.zip",
    "gina_1007": "gina_1007/my_policy.py",
    "hal": "hal/model",
    "ivy": "ivy",
    "jo": "jo",
    "ned": "ned",
    "CON": "CON",
}
BROKEN = {
    "di": "handins/di.7z is a 7z archive. Pack it again as a zip",
    "eve": "handins/eve.pdf is a PDF document. Hand in a model",
    "kim": "handins/kim holds several files that define a factory: one.py, two.py.",
    "lee": "handins/lee/agent.py failed while loading: raised SyntaxError",
    "max": "handins/max.zip is not a whole tar or zip archive",
}
RULES = {"format": "time_trial", "race": {"time_limit_s": 2, "car": "v5"}}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    write_files(folder / "handins", HAND_INS)
    write_torch_entrant(folder / "handins" / "ned")
    file = write_tournament(folder, entrants="handins/*", unloadable="forfeit", **RULES)
    tournament("run", file, "--out", folder / "all", "--engine", "local", "--allow-code")
    return folder


def outcomes(out):
    found = results(out)
    hashes = {entrant["name"]: entrant["sha256"] for entrant in found["entrants"]}
    runs = ((heat["cars"][0], heat["digest"]) for heat in found["heats"])
    return {car["name"]: (car["reason"], digest, hashes[car["name"]]) for car, digest in runs}


@pytest.mark.slow
def test_all_fifteen_race_or_have_a_reason_to_forward(course):
    reasons = {name: outcome[0] for name, outcome in outcomes(course / "all").items()}
    assert reasons.keys() == RACING.keys() | BROKEN.keys()
    assert len(reasons) == 15
    assert {reasons[name] for name in RACING} == {"time limit reached"}
    assert {name: reasons[name][: len(start)] for name, start in BROKEN.items()} == BROKEN
    assert len({outcomes(course / "all")[name][1] for name in RACING}) == 9, "hal is ivy's twin"
    assert (course / "all/entrants/%43ON").is_dir()


@pytest.mark.slow
@pytest.mark.parametrize("name", RACING)
def test_each_has_the_name_the_hash_and_the_result_that_it_has_alone(course, name):
    file = write_tournament(course, "one.yaml", entrants=f"handins/{RACING[name]}", **RULES)
    tournament("run", file, "--out", course / name, "--engine", "local", "--allow-code")
    assert outcomes(course / name) == {name: outcomes(course / "all")[name]}


@pytest.mark.slow
def test_check_names_every_broken_one_at_once(course):
    late = {"nan/a.py": follower("speed = float('nan')"), "Ada.zip": zipped(GRAPH)}
    write_files(course / "late", late)
    entrants = ["handins/*", f"{course}/late/*"]
    file = write_tournament(course, "strict.yaml", entrants=entrants, **RULES)
    printed = tournament("check", file, "--allow-code", status=2).stderr
    assert [name for name, start in BROKEN.items() if start not in printed] == []
    assert printed.count("\n  test drive of 5 s") == len(RACING) + 1
    messages = dict(re.findall(r"^To (\w+): (.*)", printed, re.MULTILINE))
    assert messages.keys() == {*BROKEN, "nan", "Ada", "ada"}
    for name, start in BROKEN.items():
        assert messages[name].startswith(start.removeprefix("handins/"))
    assert re.fullmatch(r"nan loads, but failed .* not finite.* Return two .*", messages["nan"])
    assert messages["Ada"].startswith("Ada.zip would race under the same name as ada.py.")


@pytest.mark.slow
def test_on_s3_they_are_the_same(course, minio):
    league = f"s3://{minio.bucket().removeprefix('s3://')}/league"
    for name, content in HAND_INS.items():
        data = content if isinstance(content, bytes) else content.encode()
        open_store(league).write(f"handins/{name}", data)
    entrants = resolve_all("handins/*", base=league, unloadable="forfeit")
    on_disk = {name: found[2] for name, found in outcomes(course / "all").items() if name != "ned"}
    assert {entrant.name: entrant.sha256 for entrant in entrants} == on_disk


@pytest.mark.slow
def test_the_field_is_bound_by_its_sensors_and_speed_and_the_standings_say_so(tmp_path):
    camera = follower().replace('observation["state"]', "BLIND").replace('["state"]', '["camera"]')
    blind = "BLIND = dict(is_left_of_center=False, distance_from_center=0)\n"
    fast, slow = (blind + camera.replace("speed = 1.0", f"speed = {speed}") for speed in (4, 0.5))
    write_files(tmp_path, {"fast.py": fast, "slow.py": slow, "pose.py": follower()})
    race = {"time_limit_s": 3, "sensors": "Camera", "max_speed_mps": 0.5}
    entrants = ["*.py", "builtin:centerline", "builtin:straight"]
    rules = {"format": "time_trial", "unloadable": "forfeit"}
    file, out = write_tournament(tmp_path, entrants=entrants, race=race, **rules), tmp_path / "out"
    printed = tournament("run", file, "--out", out, "--engine", "local", "--allow-code").stdout
    cars = {heat["cars"][0]["name"]: heat["cars"][0] for heat in results(out)["heats"]}
    for name in ("pose", "centerline"):
        assert cars[name]["reason"] == "it reads state, but race.sensors allows only camera."
    assert cars["fast"]["completion"] == cars["slow"]["completion"] > 0
    assert cars["straight"]["completion"] == cars["slow"]["completion"]
    seen = {row["name"]: row["sensors"] for row in results(out)["standings"]}
    assert (seen["fast"], seen["straight"], seen["pose"]) == (["camera"], [], None)
    table = csv.DictReader((out / "standings.csv").read_text().splitlines())
    assert {row["name"]: row["sensors"] for row in table}["slow"] == "camera"
    assert next(line for line in printed.splitlines() if " fast " in line).split()[-1] == "camera"
    tournament("verify", out, "--allow-code", "--sample", 1)


def test_a_misspelt_sensor_rule_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"race.sensors.*Did you mean 'camera'"):
        make_plan(str(write_tournament(tmp_path, race={"sensors": ["camra"]})))


def test_names_that_differ_only_in_case_are_refused_and_twins_rename_nobody_else(tmp_path):
    write_files(tmp_path, {f"{name}.zip": zipped(GRAPH) for name in ("ada", "bo")})
    shutil.unpack_archive(tmp_path / "ada.zip", tmp_path / "ada")
    assert [e.name for e in resolve_all("*", base=tmp_path)] == ["ada", "ada.zip", "bo"]
    (tmp_path / "ada").rename(tmp_path / "ADA")
    with pytest.raises(InputError, match="differs only in letter case"):
        resolve_all("*", base=tmp_path)


@pytest.mark.parametrize("name", ["CON", "nul", "Aux.txt", "com1", "LPT9 .x", "prn.tar.gz"])
def test_no_name_makes_a_folder_that_windows_keeps_for_a_device(name):
    assert entrant_folder(name) == f"entrants/%{ord(name[0]):X}{name[1:]}"
    assert entrant_folder("Connie") == "entrants/Connie"


def test_globs_obey_the_limit_on_entrants_before_anything_is_loaded(tmp_path):
    write_files(tmp_path, {f"{number % 2}-{number}.py": "" for number in range(2001)})
    for globs in (["*"], ["0-*", "1-*"]):
        with pytest.raises(InputError, match="limit of 2000"):
            resolve_all(*globs, base=tmp_path, allow_code=False)


def test_a_glob_passes_over_the_leagues_own_files_and_the_parts_of_a_hand_in(tmp_path):
    output = dict.fromkeys(("out/tournament.yaml", "out/results.json", "out/tracks/a"), "")
    write_files(tmp_path, GRAPH | output | {"ada.py": follower(), "Ada.pdf": "", "ada.pt": "1"})
    write_tournament(tmp_path)
    assert [e.name for e in resolve_all("*", base=tmp_path)] == ["ada", "model"]


@pytest.mark.slow
def test_loose_parts_are_reported_and_only_their_owner_gets_them(tmp_path):
    code = "import li_utils\nopen('li_data/w.json')\n" + follower()
    parts = {
        "li_utils.py": "",
        "li_data/w.json": "1",
        "li_wei.py": follower(),
        "z.yaml": "entrants: a",
    }
    write_files(tmp_path / "h", {"li.py": code} | parts)
    entrants = {e.name: e for e in resolve_all("h/*", base=tmp_path, unloadable="forfeit")}
    broken = {name for name, entrant in entrants.items() if entrant.unloadable}
    assert (broken, len(entrants)) == ({"li_utils", "li_data", "z.yaml"}, 5)
    assert asset_names(entrants["li"].asset) == {
        "li.py",
        "li_utils.py",
        "li_data/w.json",
        ".launch.json",
    }
    assert asset_names(entrants["li_wei"].asset) == {"li_wei.py", ".launch.json"}


@pytest.mark.slow
def test_an_odd_file_name_costs_at_most_its_own_hand_in(tmp_path):
    latin = os.fsdecode(b"Jos\xe9")
    long = zipped({"agent.py": follower(), "車" * 100: ""})
    files = {
        "ada/agent.py": follower(),
        f"ada/{latin}": "",
        f"{latin}/agent.py": "",
        "bo.zip": long,
    }
    write_files(tmp_path / "h", files)
    file = write_tournament(tmp_path, entrants="h/*", unloadable="forfeit", **RULES)
    tournament("run", file, "--out", tmp_path / "out", "--engine", "local", "--allow-code")
    assert {name: found[0] for name, found in outcomes(tmp_path / "out").items()} == {
        "ada": "time limit reached",
        "bo": "time limit reached",
        r"Jos\xe9": r"the name of h/Jos\xe9 is not UTF-8. Rename it.",
    }
    write_files(tmp_path / "h", {"late.pdf": "%PDF-"})
    tournament("verify", tmp_path / "out", "--allow-code")
