"""A policy for Stable-Baselines3 whose actor is a given graph, and PPO's settings for it."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from tournament_worker.learning.senses import row_of
from tournament_worker.learning.training.graph_module import GraphModule
from tournament_worker.policies.lifting.network import Network

_CRITIC_RATE, _CRITIC_UNITS = 1e-3, 64
_FIT_ROUNDS, _FIT_STEPS = 8, 25
_LEAST_CONFIDENCE, _MOST_SHARPNESS = 0.5, 64


class Actor(BaseFeaturesExtractor):
    """Gives the graph's outputs and then its features, from which no gradient flows back."""

    sharpness: Tensor

    def __init__(self, space: spaces.Space[Any], graph: GraphModule, network: Network) -> None:
        super().__init__(space, sum(graph.sizes))
        self.graph = graph
        self._first_input = next(iter(network.description.feeds))
        self._squashes = network.description.steering.rule == "tanh"
        self.register_buffer("sharpness", torch.ones(()))

    def forward(self, seen: Tensor | dict[str, Tensor]) -> Tensor:
        outputs, features = self.graph(
            seen if isinstance(seen, dict) else {self._first_input: seen}
        )
        outputs = outputs.tanh() if self._squashes else outputs * self.sharpness
        return torch.cat([outputs, features.detach()], dim=1)


class _Critic(nn.Module):
    scale: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("scale", torch.ones(()))
        self.layers = nn.Sequential(
            nn.LayerNorm(features),
            nn.Linear(features, _CRITIC_UNITS),
            nn.Tanh(),
            nn.Linear(_CRITIC_UNITS, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(features) * self.scale  # type: ignore[no-any-return]


class _Split(nn.Module):
    def __init__(self, outputs: int, features: int) -> None:
        super().__init__()
        self.latent_dim_pi, self.latent_dim_vf = outputs, features

    def forward(self, both: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_actor(both), self.forward_critic(both)

    def forward_actor(self, both: Tensor) -> Tensor:
        return both[:, : self.latent_dim_pi]

    def forward_critic(self, both: Tensor) -> Tensor:
        return both[:, self.latent_dim_pi :]


class GraphPolicy(ActorCriticPolicy):
    """The critic only reads the actor's features, so a fresh one cannot spoil them."""

    features_extractor: Actor

    def sharpen(self, seen: Any) -> None:
        """Scores that were never probabilities, such as DQN's, would explore at random."""
        actor = self.features_extractor
        with torch.no_grad():
            scores = self.get_distribution(self.obs_to_tensor(seen)[0]).distribution.logits  # type: ignore[union-attr]
        while actor.sharpness < _MOST_SHARPNESS:
            if (scores * actor.sharpness).softmax(1).amax(1).mean() >= _LEAST_CONFIDENCE:
                break
            actor.sharpness *= 2

    def features(self, seen: Any) -> Tensor:
        """What the critic reads."""
        with torch.no_grad():
            both: Any = self.extract_features(self.obs_to_tensor(seen)[0])
        return self.mlp_extractor.forward_critic(both)

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = _Split(*self.features_extractor.graph.sizes)  # type: ignore[assignment]

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.action_net = nn.Identity()
        self.value_net = _Critic(self.mlp_extractor.latent_dim_vf)  # type: ignore[assignment]
        others = [*self.value_net.parameters(), *self.parameters(recurse=False)]
        groups: list[dict[str, Any]] = [
            {"params": self.features_extractor.parameters()},
            {"params": others, "lr": _CRITIC_RATE},
        ]
        self.optimizer = torch.optim.Adam(groups, lr=lr_schedule(1), **self.optimizer_kwargs)


class WarmedPpo(PPO):
    """Fits the critic to a run's first rollout, before any advantage moves the actor."""

    policy: GraphPolicy
    _is_warm = False

    def train(self) -> None:
        if not self._is_warm:
            self._fit_critic()
            self._is_warm = True
        super().train()

    def _update_learning_rate(self, optimizers: Any) -> None:
        """The rate is the actor's alone."""
        self.policy.optimizer.param_groups[0]["lr"] = rate = self.lr_schedule(1)
        self.logger.record("train/learning_rate", rate)

    def _fit_critic(self) -> None:
        buffer, critic = self.rollout_buffer, self.policy.value_net
        seen: list[Any] = [row_of(buffer.observations, step) for step in range(self.n_steps)]
        features = torch.stack([self.policy.features(one) for one in (*seen, self._last_obs)])
        # Users' rewards have any size. In these units, the critic's loss is near 1 for all.
        scale = float(np.abs(buffer.rewards).mean()) / (1 - self.gamma) or 1.0
        critic.get_buffer("scale").fill_(scale)
        self.vf_coef = 0.5 / scale**2
        optimiser = torch.optim.Adam(critic.parameters(), lr=3 * _CRITIC_RATE)
        for _ in range(_FIT_ROUNDS):
            returns = self._reckon_returns(critic(features).detach())
            for _ in range(_FIT_STEPS):
                optimiser.zero_grad()
                ((critic(features[:-1])[..., 0] - returns) / scale).square().mean().backward()
                optimiser.step()
        self._reckon_returns(critic(features).detach())

    def _reckon_returns(self, values: Tensor) -> Tensor:
        buffer = self.rollout_buffer
        buffer.values = values[:-1, :, 0].numpy(force=True)
        buffer.compute_returns_and_advantage(values[-1], np.asarray(self._last_episode_starts))
        return buffer.to_torch(buffer.returns)
