"""What the `data` member says of a model. Only its plain JSON is read, and none of its pickles."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from tournament_worker.base.errors import InputError
from tournament_worker.policies.translators.sb3.activations import ACTIVATIONS
from tournament_worker.policies.translators.sb3.spaces import (
    Box,
    Choices,
    Observations,
    UnreadSpaceError,
    read_actions,
    read_observations,
)

Family: TypeAlias = Literal["ppo", "sac", "td3", "dqn"]
"""Algorithms that share a policy: A2C and TRPO have PPO's, TQC has SAC's, and DDPG has TD3's."""

_FAMILIES: dict[str, Family] = {
    "stable_baselines3.common.policies": "ppo",
    "stable_baselines3.sac.policies": "sac",
    "sb3_contrib.tqc.policies": "sac",
    "stable_baselines3.td3.policies": "td3",
    "stable_baselines3.dqn.policies": "dqn",
}
_EXTRACTORS = {
    f"stable_baselines3.common.torch_layers.{name}"
    for name in ("FlattenExtractor", "NatureCNN", "CombinedExtractor")
}
EXPORT_IT = "Export it to ONNX, as docs/stable-baselines3.md shows."


@dataclass(frozen=True)
class Saved:
    family: Family
    observations: Observations
    actions: Box | Choices
    activation: str
    """A key of `ACTIVATIONS`."""
    scales_images: bool
    is_squashed: bool
    """Whether the network's actions run from -1 to 1, whatever the bounds of their space."""
    uses_sde: bool
    clip_mean: float
    """SAC with gSDE limits its actions to this, before it squashes them."""
    data: Mapping[str, Any]


def read_saved(content: bytes, source: str) -> Saved:
    try:
        return _read(json.loads(content), source)
    except UnreadSpaceError as error:
        raise InputError(
            f"{source} has a space of the kind {error!s:.80}, which no car has. "
            "Enter it as a Python entrant."
        ) from error
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
        raise InputError(
            f"{source}: its member `data` is damaged. Save it again with model.save(path)."
        ) from None


def _read(data: Mapping[str, Any], source: str) -> Saved:
    family, settings = _family(data["policy_class"], source), data.get("policy_kwargs") or {}
    extractor = settings.get("features_extractor_class")
    if extractor is not None and _class_name(extractor) not in _EXTRACTORS:
        raise InputError(
            f"{source} has the custom features extractor {_class_name(extractor)}, whose code it "
            f"does not show. {EXPORT_IT}"
        )
    activation = "Tanh" if family == "ppo" else "ReLU"
    if (stated := settings.get("activation_fn")) is not None:
        module, _, activation = _class_name(stated).rpartition(".")
        if not module.startswith("torch.nn.modules.") or activation not in ACTIVATIONS:
            raise InputError(
                f"{source} has the activation {_class_name(stated)}, which cannot be rebuilt. "
                f"{EXPORT_IT}"
            )
    return Saved(
        family=family,
        observations=read_observations(data["observation_space"]),
        actions=read_actions(data["action_space"]),
        activation=activation,
        scales_images=bool(settings.get("normalize_images", True)),
        is_squashed=family in ("sac", "td3") or bool(settings.get("squash_output")),
        uses_sde=bool(data.get("use_sde") or settings.get("use_sde")),
        clip_mean=float(settings.get("clip_mean", 2.0)),
        data=data,
    )


def _family(policy: Mapping[str, Any], source: str) -> Family:
    if (module := policy["__module__"]) in _FAMILIES:
        return _FAMILIES[module]
    if "recurrent" in module:
        raise InputError(
            f"{source} has a recurrent policy, which cannot be rebuilt. "
            "Enter it as a Python entrant, as docs/stable-baselines3.md shows."
        )
    raise InputError(
        f"{source} has a policy from {module:.80}, and not one of PPO, A2C, SAC, TD3, DDPG or DQN "
        f"as Stable-Baselines3 defines them. {EXPORT_IT}"
    )


def _class_name(printed: object) -> str:
    found = re.fullmatch(r"<class '(.+)'>", str(printed))
    return re.sub(" at 0x[0-9a-fA-F]+", "", found[1] if found else str(printed))[:120]
