"""`tournament train`: train an entrant with PPO or ARS."""

import argparse
import contextlib
import dataclasses

from tournament_worker.base.errors import InputError
from tournament_worker.cli import model_options, options
from tournament_worker.learning.training.settings import FLAGS, flag
from tournament_worker.storage.locations import is_s3

_SENSORS = ("state", "camera", "stereo", "lidar")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="becomes the entrant")
    race = parser.add_argument_group("the race").add_argument
    race("--track", action="append", help="repeat it for several; by default circuit and hairpin")
    race("--opponent", action="append", metavar="MODEL", help="any entrant; repeat it for several")
    race("--tournament", metavar="FILE", help="take its tracks, rules, conditions and simulator")
    race("--reward-function", metavar="FILE", help="by default the reward is ground gained")
    network = parser.add_argument_group("a new network").add_argument
    network("--sensor", choices=_SENSORS, help="by default state, or that of --model-metadata")
    network("--model-metadata", metavar="FILE", help="build its network, sensors and actions")
    further = parser.add_argument_group("or a model that you have")
    further.add_argument(
        "--continue-from", metavar="MODEL", help="any network, or a folder that this command left"
    )
    further.add_argument(
        "--checkpoint",
        help="last, best or a name; by default last of such a folder, and otherwise best",
    )
    model_options.add_argument(further)
    further.add_argument(
        "--drop",
        action="append",
        default=[],
        choices=[flag(name).removeprefix("--") for name in FLAGS],
        metavar="FLAG",
        help="return a setting that the folder records to its default, as in `--drop opponent`",
    )
    run = parser.add_argument_group("the run").add_argument
    run("--algorithm", type=str.lower, choices=("ppo", "ars"), help="by default ppo")
    run("--steps", type=_steps, metavar="N", help="of all environments together")
    run("--envs", type=options.count, metavar="N", help="races at once")
    run("--seed", type=int, help="by default 0")
    run("--learning-rate", type=_positive, metavar="RATE")
    run("--entropy", type=options.from_zero, metavar="WEIGHT", help="PPO only; by default 0")
    run("--device", default="cpu", help="cpu (the default), cuda or auto")
    run("--evaluate-every", type=options.count, metavar="STEPS", help="by default 50,000")
    run(
        "--keep-checkpoints",
        action="store_true",
        help="keep the weights of every evaluation, to race with `checkpoint: all`",
    )
    options.add_allow_code(parser)


def main(arguments: argparse.Namespace) -> int:
    _check(arguments)

    import torch

    from tournament_worker.learning.training.job import continuing_job, fresh_job
    from tournament_worker.learning.training.trainer import Options, train

    if arguments.continue_from is None:
        job = fresh_job(vars(arguments))
    else:
        checkpoint = arguments.checkpoint or "best"
        entry = model_options.entry_of(arguments.continue_from, checkpoint, arguments.options)
        job = continuing_job(entry, vars(arguments))
    course = job.courses[0]
    if {*course.order.entrants[course.slots[0]].sensors} <= {"state", "lidar"}:
        torch.set_num_threads(1)  # Such a small network spends more on threads than they save.
    chosen = {field.name: getattr(arguments, field.name) for field in dataclasses.fields(Options)}
    best = train(job, Options(**chosen))
    print(f"{arguments.out} is an entrant. Its best checkpoint averaged {best.pace_mps:.2f} m/s.")
    return 0


def _check(arguments: argparse.Namespace) -> None:
    if is_s3(arguments.out):
        raise InputError(f"--out is {arguments.out}. Train into a folder, then upload it.")
    if arguments.continue_from is None:
        if arguments.options or arguments.drop:
            raise InputError("--options and --drop belong to --continue-from. Name a model there.")
    elif arguments.model_metadata or arguments.sensor:
        raise InputError(
            "--continue-from keeps the network's sensor and actions. "
            "Leave out --sensor and --model-metadata."
        )


def _steps(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _positive(text: str) -> float:
    with contextlib.suppress(argparse.ArgumentTypeError):
        if value := options.from_zero(text):
            return value
    raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
