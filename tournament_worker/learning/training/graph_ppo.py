"""PPO for a network that is given as a graph: one of DeepRacer's, or a user's own."""

from dataclasses import dataclass
from typing import Any

from gymnasium import spaces

from tournament_worker.learning.training.algorithms import GAMMA, Algorithm
from tournament_worker.learning.training.graph_module import GraphModule
from tournament_worker.learning.training.graph_policy import Actor, GraphPolicy, WarmedPpo
from tournament_worker.policies.lifting.describing import options_of
from tournament_worker.policies.lifting.network import Network
from tournament_worker.policies.metadata import Metadata

_MINIBATCH, _MINIBATCHES = 256, 8
_FRESH, _TRAINED = (3e-4, -1.0), (3e-5, -2.0)
"""The learning rate and the logarithm of the exploring noise, by the first weights."""
_TARGET_KL = 0.02
"""An update ends early once it has changed the policy by about this much."""


@dataclass
class GraphPpo(Algorithm):
    name, suffix, envs, steps = "ppo", ".onnx", 64, 600_000
    network: Network
    module: GraphModule

    def __post_init__(self) -> None:
        is_trained = self.network.entrant is not None
        rate, log_noise = _TRAINED if is_trained else _FRESH
        minibatch_steps = max(_MINIBATCH // self.env.num_envs, 2)  # Of each environment.
        self.model: WarmedPpo = WarmedPpo(
            GraphPolicy,
            self.env,
            learning_rate=self.learning_rate or rate,
            n_steps=_MINIBATCHES * minibatch_steps,
            batch_size=minibatch_steps * self.env.num_envs,
            n_epochs=3,
            gamma=GAMMA,
            ent_coef=self.entropy or 0.0,
            target_kl=_TARGET_KL,
            policy_kwargs={
                "features_extractor_class": Actor,
                "features_extractor_kwargs": {"graph": self.module, "network": self.network},
                "log_std_init": log_noise,
                "normalize_images": False,
                "ortho_init": False,
            },
            seed=self.seed,
            device=self.device,
        )
        if is_trained and isinstance(self.env.action_space, spaces.Discrete):
            self.model.policy.sharpen(self.env.reset())

    def weights(self) -> bytes:
        return self.module.serialised()

    def described(self, metadata: Metadata) -> dict[str, Any]:
        keys = metadata.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        if self.network.metadata:
            return keys
        home = {key: keys[key] for key in ("car", "world_edition") if key in keys}
        return home | {"options": options_of(self.network.description)}
