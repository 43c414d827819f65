"""The settings that PPO and ARS train with, and the entrant that each leaves."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import torch
from sb3_contrib import ARS
from stable_baselines3 import PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import VecEnv

from tournament_worker.base.errors import InputError
from tournament_worker.learning.training import torch_entrant
from tournament_worker.policies.metadata import Metadata

_MINIBATCH, _MINIBATCHES = 512, 8
"""A rollout of PPO is a whole number of minibatches, for any number of environments."""
GAMMA = 0.98


@dataclass
class Algorithm(ABC):
    name: ClassVar[str]
    suffix: ClassVar[str]
    """Of its checkpoints' files."""
    envs: ClassVar[int]
    steps: ClassVar[int]
    """Defaults."""
    env: VecEnv
    seed: int
    device: str
    learning_rate: float | None
    entropy: float | None
    model: BaseAlgorithm = field(init=False)

    @abstractmethod
    def __post_init__(self) -> None:
        """Make the model."""

    @abstractmethod
    def weights(self) -> bytes:
        """A checkpoint's file."""

    @abstractmethod
    def described(self, metadata: Metadata) -> dict[str, Any]:
        """The metadata that goes beside it."""

    def restore(self, parameters: dict[str, dict[str, torch.Tensor]]) -> None:
        self.model.set_parameters(parameters, device=self.model.device)  # type: ignore[arg-type]


class _Sequential(Algorithm):
    """Makes a small network of its own, and leaves a torch entrant."""

    suffix = ".pt"

    @abstractmethod
    def actor(self) -> list[torch.nn.Module]:
        """The modules that lead from an observation to the most likely action, in order."""

    def weights(self) -> bytes:
        return torch_entrant.weights(self.actor())

    def described(self, metadata: Metadata) -> dict[str, Any]:
        return torch_entrant.described(self.actor(), metadata)


class Ppo(_Sequential):
    name, envs, steps = "ppo", 64, 600_000
    model: PPO

    def __post_init__(self) -> None:
        pictures = is_image_space(self.env.observation_space)
        extractor = {"features_extractor_kwargs": {"features_dim": 128}} if pictures else {}
        minibatch_steps = max(_MINIBATCH // self.env.num_envs, 4)  # Of each environment.
        self.model = PPO(
            "CnnPolicy" if pictures else "MlpPolicy",
            self.env,
            learning_rate=self.learning_rate or (3e-4 if pictures else 1e-3),
            n_steps=_MINIBATCHES * minibatch_steps,
            batch_size=minibatch_steps * self.env.num_envs,
            n_epochs=5,
            gamma=GAMMA,
            ent_coef=self.entropy or 0.0,
            policy_kwargs={"log_std_init": -1.0, **extractor},
            seed=self.seed,
            device=self.device,
        )

    def actor(self) -> list[torch.nn.Module]:
        policy = self.model.policy
        return [policy.pi_features_extractor, policy.mlp_extractor.policy_net, policy.action_net]


class Ars(_Sequential):
    """A linear policy. Each candidate drives one episode in every environment."""

    name, envs, steps = "ars", 1, 800_000
    model: ARS

    def __post_init__(self) -> None:
        if self.entropy is not None:
            raise InputError("--entropy belongs to PPO: an ARS policy draws nothing. Leave it out.")
        self.model = ARS(
            "LinearPolicy",
            self.env,
            n_delta=8,
            n_top=4,
            learning_rate=self.learning_rate or 0.04,
            delta_std=0.08,
            n_eval_episodes=self.env.num_envs,
            policy_kwargs={"with_bias": True},
            seed=self.seed,
            device=self.device,
        )

    def actor(self) -> list[torch.nn.Module]:
        return list(self.model.policy.children())

    def restore(self, parameters: dict[str, dict[str, torch.Tensor]]) -> None:
        """ARS searches around a copy of the weights, which `set_parameters` leaves as it was."""
        super().restore(parameters)
        weights = torch.nn.utils.parameters_to_vector(self.model.policy.parameters())
        self.model.weights = weights.detach()  # type: ignore[assignment]


ALGORITHMS: dict[str, type[Algorithm]] = {"ppo": Ppo, "ars": Ars}
