"""Small ONNX networks as torch exports them, and commands run in this process."""

import json
import warnings

import torch
from torch import nn

from support.needs import ROOT
from tournament_worker.cli.main import main

PYTHON_ENTRANT = ROOT / "test/fixtures/bad_entrant.py"
RANGES = {"steering_angle": {"low": -30, "high": 30}, "speed": {"low": 0.5, "high": 2}}
LISTED = [{"steering_angle": angle, "speed": 1.0} for angle in (-15, -5, 0, 5, 15)]


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, value):
        return self.function(value)


def write_onnx(path, shape, *layers, **options):
    """Layers may be lazy, or plain functions. `shape` has the batch axis, if there is one."""
    torch.manual_seed(0)
    module = nn.Sequential(
        *(one if isinstance(one, nn.Module) else Function(one) for one in layers)
    )
    with warnings.catch_warnings(action="ignore"):
        module(torch.rand(shape))
        torch.onnx.export(module.eval(), (torch.rand(shape),), path, dynamo=False, **options)
    return path


def camera_onnx(path, *last, shape=(1, 1, 120, 160), outputs=2):
    """A convolution and a dense layer, and then the `last` layers."""
    first = (nn.LazyConv2d(3, 8, 8), nn.ReLU(), nn.Flatten(), nn.LazyLinear(outputs))
    return write_onnx(path, shape, *first, *last)


def command(verb, *words, status=0, options=None):
    stated = ["--options", json.dumps(options)] if options else []
    assert main([verb, *map(str, words), *stated]) == status


def fine_tune(source, out, *words, steps=0, **keys):
    command("train", "--continue-from", source, "--out", out, "--steps", steps, *words, **keys)


def write_sprint(folder):
    """The flags for a track so short that an evaluation takes a few steps."""
    file = folder / "sprint.csv"
    file.write_text("".join(f"{x},0,0.5,0.5\n" for x in (0, 1, 2, 3, 4, 5)))
    (folder / "sprint.yaml").write_text(
        "track: sprint.csv\ntrack_open: true\nentrants: [builtin:centerline]\n"
    )
    return "--tournament", folder / "sprint.yaml"
