"""A run that can get no further ends with the cause, and leaves an output that can be resumed."""

import pytest
from support.command import preparing, tournament
from support.runs import Run, assert_all_end, results, write_tournament

pytestmark = pytest.mark.slow


def test_a_frozen_node_ends_the_run(tmp_path):
    (tmp_path / "nodes.yaml").write_text("/**: {ros__parameters: {silence_s: 1}}")
    freeze = "import os, signal; os.kill(os.getpid(), signal.SIGSTOP)"
    environment = preparing(tmp_path, "tournament_worker.nodes.simulator", freeze)
    environment["TOURNAMENT_PARAMS_FILE"] = str(tmp_path / "nodes.yaml")
    file, out = write_tournament(tmp_path), tmp_path / "out"
    with Run(tmp_path / "log", file, "--out", out, env=environment) as run:
        run.wait_until(lambda: run.members("nodes.writer"), "the last node")
        family = run.family()
        run.finish(1)
    assert "the simulator node has been silent for 1 s" in run.output
    assert_all_end(family)
    assert results(out)["complete"] is False


@pytest.mark.parametrize(
    ("engine", "watcher", "module", "message"),
    [
        ("ros", "tournament_worker.nodes.orchestrator", "nodes.monitor", "has been stuck for 0 s"),
        ("ray", "tournament_worker", "running.engines.ray", "has finished nothing for 0 s"),
    ],
)
def test_work_that_never_ends_has_a_deadline(tmp_path, engine, watcher, module, message):
    impatient = f"import tournament_worker.{module} as module; module._STUCK_S = 0"
    flags = "--out", tmp_path / "out", "--engine", engine
    environment = preparing(tmp_path, watcher, impatient)
    done = tournament("run", write_tournament(tmp_path), *flags, env=environment, status=1)
    assert message in done.stderr
    assert results(tmp_path / "out")["complete"] is False
