"""Which file of a hand-in races, and which files it gets."""

import shutil

import pytest
from support.command import tournament
from support.entrants import follower, resolve_all, write_files
from support.runs import write_tournament

from tournament_worker.base.cache import read_asset
from tournament_worker.base.errors import InputError
from tournament_worker.policies.code.command_files import command_in
from tournament_worker.policies.code.factories import main_file, outline
from tournament_worker.policies.sources.league import League

FACTORY = "def make_policy(): pass\n"
OWN = {"helper.py": "", "weights/w.json": "1", "ada.gains": "1"}
NOT_OWN = {
    "bo.py": follower(),
    "bo_weights.npy": "",
    "absent_today.py": follower(),
    "class/cy/agent.py": follower(),
    "class/cy/w.npy": "",
    "cup.yaml": "track: oval\nentrants: [ada.py]",
    "results/notes.txt": "",
    "last_year/tournament.yaml": "",
    "last_year/tracks/a.npy": "",
    "last_year/heats/s1/record.json": "",
    "venv/pyvenv.cfg": "",
    "venv/lib/six.py": "",
    **dict.fromkeys((".aws/config.txt", "run.env", "accessKeys.csv", "id_rsa", "run.log"), "key"),
}


def files_of(entrant):
    return read_asset(entrant.asset).keys() - {".launch.json"}


def test_a_lone_file_gets_its_neighbours_but_nobody_elses(tmp_path):
    names = repr([*NOT_OWN, "results", "class"])
    write_files(tmp_path, {"ada.py": follower(f"names = {names}")} | OWN)
    write_files(tmp_path, {name: text or "1" for name, text in NOT_OWN.items()} | {"run.txt": ""})
    (tmp_path / "borrowed.npy").symlink_to("bo_weights.npy")
    league = League(str(tmp_path), str(tmp_path / "results"))
    ada, _ = resolve_all("ada.py", "bo.py", base=tmp_path, league=league)
    assert files_of(ada) == {"ada.py", *OWN}


@pytest.mark.parametrize("model", ["ada", "ada/agent.py"])
def test_a_cache_beside_the_code_gives_it_nothing_of_a_rivals(tmp_path, monkeypatch, model):
    monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path / "ada" / "cache"))
    write_files(tmp_path, {"ada/agent.py": follower(), "bo/bo.py": follower(), "bo/w.json": "1"})
    resolve_all("bo", base=tmp_path)
    (ada,) = resolve_all(model, base=tmp_path)
    assert files_of(ada) == {"agent.py"}


def test_a_folder_is_taken_whole_but_for_links_that_lead_out_and_a_rival_within(tmp_path):
    own = {"agent.py": follower(), "table": "", ".gains": "", "deep/er/notes.md": ""}
    write_files(tmp_path / "ada", own | {"pace/agent.py": follower()})
    write_files(tmp_path, {"key": "hush"})
    (tmp_path / "ada" / "key").symlink_to("../key")
    (tmp_path / "ada" / "alias").symlink_to("table")
    ada, _ = resolve_all("ada", "ada/pace", base=tmp_path)
    assert files_of(ada) == {*own, "alias"}


def test_among_hand_ins_the_files_of_a_course_platform_stay_with_their_students(tmp_path):
    own = {"smith_12_3_agent.py": follower(), "smith_12_4_w.pt": "1", "tools.py": ""}
    others = {"lee_13_5_agent.py": follower(), "lee_13_6_w.npy": "1", "cy/net.onnx": "1"}
    write_files(tmp_path, own | others)
    (smith,) = resolve_all("smith*.py", base=tmp_path)
    assert files_of(smith) == own.keys()


PICKLE = b"c__main__\nNet\n."
LAYOUTS = {
    "relative import": {"pkg/agent.py": "from .util import V", "pkg/util.py": "V = 1"},
    "package": {"__init__.py": "from .util import V  # agent", "util.py": "V = 1"},
    "own package": {"bot/agent.py": "from bot.util import V", "bot/util.py": "V = 1"},
    "path from above": {"src/agent.py": "open('src/w'), open('w')", "src/w": ""},
    "empty folder": {"agent.py": "open('logs/a', 'w')", "logs/.gitkeep": ""},
    "pickled as a program": {"agent.py": f"import pickle\nclass Net: pass\npickle.loads({PICKLE})"},
}


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_what_runs_in_plain_python_runs_here_packed_or_not(tmp_path, layout):
    files = {n: f"{t}\n{follower()}" if "agent" in n + t else t for n, t in LAYOUTS[layout].items()}
    write_files(tmp_path / "ada", files)
    packed = shutil.make_archive(tmp_path / "bo", "zip", tmp_path, "ada")
    ada, bo = resolve_all(tmp_path / "ada", packed)
    assert (ada.sensors, ada.sha256) == (("state",), bo.sha256)


def test_code_that_misses_a_file_is_told_why(tmp_path):
    write_files(tmp_path, {"ada.py": "import bo\n" + follower(), "bo.py": follower()})
    with pytest.raises(InputError, match=r"bo\.py was left out, because it is another hand-in's"):
        resolve_all("*.py", base=tmp_path)


@pytest.mark.parametrize(
    ("files", "main"),
    [
        ({"agent.py": FACTORY, "test.py": "from agent import make_policy"}, "agent.py"),
        ({"agent.py": FACTORY, "old/agent.py": FACTORY}, "agent.py"),
        ({"fast.py": "import base\n" + FACTORY, "base.py": FACTORY}, "fast.py"),
        ({"run.py": "from lib.core import make_policy", "lib/core.py": FACTORY}, "lib/core.py"),
        ({"a.py": "my_policy = functools.partial(Net, 1)", "b.py": "my_policy_path = f()"}, "a.py"),
        ({"a.py": "try:\n make_policy = A\nfinally: pass"}, "a.py"),
        ({"a.py": FACTORY, "train.py": "if __name__ == '__main__':\n my_policy = a"}, "a.py"),
    ],
)
def test_the_file_that_is_meant_to_run(files, main):
    outlines = {name: outline(text.encode()) for name, text in files.items()}
    assert main_file("ada", {n: one for n, one in outlines.items() if any(one[:2])}) == main


def test_a_command_gets_its_program_and_the_data_that_it_names_but_no_rivals(tmp_path):
    files = (
        "ada/node.py",
        "ada/gains",
        "bo/node.py",
        "bo/gains.yaml",
        "maps/a.yaml",
        "maps/b.yaml",
    )
    write_files(tmp_path, dict.fromkeys([*files, ".env"], "1"))
    words = f"--params-file maps/a.yaml -p gains:=bo/gains.yaml .env {tmp_path}/maps/b.yaml"
    commands = {"ada": f"python3 {tmp_path}/ada/node.py {words}", "bo": "python3 -m bo.node"}
    entries = ({"name": n, "model": "ros:", "options": {"command": c}} for n, c in commands.items())
    ada, bo = resolve_all(*entries, base=tmp_path, league=League(str(tmp_path)))
    assert files_of(ada) == {"ada/node.py", "ada/gains", "maps/a.yaml"}
    assert files_of(bo) == {"bo/node.py", "bo/gains.yaml"}
    assert command_in(ada.asset)[:2] == ["python3", "./ada/node.py"]


@pytest.mark.slow
def test_a_run_resumes_and_verifies_until_a_file_that_the_entrant_had_changes(tmp_path):
    write_files(tmp_path, {"ada.py": follower("results = open('w.txt')"), "w.txt": "1"})
    file = write_tournament(tmp_path, entrants=["ada.py"], race={"time_limit_s": 1})
    words = ["run", file, "--out", tmp_path / "results", "--engine", "local", "--allow-code"]
    tournament(*words)
    write_files(tmp_path, {"notes.txt": "written since"})
    assert "Resuming with 1 heats" in tournament(*words).stderr
    tournament("verify", tmp_path / "results", "--allow-code")
    write_files(tmp_path, {"w.txt": "2"})
    assert "ada has lost or changed files: w.txt" in tournament(*words, status=2).stderr
