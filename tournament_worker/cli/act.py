"""`tournament act`: what a model does with some frames."""

import argparse
import json
from contextlib import closing

import numpy as np

from tournament_worker.base.arrays import Pixels
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.npy import parse_npy
from tournament_worker.cli import one_model, options
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.network.description import FRAME_HEIGHT, FRAME_WIDTH
from tournament_worker.spec.race import Race
from tournament_worker.storage.locations import read_file
from tournament_worker.vehicles.library import builtin_vehicle

_FRAMES_LIMIT_BYTES = 2**30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a folder, archive, file or s3:// URI")
    parser.add_argument(
        "frames", metavar="FRAMES.npy", help="uint8: N x 120 x 160 x 1 (grey) or x 3 (RGB)"
    )
    one_model.add_checkpoint(parser)
    options.add_allow_code(parser)


def main(arguments: argparse.Namespace) -> int:
    frames = _read_frames(arguments.frames)
    entrant = _resolve(arguments)
    seat, timeout_s = np.zeros(1, np.int64), Race().decision_timeout_s
    commands = []
    with closing(load_policy(entrant, builtin_vehicle())) as policy:
        policy.begin(0, seed=0)
        for index, frame in enumerate(frames):  # In order, as the steps of one trial.
            # A network takes grey as it is: made grey a second time, it would lose a level.
            picture = (
                frame.repeat(3 // frame.shape[2], axis=2) if entrant.kind == "python" else frame
            )
            actions = policy.act(seat, {"camera": picture[None]}, timeout_s)
            if actions.faults:
                raise InputError(f"{entrant.model}, frame {index}: {actions.faults[0].reason}.")
            commands.append(actions.commands[0].tolist())
    print(json.dumps(commands))
    return 0


def _resolve(arguments: argparse.Namespace) -> Entrant:
    entrant = one_model.resolve(arguments)
    if missing := sorted(set(entrant.sensors) - {"camera"}):
        raise InputError(
            f"{entrant.model} reads {' and '.join(missing)}, but frames give one camera only. "
            "Race it to see its actions in the simtrace."
        )
    return entrant


def _read_frames(location: str) -> Pixels:
    frames = parse_npy(read_file(location, _FRAMES_LIMIT_BYTES), location)
    size = (FRAME_HEIGHT, FRAME_WIDTH)
    if frames.dtype != np.uint8 or frames.shape[1:] not in (size, (*size, 1), (*size, 3)):
        raise InputError(
            f"{location} holds {frames.dtype} of the shape {frames.shape}. "
            f"Save frames as uint8, N x {FRAME_HEIGHT} x {FRAME_WIDTH} x 1 if grey, or x 3 if RGB."
        )
    return frames[..., None] if frames.shape[1:] == size else frames
