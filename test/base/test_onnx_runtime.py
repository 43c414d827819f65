"""ONNX Runtime would otherwise keep a device id in the home folder, and report to its makers."""

import os
import subprocess
import sys

from support.needs import ROOT

from tournament_worker.base import onnx_runtime


def test_its_telemetry_is_off(tmp_path):
    unset = ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    command = [sys.executable, "-m", onnx_runtime.__name__]
    subprocess.run(command, env=environment | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())


def test_nothing_imports_it_directly():
    sources = (ROOT / "tournament_worker").rglob("*.py")
    lines = ((path.name, line.strip()) for path in sources for line in path.read_text().split("\n"))
    direct = ("import onnxruntime", "from onnxruntime")
    assert [name for name, line in lines if line.startswith(direct)] == ["onnx_runtime.py"]
