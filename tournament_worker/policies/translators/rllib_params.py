"""The network of an RLlib checkpoint: from the `params.json` of its trial, and from options."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.section import Section
from tournament_worker.policies.layers import Size
from tournament_worker.policies.translators.wiring import Wiring

_UNSUPPORTED_KEYS = (
    *("custom_model", "custom_action_dist", "custom_preprocessor", "free_log_std"),
    *("no_final_linear", "use_attention", "use_lstm"),
)


class _Network(Section):
    """The checkpoint itself records none of these. Names and defaults are RLlib's."""

    fcnet_hiddens: list[Size] = Field([256, 256], max_length=100)
    fcnet_activation: Literal["tanh", "relu", "linear", "elu", "swish", "silu"] = "tanh"
    framework: Literal["torch", "tf", "tf2"] | None = None


class Options(_Network, Wiring):
    pass


class _Model(BaseModel, extra="allow"):
    fcnet_hiddens: list[int] = [256, 256]
    fcnet_activation: str | None = "tanh"
    post_fcnet_hiddens: list[int] = []
    post_fcnet_activation: str | None = "relu"


class _Params(BaseModel):
    framework: str | None = None
    framework_str: str | None = None
    model: _Model = _Model()


def with_params(
    options: Mapping[str, JsonValue], params: JsonValue, source: str
) -> dict[str, JsonValue]:
    """Fill in from `params.json` whatever the options leave out."""
    trial = validate(_Params, params, f"{source}: its params.json")
    model = trial.model
    for key in _UNSUPPORTED_KEYS:
        if (model.model_extra or {}).get(key):
            raise InputError(
                f"{source}: its params.json sets model.{key}, and only RLlib's plain fully "
                "connected network can be read. Export the policy to ONNX and enter that."
            )
    activation = model.fcnet_activation if model.fcnet_hiddens else model.post_fcnet_activation
    recorded: dict[str, JsonValue] = {
        "fcnet_hiddens": [*model.fcnet_hiddens, *model.post_fcnet_hiddens],
        "fcnet_activation": (activation or "linear").lower(),
        "framework": trial.framework or trial.framework_str,
    }
    used = {key: value for key, value in recorded.items() if key not in options}
    validate(_Network, used, f"{source}: its params.json")
    return recorded | dict(options)
