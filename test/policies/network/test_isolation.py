"""A network that crashes, hangs or eats memory on one observation costs one car, and no more."""

import contextlib
import json
import signal

import numpy as np
import psutil
import pytest
from support.car import V5
from support.entrants import UNIT_RANGES, resolve_all
from support.networks import command
from support.racing import entrant, order_of, pace_car, race
from support.runs import assert_all_end
from support.treacherous import treacherous, write_treacherous

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.network.isolation import host_process, runtime
from tournament_worker.policies.network.isolation.host import DeathError, Host
from tournament_worker.policies.network.runtimes import Setup
from tournament_worker.policies.protocol import Fault, too_slow
from tournament_worker.race.sharing.drivers import Known
from tournament_worker.spec.looks import Palette

CRASHED = Fault("the network crashed on its observation")
FAILED = Fault("the network failed on its observation")


@contextlib.contextmanager
def driving(folder, deed):
    """A function that shows each car a range, of which more than 2 m sets off the deed."""

    def act(*ranges_m, timeout_s=60):
        scans = np.repeat(np.array(ranges_m, np.float32)[:, None], 64, axis=1)
        return policy.act(np.arange(len(scans)), {"lidar": scans}, timeout_s)

    [found] = resolve_all(treacherous(folder, deed, above=2))
    with contextlib.closing(load_policy(found, V5)) as policy:
        yield act
        started = hosts_and_runners()
    assert_all_end(started)


def hosts_and_runners():
    found = []
    for one in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if host_process.__name__ in one.cmdline():
                found.append(one)
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("deed", "fault"), [("crashes", CRASHED), ("is greedy", FAILED), ("hangs", too_slow(2))]
)
def test_only_the_car_that_saw_it_is_at_fault(tmp_path, deed, fault):
    with driving(tmp_path, deed) as act:
        actions = act(1, 3, 1, timeout_s=2 if fault.timed_out else 60)
        assert actions.faults == {1: fault}
        assert actions.commands[[0, 2]].tolist() == [[0, 1], [0, 1]]


@pytest.mark.slow
def test_a_process_that_is_killed_from_outside_costs_no_car(tmp_path):
    with driving(tmp_path, "crashes") as act:
        for number in (signal.SIGSEGV, signal.SIGSEGV, signal.SIGKILL):
            assert not act(1).faults
            runners = [one for one in hosts_and_runners() if one.parent() != psutil.Process()]
            runners[-1].send_signal(number)
        assert not act(1).faults
        for process in reversed(hosts_and_runners()):
            with contextlib.suppress(psutil.NoSuchProcess):  # A runner ends with its host.
                process.kill()
        assert not act(1).faults


def outcome_of(monkeypatch, deaths):
    def run(*_):
        if death := next(coming, None):
            raise death
        return ["answer"]

    coming = iter(deaths)
    monkeypatch.setattr(Host, "run", run)
    return runtime.IsolatedRuntime(bytes, Setup(False, "cpu", {}, ())).run({}, 1)


def test_blame_takes_two_like_crashes_in_a_row_among_the_suspects(monkeypatch):
    segv, fpe = DeathError(-signal.SIGSEGV), DeathError(-signal.SIGFPE)
    assert outcome_of(monkeypatch, [segv, segv, fpe, segv]) == ["answer"]
    with pytest.raises(runtime.CrashError):
        outcome_of(monkeypatch, [segv, fpe, fpe])


def test_only_a_graph_that_holds_much_memory_is_blamed_for_being_killed(monkeypatch):
    small, large = DeathError(-signal.SIGKILL, 2**27), DeathError(-signal.SIGKILL, 2**32)
    assert outcome_of(monkeypatch, [large, *[small] * 6]) == ["answer"]
    with pytest.raises(TournamentError, match="ended 8 times in a row"):
        outcome_of(monkeypatch, [small] * 8)
    with pytest.raises(runtime.GreedError):
        outcome_of(monkeypatch, [large] * 3)


@pytest.mark.slow
def test_a_network_that_crashes_in_its_rehearsal_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"crashes\.onnx cannot be run: it crashes ONNX Runtime"):
        resolve_all(treacherous(tmp_path, "crashes", above=-1))


def write_camera_model(folder, above, deed="crashes"):
    """Its rehearsal shows it a level of 216.9, and a trace one of 217."""
    folder.mkdir(exist_ok=True)
    write_treacherous(folder / "model.onnx", deed, above, shape=(1, 120, 160))
    metadata = {"sensor": ["FRONT_FACING_CAMERA"], "action_space": UNIT_RANGES, "pixels": 255}
    (folder / "model_metadata.json").write_text(json.dumps(metadata))


@pytest.mark.slow
def test_shared_answers_change_no_forfeit(tmp_path):
    write_camera_model(tmp_path, above=220)
    white = Palette(sky=(255, 255, 255), walls=(255, 255, 255))
    orders = [
        order_of(entrant(tmp_path), pace_car(speed), time_limit_s=1).model_copy(
            update={"id": f"against {speed}", "palette": white}
        )
        for speed in (0.5, 0.6)
    ]
    plain, known = [heat.record for heat in race(*orders, arenas=1)], Known()
    assert {record.cars[0].reason for record in plain} == {CRASHED.reason}
    for _ in range(2):
        assert [heat.record for heat in race(*orders, known=known)] == plain


@pytest.mark.slow
def test_act_names_the_frame_that_crashes(tmp_path, capsys):
    write_camera_model(tmp_path, above=250)
    np.save(tmp_path / "frames.npy", np.uint8([9, 255]).repeat(120 * 160).reshape(2, 120, 160))
    command("act", tmp_path, tmp_path / "frames.npy", status=2)
    assert "frame 1: the network crashed on its observation" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("deed", ["crashes", "fails"])
def test_export_names_a_network_that_fails_while_it_is_traced(tmp_path, capsys, deed):
    write_camera_model(tmp_path / "model", above=216.95, deed=deed)
    command("export", tmp_path / "model", "--out", tmp_path / "car.tar.gz", status=2)
    assert "model uses a step that fails on some observations" in capsys.readouterr().err
