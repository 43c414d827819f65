"""Camera networks that really drive, each at a pace of its own, as a league's entrants do."""

import contextlib
import math
from pathlib import Path

import cv2
import numpy as np
import torch
from fields import ACTIONS, default_network, paced, save_network

from tournament_worker.fidelity.views import Viewer
from tournament_worker.spec.race import Race
from tournament_worker.track.library import load_track, resolve_track
from tournament_worker.track.projection import pose_at
from tournament_worker.vehicles.library import builtin_vehicle

_LESSONS = 2000
_AHEAD_M, _STEERING_GAIN = 0.7, 0.6


def driving_field(folder: Path, count: int, track: str = "oval") -> list[str]:
    """DeepRacer's default network with random weights, whose last layer is fitted to steer."""
    pictures, steering_deg = _lessons(track)
    for seed, metadata in enumerate(paced(count)):
        network = default_network(seed)
        _fit_last_layer(network, pictures, steering_deg)
        save_network(folder / f"driver-{seed}", network, metadata)
    return [f"driver-{seed}" for seed in range(count)]


def _lessons(track_name: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Pictures from all over the road, each with the steering towards the centre line ahead."""
    track, random = load_track(resolve_track(track_name, ".", None)), np.random.default_rng(0)
    pictures, steering_deg = [], []
    viewer = Viewer("builtin", track, builtin_vehicle(Race().car), frozenset(["camera"]))
    with contextlib.closing(viewer):
        for along_m in random.uniform(0, track.length_m, _LESSONS).tolist():
            x, y, yaw = pose_at(track.ribbon, along_m, random.uniform(-0.9, 0.9))
            yaw += random.normal(0, 0.25)
            aim_x, aim_y, _ = pose_at(track.ribbon, along_m + _AHEAD_M, 0.0)
            bearing = math.remainder(math.atan2(aim_y - y, aim_x - x) - yaw, math.tau)
            steering_deg.append(_STEERING_GAIN * math.degrees(bearing))
            pictures.append(cv2.cvtColor(viewer.read("camera", (x, y, yaw)), cv2.COLOR_RGB2GRAY))
    return torch.from_numpy(np.stack(pictures))[:, None] / 255, torch.tensor(steering_deg)


@torch.no_grad()
def _fit_last_layer(
    network: torch.nn.Sequential, pictures: torch.Tensor, steering_deg: torch.Tensor
) -> None:
    """Ridge regression gives the steering. The nearest action wins, fast unless at full lock."""
    features = torch.cat([network[:-1](some) for some in pictures.split(50)]).double()
    mean = features.mean(dim=0)
    centred = features - mean
    gram = centred.T @ centred
    gram += 0.01 * gram.diagonal().mean() * torch.eye(len(gram))
    weights = torch.linalg.solve(gram, centred.T @ steering_deg.double())
    offset = steering_deg.mean() - mean @ weights
    for index, action in enumerate(ACTIONS):
        angle, is_fast = action["steering_angle"], action["speed"] > 1
        network[-1].weight[index] = 2 * angle * weights
        network[-1].bias[index] = 2 * angle * offset - angle**2 + (is_fast == (abs(angle) < 20))
