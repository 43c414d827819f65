"""Trains a network on Gazebo's frames of a world alone, and tries it in the built-in simulator.

scripts/python benchmarks/transfer.py WORLD [--seed N]

The network is DeepRacer's default one. It learns, with no augmentation, to steer for the centre
line and to slow down for bends. This takes about ten minutes.
"""

import argparse
import itertools
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from fields import DEFAULT_NETWORK

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from support.entrants import write_index
from support.gazebo import frames_at, in_gazebo, scattered, world_on
from support.racing import entrant, order_of, race

from tournament_worker.policies.torch_network import build_module
from tournament_worker.track.projection import pose_at

ACTIONS = np.array(list(itertools.product((-30, -15, 0, 15, 30), (1.0, 1.6))))
METADATA = DEFAULT_NETWORK | {
    "action_space": [{"steering_angle": angle, "speed": mps} for angle, mps in ACTIONS.tolist()]
}
FRAMES, KEPT_BACK, EPOCHS, BATCH, LAPS = 5000, 1000, 10, 64, 6


def lessons(road, along_m, poses):
    """The teacher's action at each pose."""

    def bearings_deg(ahead_m):
        ahead = np.array([pose_at(road.ribbon, each + ahead_m, 0.0) for each in along_m]) - poses
        return np.angle((ahead[:, 0] + 1j * ahead[:, 1]) * np.exp(-1j * poses[:, 2]), deg=True)

    wanted = [0.8 * bearings_deg(0.9), np.where(np.abs(bearings_deg(1.8)) < 20, 1.6, 1.0)]
    return np.abs(np.column_stack(wanted)[:, None] - ACTIONS).sum(axis=2).argmin(axis=1)


def as_input(frames):
    return torch.from_numpy(frames @ np.float32([0.2989, 0.587, 0.114])).floor()[:, None] / 255


def trained(inputs, actions):
    network, steps = build_module(METADATA), EPOCHS * len(inputs) // BATCH
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-3, total_steps=steps)
    for rows in torch.randint(len(inputs), (steps, BATCH)):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(inputs[rows]), actions[rows]).backward()
        optimizer.step()
        schedule.step()
    return network.eval()


def laps(network, world, car):
    """By simulator: the mean time of a lap from several starts, and how often it left the road."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        torch.save(network.state_dict(), folder / "policy.pt")
        (folder / "model_metadata.json").write_text(json.dumps(METADATA))
        write_index(folder, "policy.pt", "policy.pt")
        orders = [
            order_of(entrant(folder), track=world, seed=lap, car=car, start_offset=lap / LAPS)
            for lap in range(LAPS)
        ]
    for heats in (race(*map(in_gazebo, orders), arenas=1), race(*orders)):
        records = [heat.record for heat in heats]
        exits = sum(len(record.incidents) for record in records)
        yield np.mean([record.cars[0].total_time_s for record in records]), exits


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("world")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    road = world_on(arguments.world).track
    along_m, poses = scattered(road, FRAMES + KEPT_BACK)
    inputs = as_input(frames_at("gazebo", arguments.world, poses))
    tried, taught = torch.randperm(len(poses)).split([KEPT_BACK, FRAMES])
    network = trained(inputs[taught], torch.from_numpy(lessons(road, along_m, poses))[taught])

    built_in = as_input(frames_at("builtin", arguments.world, poses[tried]))
    with torch.no_grad():
        same = network(inputs[tried]).argmax(dim=1) == network(built_in).argmax(dim=1)
    print(f"the same action on {same.float().mean():.1%} of unseen frames", flush=True)
    car = "v6" if road.edition == "modern" else "v5"
    (theirs, their_exits), (ours, our_exits) = laps(network, arguments.world, car)
    print(f"Gazebo: {theirs:.2f} s a lap, {their_exits} times off the road")
    print(
        f"built-in: {ours:.2f} s a lap ({ours / theirs - 1:+.1%}), {our_exits} times off the road"
    )


if __name__ == "__main__":
    main()
