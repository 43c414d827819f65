"""One training run: update, evaluate, keep `best` and `last`."""

import contextlib
import dataclasses
import logging
import math
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecMonitor

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.base.seeds import derive_seed
from tournament_worker.learning.config import EnvConfig
from tournament_worker.learning.practice import Practice
from tournament_worker.learning.training import checkpoints
from tournament_worker.learning.training.algorithms import ALGORITHMS, Algorithm
from tournament_worker.learning.training.batches import Batches
from tournament_worker.learning.training.courses import share_out
from tournament_worker.learning.training.evaluation import Score, evaluate
from tournament_worker.learning.training.graph_ppo import GraphPpo
from tournament_worker.learning.training.job import Job
from tournament_worker.learning.training.progress import Progress
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.storage.locations import open_store
from tournament_worker.storage.lock import exclusive

_EVALUATION_SEEDS = 4

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """The flags that hold for one run only. None leaves the choice to the algorithm."""

    out: str
    algorithm: str | None
    steps: int | None
    device: str
    keep_checkpoints: bool


def train(job: Job, options: Options) -> Score:
    """Returns the score of `best`."""
    _check_device(options.device)
    kind = _kind(job, options.algorithm)
    with contextlib.ExitStack() as stack:
        run = _Run(job, options, kind, stack)
        run.go(kind.steps if options.steps is None else options.steps)
        return run.best


def _kind(job: Job, asked: str | None) -> type[Algorithm]:
    saved = job.start.saved
    if saved and asked not in (None, saved.algorithm):
        raise InputError(f"{job.source} was trained by {saved.algorithm}. Leave out --algorithm.")
    if job.start.network is None:
        return ALGORITHMS[saved.algorithm if saved else asked or "ppo"]
    if asked == "ars":
        raise InputError(f"ARS trains only its own linear policy, and not {job.source}. Use PPO.")
    return GraphPpo


class _Run:
    def __init__(
        self, job: Job, options: Options, kind: type[Algorithm], stack: contextlib.ExitStack
    ) -> None:
        def practices(courses: Sequence[EnvConfig], envs: int) -> list[Practice]:
            batches = share_out(courses, envs)
            return [stack.enter_context(contextlib.closing(Practice(*one))) for one in batches]

        courses, settings, saved = job.courses, job.settings, job.start.saved
        self._job, self._options, self._metadata = job, options, courses[0].metadata
        self.best = Score(-math.inf, 0.0)
        batched = courses[0].order.simulator == "builtin"
        envs = settings.envs or max(kind.envs * batched, len(courses))
        seed = derive_seed(settings.seed, "training", saved.steps if saved else 0)
        self._env = Batches(practices(courses, envs), seed)
        given: Any = (job.start.network, job.start.module) if job.start.network else ()
        self._algorithm = kind(
            VecMonitor(self._env),
            seed,
            options.device,
            settings.learning_rate,
            settings.entropy,
            *given,
        )
        unrewarded = [dataclasses.replace(course, reward_asset=None) for course in courses]
        self._judged = practices(unrewarded, len(courses) * (_EVALUATION_SEEDS if batched else 1))
        if saved:
            self._restore(saved)
        self._store = open_store(options.out)
        stack.enter_context(exclusive(self._store))
        if not job.in_place and self._store.sizes():
            raise InputError(
                f"{options.out} is not empty. Choose another --out, "
                f"or go on with --continue-from {options.out}."
            )
        if saved and job.in_place:
            self._rejudge_best(saved)
        rate = {"learning_rate": self._algorithm.model.learning_rate}
        checkpoints.record(self._store, settings.model_copy(update=rate), job.reward)
        log = configure(posixpath.join(self._store.location, "tensorboard"), ["tensorboard"])
        stack.callback(log.close)
        self._algorithm.model.set_logger(log)

    def go(self, steps: int) -> None:
        model, every = self._algorithm.model, self._job.settings.evaluate_every
        self._env.steps = due = model.num_timesteps
        rollout = getattr(model, "n_steps", 0) * self._env.num_envs or 1  # ARS's length varies.
        goal = model.num_timesteps + math.ceil(steps / rollout) * rollout
        try:
            with Progress(model.num_timesteps, goal) as progress:
                self._env.on_step = progress.step
                while model.num_timesteps < goal:
                    if model.num_timesteps >= due:
                        self._evaluate()
                        due = model.num_timesteps + every
                    self._update()
                    progress.updated(model.num_timesteps)
            self._evaluate()
        except BaseException as error:
            if _has_diverged(model.policy, error):
                raise TournamentError(
                    "training diverged. Lower --learning-rate, or scale the reward down. "
                    f"{self._options.out} keeps the checkpoints of the last evaluation."
                ) from error
            model.num_timesteps = self._env.steps
            self._save("last")
            if not math.isfinite(self.best.pace_mps) and not self._job.in_place:
                self._save("best")
            logger.info("saved last at %s steps", f"{model.num_timesteps:,}")
            raise

    def _update(self) -> None:
        model = self._algorithm.model
        model.learn(1, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        model.num_timesteps = self._env.steps  # ARS counts each once for every environment.
        model.dump_logs()

    def _evaluate(self) -> None:
        model = self._algorithm.model
        score = evaluate(model, self._judged, self._job.settings.seed)
        self._save("last")
        if self._options.keep_checkpoints:
            checkpoints.keep(self._store, self._algorithm)
        if improved := score.pace_mps > self.best.pace_mps:
            self._save("best")
            self.best = score
        for name, value in score._asdict().items():
            model.logger.record(f"eval/{name}", value)
        model.logger.dump(model.num_timesteps)
        logger.info(
            "%11s steps: pace %.2f m/s, %.1f incidents an episode%s",
            f"{model.num_timesteps:,}",
            *score,
            ", the best so far" * improved,
        )

    def _rejudge_best(self, current: checkpoints.Saved) -> None:
        """Evaluate `best` again, since its old score may be from other tracks or opponents."""
        self._restore(checkpoints.load(self._options.out, "best"))
        self.best = evaluate(self._algorithm.model, self._judged, self._job.settings.seed)
        self._restore(current)

    def _restore(self, saved: checkpoints.Saved) -> None:
        try:
            self._algorithm.restore(saved.parameters)
        except (RuntimeError, ValueError) as error:
            metadata = posixpath.join(self._job.source or "", METADATA_FILE)
            raise InputError(f"{metadata} no longer fits the weights. Undo its changes.") from error
        self._algorithm.model.num_timesteps = saved.steps

    def _save(self, which: str) -> None:
        checkpoints.save(self._store, which, self._algorithm, self._metadata)


def _has_diverged(policy: torch.nn.Module, error: BaseException) -> bool:
    """Whether the weights have run away. Torch may refuse them before they overflow."""
    refused = isinstance(error, ValueError) and "satisfy the constraint" in str(error)
    return refused or not all(weights.isfinite().all() for weights in policy.parameters())


def _check_device(device: str) -> None:
    try:
        torch.zeros(1, device=None if device == "auto" else device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:  # Torch raises all three.
        raise InputError(f"--device: torch cannot use {device!r} here. Use cpu.") from error
