"""The Python API, on real engines."""

import contextlib
import dataclasses
import json
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.command import preparing, tournament
from support.entrants import bad_entrant
from support.needs import ROOT
from support.runs import is_alive, pace_cars, results, wait_for, write_tournament

from tournament_worker import api
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow

FORMAT_1 = ROOT / "test" / "fixtures" / "format_1"
SHORT = {"time_limit_s": 0.5}


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    """A tournament of two rounds, and its results on the engine `local`."""
    folder = tmp_path_factory.mktemp("cup")
    entrants = pace_cars(1.0, 1.2, 1.4)
    file = write_tournament(folder, name="Cup", entrants=entrants, format="knockout", race=SHORT)
    return file, api.run(file, folder / "out", engine="local", workers=1)


def descendants():
    return psutil.Process().children(recursive=True)


def assert_tells_the_whole_story(events, outcome):
    started, *heats, finished = events
    assert started == api.Started("Cup", expected=4, stored=())
    assert [(heat.done, heat.expected) for heat in heats] == [(n, 4) for n in (1, 2, 3, 4)]
    assert {heat.id: heat.cars for heat in heats} == {heat.id: heat.cars for heat in outcome.heats}
    assert finished == api.Finished(outcome)


@pytest.mark.parametrize("engine", api.ENGINES)
def test_every_engine_gives_the_same_events_and_results_in_silence(
    cup, engine, tmp_path, capfd, monkeypatch
):
    (file, expected), events, threads = cup, [], set()
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)

    def on_event(event):
        events.append(event)
        threads.add(threading.get_ident())
        os.chdir(tmp_path / "elsewhere")

    def run():
        threads.add(threading.get_ident())
        return api.run(os.path.relpath(file), "out", engine=engine, workers=1, on_event=on_event)

    with ThreadPoolExecutor(1) as other_thread:
        outcome = other_thread.submit(run).result()
    assert outcome == expected == api.open_results(tmp_path / "out")
    assert_tells_the_whole_story(events, outcome)
    assert len(threads) == 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("engine", "stop"), [("local", KeyboardInterrupt), ("ros", OSError), ("ray", ValueError)]
)
def test_an_exception_from_on_event_stops_a_run_that_then_resumes(cup, engine, stop, tmp_path):
    (file, expected), before, family = cup, set(descendants()), set()

    def on_event(event):
        if isinstance(event, api.HeatFinished):
            family.update(set(descendants()) - before)
            raise stop("enough")

    with pytest.raises(stop, match="enough"):
        api.run(file, tmp_path, engine=engine, workers=1, on_event=on_event)
    assert len(family) > 1
    assert not any(map(is_alive, family))
    stopped, events = api.open_results(tmp_path), []
    assert stopped.heats
    assert not stopped.complete
    assert api.run(file, tmp_path, engine="local", workers=1, on_event=events.append) == expected
    assert events[0].done >= 1
    assert events[0].done + len(events[1:-1]) == 4


def test_an_orchestrator_that_is_killed_loses_and_repeats_no_event(cup, tmp_path, caplog):
    (file, expected), events = cup, []

    def on_event(event):
        events.append(event)
        if isinstance(event, api.HeatFinished) and event.done == 1:
            next(one for one in descendants() if is_orchestrator(one)).kill()

    def is_orchestrator(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return "__node:=orchestrator" in process.cmdline()

    assert api.run(file, tmp_path, engine="ros", on_event=on_event) == expected
    assert_tells_the_whole_story(events, expected)
    assert "the orchestrator node ended with status -9; starting it again" in caplog.messages


DIE_BEFORE_TELLING = """
import os, pathlib
from tournament_worker.running.events import HeatFinished

died = pathlib.Path({mark!r})
if not died.exists():
    HeatFinished.of = lambda *_: (died.touch(), os.kill(os.getpid(), 9))
"""


def test_a_heat_that_a_dying_orchestrator_stored_is_still_reported(cup, tmp_path, monkeypatch):
    code = DIE_BEFORE_TELLING.format(mark=str(tmp_path / "died"))
    environment = preparing(tmp_path, "tournament_worker.nodes.orchestrator", code)
    monkeypatch.setenv("PYTHONPATH", environment["PYTHONPATH"])
    (file, expected), events = cup, []
    api.run(file, tmp_path / "out", engine="ros", on_event=events.append)
    assert (tmp_path / "died").exists()
    assert_tells_the_whole_story(events, expected)


PLAIN_SCRIPT = """
import atexit, logging, os, signal, sys
from tournament_worker import api

def state():
    handlers = [list(logging.getLogger(name).handlers) for name in ("", "tournament_worker")]
    signals = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    files = len(os.listdir("/proc/self/fd"))
    return dict(os.environ), handlers, signals, sys.excepthook, atexit._ncallbacks(), files

before = state()
first = api.run(sys.argv[1], "one", engine="local", allow_code=True, profile=True)
assert first == api.run(sys.argv[1], "two", allow_code=True)
assert first.heats[0].cars[0].status == "forfeit"
api.check(sys.argv[1], allow_code=True)
assert state() == before
assert {"numba", "ray", "rclpy", "torch"}.isdisjoint(sys.modules)
"""


@pytest.mark.parametrize(
    "habit", ["signal.signal(signal.SIGCHLD, signal.SIG_IGN)", "os.closerange(0, 3)"]
)
def test_it_works_in_a_daemon(tmp_path, habit):
    file = write_tournament(tmp_path, race=SHORT)
    run = f"api.run({str(file)!r}, 'out', engine='local')"
    program = f"import os, signal; from tournament_worker import api; {habit}; {run}"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, timeout=300, check=True)
    assert api.open_results(tmp_path / "out").complete


def test_a_plain_script_is_left_as_it_was_and_even_warnings_do_not_print(tmp_path):
    file = write_tournament(tmp_path, entrants=[bad_entrant("raises")], race=SHORT)
    (tmp_path / "script.py").write_text(PLAIN_SCRIPT)
    command = [sys.executable, "script.py", file]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert (tmp_path / "one/profile/main.txt").exists()


@pytest.mark.parametrize("engine", ["local", "ros"])
def test_warnings_reach_the_logger_and_errors_keep_their_type(tmp_path, engine, caplog):
    file = write_tournament(tmp_path, entrants=[bad_entrant("raises")], race=SHORT)
    with pytest.raises(api.InputError, match="--allow-code"):
        api.run(file, tmp_path / "out", engine=engine)

    def lose_the_heat(event):
        if isinstance(event, api.HeatFinished):
            shutil.rmtree(tmp_path / "out/heats" / event.id)

    with pytest.raises(api.TournamentError, match="have gone from") as raised:
        api.run(file, tmp_path / "out", engine=engine, allow_code=True, on_event=lose_the_heat)
    assert not isinstance(raised.value, api.InputError)
    (record,) = (record for record in caplog.records if "forfeits" in record.getMessage())
    assert (record.name.split(".")[0], record.levelno) == ("tournament_worker", logging.WARNING)


def test_what_an_entrants_node_prints_is_logged(tmp_path, capfd, caplog):
    node = {"model": "ros:", "options": {"command": ["sh", "-c", "echo hello; echo there >&2"]}}
    caplog.set_level(logging.INFO, "tournament_worker")
    api.run(write_tournament(tmp_path, entrants=[node]), tmp_path / "out", allow_code=True)
    assert {"hello", "there"} <= set(caplog.messages)
    assert capfd.readouterr() == ("", "")


def test_ctrl_c_stops_a_run_whose_entrant_hangs(tmp_path):
    race = {"decision_timeout_s": 600}
    file = write_tournament(tmp_path, entrants=[bad_entrant("hangs")], race=race)
    program = (
        "import sys, signal, psutil; from tournament_worker import api\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "try: api.run(*sys.argv[1:], engine='local', allow_code=True)\n"
        "except KeyboardInterrupt: sys.exit(7 + len(psutil.Process().children()))"
    )
    with psutil.Popen([sys.executable, "-c", program, file, tmp_path / "out"]) as caller:
        try:
            wait_for(lambda: len(caller.children(recursive=True)) >= 4, "the entrant's process")
            family = caller.children(recursive=True)
            caller.send_signal(signal.SIGINT)
            assert caller.wait() == 7
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                caller.kill()
    assert not any(map(is_alive, family))


def test_a_crash_of_the_work_is_a_tournament_error(cup, tmp_path, monkeypatch):
    broken = preparing(tmp_path, "tournament_worker.bringup.job", "sys.modules['numpy'] = None")
    monkeypatch.setenv("PYTHONPATH", broken["PYTHONPATH"])
    with pytest.raises(api.TournamentError, match=r"status 1: ModuleNotFoundError.*numpy"):
        api.run(cup[0], tmp_path / "out", engine="local")


def test_it_runs_from_s3_to_s3(cup, minio):
    (file, expected), bucket = cup, minio.bucket()
    open_store(bucket).write("cup.yaml", file.read_bytes())
    outcome = api.run(f"{bucket}/cup.yaml", f"{bucket}/out", engine="local", workers=1)
    assert outcome == expected == api.open_results(f"{bucket}/out")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"engine": "spark"}, "engine is 'spark'; use ros, local or ray"),
        ({"simulator": "unity"}, "simulator is 'unity'; use builtin or gazebo"),
        ({"workers": 0}, "workers is 0; use a whole number from 1 up"),
        ({"workers": 1.5}, "workers is 1.5"),
        ({"out": None}, "out is None; use a path"),
        ({"out": ""}, "out is ''"),
        ({"out": "ftp://host/out"}, "only paths and s3:// URIs"),
        ({"file": "absent.yaml"}, "absent.yaml does not exist"),
        ({"allow_code": "no"}, "use True or False"),
        ({"on_event": "print"}, "use a function"),
        ({"time_scale": float("nan")}, "use a number from 0 up"),
        ({"time_scale": 1}, "needs --engine ros"),
        ({"ray_address": "auto"}, "needs --engine ray"),
        ({"engine": "ros", "namespace": "7up"}, "is no ROS namespace"),
    ],
)
def test_a_bad_argument_is_an_input_error(cup, tmp_path, arguments, message):
    with pytest.raises(api.InputError, match=message):
        api.run(**{"file": cup[0], "out": tmp_path / "out", "engine": "local"} | arguments)
    assert not (tmp_path / "out").exists()


def test_check_reports_on_a_tournament_or_a_model(cup, capfd):
    report = api.check(cup[0], workers=1)
    assert [(track.name, round(track.length_m)) for track in report.tracks] == [("oval", 16)]
    assert (report.expected_heats, report.workers, len(report.entrants)) == (4, 1, 3)
    assert re.search(r"\n4 heats\nEstimated time: \d+ \w+ with --engine local", str(report))
    model = api.check(ROOT / "config/models/falcon")
    (falcon,) = model.entrants
    assert (falcon.sensors, model.expected_heats) == (("camera",), None)
    assert str(model).endswith(f"\n  {falcon.test_drive}")
    with pytest.raises(api.InputError, match="nowhere"):
        api.check("nowhere")
    assert capfd.readouterr() == ("", "")


def test_results_hold_all_of_the_file_and_cannot_be_changed(cup):
    file, outcome = cup
    plain = json.loads(json.dumps(dataclasses.asdict(outcome)))
    assert plain["stages"][0].pop("confidence") is None
    assert {placing.pop("points") for placing in plain["stages"][0]["standings"]} == {None}
    assert plain == results(file.parent / "out")
    assert hash(outcome) == hash(api.open_results(file.parent / "out"))
    with pytest.raises(dataclasses.FrozenInstanceError):
        outcome.standings[0].name = "Me"
    assert repr(outcome) == "<Results of 'Cup': 3 entrants, 4 of 4 heats>"


def test_results_print_as_the_report_command_prints_them(tmp_path):
    file = write_tournament(tmp_path, until={"confidence": 0.8}, race=SHORT)
    text = str(api.run(file, tmp_path / "out", engine="local", workers=1))
    assert "is better than Car 1.2 (80% confidence" in text
    assert tournament("report", tmp_path / "out").stdout == f"{text}\n"


def test_a_notebook_gets_a_table_in_which_names_stay_text(cup):
    first, *rest = cup[1].standings
    standings = (dataclasses.replace(first, name="<script>"), *rest)
    page = dataclasses.replace(
        cup[1], name="<i>", notes=("<b>",), standings=standings
    )._repr_html_()
    assert page.count("<tr>") == 4
    for tag in ("script", "i", "b"):
        assert f"<{tag}>" not in page
        assert f"&lt;{tag}&gt;" in page


@pytest.mark.parametrize(("name", "heats"), [("finished", 4), ("half", 1)])
def test_format_1_opens_and_is_not_written_to(tmp_path, name, heats):
    out = shutil.copytree(FORMAT_1 / name, tmp_path / name)

    def files():
        return {path: path.stat().st_mtime_ns for path in (out, *out.rglob("*"))}

    before, opened = files(), api.open_results(out)
    assert (opened.complete, len(opened.heats), opened.car) == (name == "finished", heats, None)
    assert str(opened).startswith("Fixture cup\n")
    assert "Žofie" in opened._repr_html_()
    assert files() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "is damaged"),
        (lambda text: "[]", "is damaged .it has no format_version"),
        (lambda text: text.replace('"rank": 1', '"rank": "x"'), "is damaged .standings.0.rank"),
        (lambda text: '{"format_version": 2}', "has format 2, and this version reads up to 1"),
    ],
)
def test_a_damaged_or_newer_file_is_named(tmp_path, damage, message):
    with pytest.raises(api.InputError, match=r"results\.json does not exist"):
        api.open_results(tmp_path)
    (tmp_path / "results.json").write_text(damage((FORMAT_1 / "half/results.json").read_text()))
    with pytest.raises(api.InputError, match=f"results.json {message}"):
        api.open_results(tmp_path)


def test_keys_that_a_later_version_adds_are_ignored(tmp_path):
    text = (FORMAT_1 / "finished/results.json").read_text()
    (tmp_path / "results.json").write_text(text.replace('"name":', '"new": 1, "name":'))
    assert api.open_results(tmp_path) == api.open_results(FORMAT_1 / "finished")


def test_the_examples_of_the_manual_run(tmp_path):
    page = (ROOT / "docs/api.md").read_text()
    (tmp_path / "cup.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    program = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed.startswith("Started Club cup: 0 of 2 heats done\n[1/2] s1-m1-h")
    assert "\nFinished Club cup: 2 heats\nClub cup (car " in printed
