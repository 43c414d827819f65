"""Refuses a model that learned on `VecNormalize`'s observations. Its file lacks the statistics."""

import base64
import pickletools
from typing import Any

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError
from tournament_worker.policies.network.description import RoadFeed
from tournament_worker.policies.translators.sb3.saved import Saved
from tournament_worker.policies.translators.sb3.spaces import Box

_OFFSET, _SIZE_OF_OFFSET = 5, 6
"""Places in the `state` observation."""


def refuse_normalised(saved: Saved, statistics: str | None, source: str) -> None:
    """`statistics` names a file of them that lies beside the model."""
    if all(box.dtype == "uint8" for box in saved.observations.values()):
        return  # Normalising would have made floats of them.
    if statistics:
        sign = f"has {statistics} beside it, which is a pickle of VecNormalize's statistics"
    elif _shows_normalising(saved):
        sign = "was trained with VecNormalize, and does not hold the statistics"
    else:
        return
    raise InputError(
        f"{source} {sign}. Export it to ONNX together with them, as docs/stable-baselines3.md "
        "shows. If only its rewards were normalised, set options.norm_obs to false."
    )


def _shows_normalising(saved: Saved) -> bool:
    """PPO keeps an original observation only under `VecNormalize`. The others always keep one."""
    last, original = saved.data.get("_last_obs"), saved.data.get("_last_original_obs")
    if original is None or saved.family == "ppo":
        return original is not None
    arrays = zip(saved.observations.values(), _buffers(last), _buffers(original), strict=False)
    return any(
        _could_be_seen(box, np.frombuffer(raw, np.float32))
        and not _could_be_seen(box, np.frombuffer(fed, np.float32))
        for box, fed, raw in arrays
        if box.dtype == "float32" and len(fed) == len(raw) and len(fed) % (4 * box.size) == 0
    )


def _buffers(member: Any) -> list[bytes]:
    """The bytes of each array in a pickle, found by listing its instructions. None is run."""
    try:
        instructions = pickletools.genops(base64.b64decode(member[":serialized:"]))
        literals = [one for _, one, _ in instructions if isinstance(one, bytes | bytearray)]
    except (ValueError, TypeError, KeyError):
        return []
    return [bytes(one) for one in literals if len(one) > 1]


def _could_be_seen(box: Box, values: Table) -> bool:
    low, high = np.array(box.bounds, np.float32)
    if box.shape[-1] % RoadFeed().shape[0] == 0 and low == -high:
        rows = values.reshape(-1, *RoadFeed().shape)
        if not np.array_equal(np.abs(rows[:, _OFFSET]), rows[:, _SIZE_OF_OFFSET]):
            return False
    return bool(((low <= values) & (values <= high)).all())
