"""The tutorial's commands, and the Python examples of docs/learning.md, as they are printed."""

import json
import re
import runpy
import shlex
import subprocess

import pytest
from support.command import COMMAND
from support.needs import ROOT

pytestmark = pytest.mark.slow


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert found
    return "\n".join(found)


def test_the_tutorial_runs_at_a_small_size(tmp_path):
    script = re.sub(r"--steps \d+", "--steps 1", blocks("tutorial.md", "sh"))
    script = script.replace("laps: 2", "laps: 1, time_limit_s: 10")
    script = script.replace("scripts/tournament", shlex.join(COMMAND))
    (tmp_path / "config").symlink_to(ROOT / "config")
    subprocess.run(["bash", "-euc", script], cwd=tmp_path, check=True)

    results = json.loads((tmp_path / "out/debut/results.json").read_text())
    assert results["complete"]
    assert len(results["heats"]) == 8
    assert all(car["status"] != "forfeit" for heat in results["heats"] for car in heat["cars"])
    assert "Rookie" in (tmp_path / "out/debut/report.html").read_text()
    assert (tmp_path / "out/veteran/best.pt").is_file()


def test_the_python_examples_run():
    names = {}
    exec(blocks("learning.md", "python"), names)
    assert names["observations"].shape == (64, 30)
    assert names["race"].agents == []


def test_the_benchmark_measures_both_sensors():
    figures = runpy.run_path(str(ROOT / "benchmarks/environment.py"))["measure"](seconds=0.01)
    assert len(figures) == 2
    assert min(figures.values()) > 0
