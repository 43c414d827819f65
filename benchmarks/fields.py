"""Entrants for the benchmarks: real architectures, with dense random weights of their own."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import yaml

from tournament_worker.policies.torch_network import build_module
from tournament_worker.policies.translators.graph_builder import GraphBuilder

ACTIONS = [
    {"steering_angle": steering, "speed": speed}
    for steering in (-20, -10, 0, 10, 20)
    for speed in (1.0, 1.5)
]

DEFAULT_NETWORK: dict[str, Any] = {
    "sensor": ["FRONT_FACING_CAMERA"],
    "action_space": ACTIONS,
    "layers": [
        {"type": "conv", "filters": 32, "kernel": 8, "stride": 4},
        {"type": "relu"},
        {"type": "conv", "filters": 64, "kernel": 4, "stride": 2},
        {"type": "relu"},
        {"type": "conv", "filters": 64, "kernel": 3, "stride": 1},
        {"type": "relu"},
        {"type": "flatten"},
        {"type": "dense", "units": 512},
        {"type": "relu"},
        {"type": "dense", "units": len(ACTIONS)},
    ],
}
"""DeepRacer's `DEEP_CONVOLUTIONAL_NETWORK_SHALLOW`."""


def default_network(seed: int) -> torch.nn.Module:
    torch.manual_seed(seed)
    network = build_module(DEFAULT_NETWORK)
    for weights in network.parameters():
        if weights.dim() > 1:  # At torch's own scale the biases would decide, whatever the picture.
            torch.nn.init.kaiming_normal_(weights)
    return network.eval()


def save_network(model: Path, network: torch.nn.Module, metadata: dict[str, Any]) -> None:
    model.mkdir()
    torch.save(network.state_dict(), model / "policy.pt")
    (model / "model_metadata.json").write_text(json.dumps(metadata))
    (model / "deepracer_checkpoints.json").write_text('{"best_checkpoint": {"name": "policy.pt"}}')


def camera_field(folder: Path, count: int) -> list[str]:
    for seed in range(count):
        save_network(folder / f"camera-{seed}", default_network(seed), DEFAULT_NETWORK)
    return [f"camera-{seed}" for seed in range(count)]


def paced(count: int) -> list[dict[str, Any]]:
    """Metadata for each network of a field whose top speeds range from 1 to 2 m/s."""
    return [
        DEFAULT_NETWORK
        | {"action_space": [a | {"speed": round(top_mps * a["speed"] / 1.5, 3)} for a in ACTIONS]}
        for top_mps in np.linspace(1, 2, count).tolist()
    ]


def paced_field(folder: Path, count: int) -> list[str]:
    for seed, metadata in enumerate(paced(count)):
        save_network(folder / f"paced-{seed}", default_network(seed), metadata)
    return [f"paced-{seed}" for seed in range(count)]


def lidar_field(folder: Path, count: int) -> list[str]:
    """64 ranges, two layers of 64 units, and the actions."""
    for seed in range(count):
        random, graph = np.random.default_rng(seed), GraphBuilder()
        value = graph.input("LIDAR", (64,))
        for _ in range(2):
            value = graph.add(
                "Relu", graph.dense(value, random.normal(0, 0.2, (64, 64)), np.zeros(64))
            )
        value = graph.dense(
            value, random.normal(0, 0.2, (len(ACTIONS), 64)), np.zeros(len(ACTIONS))
        )
        (model := folder / f"lidar-{seed}").mkdir()
        onnx.save(graph.finish(policy=graph.add("Softmax", value)), model / "model.onnx")
        metadata = {"sensor": ["LIDAR"], "action_space": ACTIONS, "version": 5}
        (model / "model_metadata.json").write_text(json.dumps(metadata))
    return [f"lidar-{seed}" for seed in range(count)]


def round_robin(
    file: Path, models: list[str], repeats: int, time_limit_s: float = 60, track: str = "oval"
) -> Path:
    """Such cars keep leaving the track, and get round it by resets in 30 to 60 s."""
    race = {"laps": 1, "time_limit_s": time_limit_s, "max_resets": "unlimited"}
    settings = {"track": track, "video": "none", "repeats": repeats, "race": race}
    file.write_text(yaml.safe_dump(settings | {"entrants": [{"model": m} for m in models]}))
    return file
