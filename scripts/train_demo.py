"""Trains the demo's camera entrants by imitation (DAgger), in about four minutes each on one core.

    scripts/python scripts/train_demo.py falcon config/models/falcon

The teacher is `builtin:centerline`, which knows where it is, slowed for bends. The pupil sees only
the camera. After the first round the pupil drives and the teacher labels what it sees, so that it
learns to recover from its own mistakes. Light, colours and start poses vary, so that it also drives
in Gazebo.
"""

import argparse
import itertools
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch

from tournament_worker.base.arrays import Floats, Pixels, Table
from tournament_worker.policies.centerline import Centerline
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.torch_network import build_module
from tournament_worker.race.batch import Batch, world_spec_of
from tournament_worker.race.heat import Heat
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.steps import Status
from tournament_worker.sim.builtin.simulator import BuiltinSimulator
from tournament_worker.spec.conditions import Conditions, Sampler
from tournament_worker.spec.race import Race
from tournament_worker.track.geometry import Track
from tournament_worker.track.library import resolve_track
from tournament_worker.track.projection import pose_at

TRACKS = ("oval", "kidney", "hairpin", "circuit")
ROUNDS = 6
EPOCHS = 2
ARENAS = 8
STEPS = 70
BATCH = 128

LAYERS = [
    {"type": "avg_pool", "kernel": 2},
    *[
        layer
        for filters, kernel in ((12, 5), (24, 3), (32, 3))
        for layer in (
            {"type": "conv", "filters": filters, "kernel": kernel, "stride": 2},
            {"type": "relu"},
        )
    ],
    {"type": "flatten"},
    {"type": "dense", "units": 48},
    {"type": "relu"},
]

CONDITIONS = Conditions(
    lighting=Sampler(uniform=(0.65, 1.35)),
    colours=Sampler(ranges=((0, 0.1), (0.2, 0.25))),
    start_across_m=Sampler(uniform=(-0.15, 0.15)),
    start_yaw_deg=Sampler(gaussian=(0, 10)),
)


class Pupil(NamedTuple):
    seed: int
    top_mps: float
    cornering_mps2: float
    actions: Floats | None
    """Steering and speed of each discrete action; None for a continuous action space."""

    @property
    def ranges(self) -> Floats:
        return np.array([[-30.0, 0.5], [30.0, self.top_mps]])

    def metadata(self) -> dict[str, Any]:
        keys = ("steering_angle", "speed")
        space: object
        if self.actions is None:
            ends = zip(keys, self.ranges.T.tolist(), strict=True)
            space = {key: {"low": low, "high": high} for key, (low, high) in ends}
        else:
            space = [dict(zip(keys, action, strict=True)) for action in self.actions.tolist()]
        outputs = {"type": "dense", "units": 2 if self.actions is None else len(self.actions)}
        return {
            "sensor": ["FRONT_FACING_CAMERA"],
            "action_space": space,
            "layers": [*LAYERS, outputs],
        }

    def commands(self, outputs: Floats) -> Floats:
        if self.actions is not None:
            return np.asarray(self.actions[outputs.argmax(axis=1)])
        low, high = self.ranges
        return np.asarray(low + (np.clip(outputs, -1, 1) + 1) * (high - low) / 2)

    def loss(self, outputs: torch.Tensor, wanted: Floats) -> torch.Tensor:
        if self.actions is None:
            low, high = self.ranges
            target = torch.from_numpy(2 * (wanted - low) / (high - low) - 1).float()
            return torch.nn.functional.smooth_l1_loss(outputs, target, beta=0.2)
        nearness = -(((wanted[:, None] - self.actions) / (6.0, 0.3)) ** 2).sum(axis=2)
        return torch.nn.functional.cross_entropy(
            outputs, torch.from_numpy(nearness).float().softmax(1)
        )


PUPILS = {
    "falcon": Pupil(seed=1, top_mps=2.0, cornering_mps2=1.75, actions=None),
    "heron": Pupil(
        seed=2,
        top_mps=1.6,
        cornering_mps2=1.6,
        actions=np.array(list(itertools.product((-30, -18, -8, 0, 8, 18, 30), (0.8, 1.2, 1.6)))),
    ),
}


def bend_speed_mps(track: Track, along_m: float, cornering_mps2: float) -> float:
    """The speed from which gentle braking still makes the bends ahead."""
    spacing_m, braking_mps2 = 0.3, 1.0
    yaws = np.unwrap([pose_at(track.ribbon, along_m + i * spacing_m, 0.0)[2] for i in range(7)])
    curvatures = np.abs(np.diff(yaws)) / spacing_m + 1e-3
    return math.sqrt(min(cornering_mps2 / curvatures + 2 * braking_mps2 * spacing_m * np.arange(6)))


def batches(random: np.random.Generator) -> Iterator[Batch]:
    """Two-car starts at random places of every track, both ways round."""
    cars = tuple(Entrant(name=name, kind="builtin", model="") for name in ("ahead", "behind"))
    for track, reverse, _ in itertools.product(TRACKS, (False, True), range(2)):
        race = Race(
            reverse=reverse, start_offset=random.random(), grid_gap_m=random.uniform(0.7, 2)
        )
        ref = resolve_track(track, ".", None)
        order = HeatOrder(id="", seed=0, track=ref, entrants=cars, race=race, conditions=CONDITIONS)
        batch = Batch(
            world_spec_of(order), race, BuiltinSimulator(world_spec_of(order), ARENAS), ARENAS
        )
        for arena in range(ARENAS):
            seeded = order.model_copy(update={"seed": int(random.integers(2**32))})
            batch.begin(arena, Heat(seeded).trial(0))
        yield batch


def as_input(frames: Pixels) -> torch.Tensor:
    return torch.from_numpy(frames)[:, None] / 255


def drive(
    batch: Batch, pupil: Pupil, network: torch.nn.Module | None, random: np.random.Generator
) -> Iterator[tuple[Pixels, Floats]]:
    """Frames and the teacher's commands. In half the arenas a slow car ahead is passed."""
    arenas, slots = np.divmod(np.arange(2 * ARENAS), 2)
    slow = (slots == 0) & (arenas % 2 == 0)
    slow_mps = random.uniform(0.7, 1.2, slow.sum())
    teacher, wobble_deg = Centerline(batch.vehicle, pupil.top_mps), np.zeros(len(arenas))
    for seat in range(len(arenas)):
        teacher.begin(seat, 0)
    for _ in range(STEPS):
        states = batch.observe("state", arenas, slots)
        wanted = teacher.act(np.arange(len(arenas)), {"state": states}, math.inf).commands
        for row, along_m in enumerate(states.cars["projection_distance"]):
            safe_mps = bend_speed_mps(batch.track, along_m, pupil.cornering_mps2)
            wanted[row, 1] = max(min(wanted[row, 1], safe_mps), 0.5)
        pictures = batch.observe("camera", arenas[~slow], slots[~slow])
        frames = np.stack([cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures])
        running = batch.rows["status"].ravel()[~slow] != Status.PAUSE
        yield frames[running], wanted[~slow][running]

        commands = wanted.copy()
        commands[slow, 1] = slow_mps
        if network is not None:
            with torch.no_grad():
                commands[~slow] = pupil.commands(network(as_input(frames)).numpy())
        wobble_deg = 0.85 * wobble_deg + random.normal(0, 2.5, len(arenas))
        commands[:, 0] += wobble_deg
        batch.step(commands.reshape(ARENAS, 2, 2), np.full((ARENAS, 2), -1))


def learn(
    network: torch.nn.Module,
    pupil: Pupil,
    frames: Pixels,
    wanted: Table,
    random: np.random.Generator,
) -> float:
    steps = EPOCHS * len(frames) // BATCH
    optimizer = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=steps)
    losses = []
    for _ in range(steps):
        rows = random.integers(len(frames), size=BATCH)
        loss = pupil.loss(network(as_input(frames[rows])), wanted[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    return float(np.mean(losses[-50:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pupil", choices=PUPILS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    pupil = PUPILS[arguments.pupil]
    torch.set_num_threads(1)
    torch.manual_seed(pupil.seed)
    random, network = np.random.default_rng(pupil.seed), build_module(pupil.metadata())

    lessons: list[tuple[Pixels, Floats]] = []
    for index in range(ROUNDS):
        for batch in batches(random):
            lessons += drive(batch, pupil, network if index else None, random)
        frames, wanted = (np.concatenate(column) for column in zip(*lessons, strict=True))
        loss = learn(network, pupil, frames, wanted, random)
        print(f"round {index + 1}: {len(frames)} frames, loss {loss:.4f}", flush=True)

    arguments.folder.mkdir(parents=True, exist_ok=True)
    torch.save(network.state_dict(), arguments.folder / "policy.pt")
    checkpoints = {f"{which}_checkpoint": {"name": "policy.pt"} for which in ("best", "last")}
    for name, content in (
        ("model_metadata.json", pupil.metadata()),
        ("deepracer_checkpoints.json", checkpoints),
    ):
        (arguments.folder / name).write_text(json.dumps(content, indent=2) + "\n")


if __name__ == "__main__":
    main()
