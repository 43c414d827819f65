"""The settings that a training folder records, and that continuing from it keeps."""

import hashlib
import logging
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from tournament_worker.base.cache import asset_folder, cache_folder, put_asset
from tournament_worker.base.section import Section
from tournament_worker.policies.permission import require_permission
from tournament_worker.policies.submissions import by_prefix
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.storage.locations import is_s3, join
from tournament_worker.track.builtin import LAYOUTS
from tournament_worker.track.names import default_track_dir

SETTINGS_KEY, REWARD_KEY = "trainer/settings.json", "trainer/reward_function.py"
DEFAULT_TRACKS = ("circuit", "hairpin")
"""Fast bends and tight ones: a policy that has met only the first leaves the road at the second."""
_BESIDE_TRACK = ("track_base", "track_dir")

logger = logging.getLogger(__name__)


class Settings(Section):
    """Named as the flags are. Each means the same from any working directory."""

    track: tuple[str, ...] = ()
    """As they were typed, since a name may mean a world. Without any, the tournament's."""
    track_base: str = "."
    track_dir: str | None = None
    """The working directory and `$TOURNAMENT_TRACK_DIR` when they were typed, unless built in."""
    opponent: tuple[str, ...] = ()
    tournament: str | None = None
    reward_function: str | None = None
    """Where it came from. The folder holds a copy."""
    seed: int = 0
    envs: int | None = Field(None, ge=1)
    learning_rate: float | None = Field(None, gt=0)
    entropy: float | None = Field(None, ge=0)
    evaluate_every: int = Field(50_000, ge=1)

    def overridden(self, flags: Mapping[str, Any], dropped: Collection[str] = ()) -> Self:
        """A flag replaces its setting. `--tournament` brings its tracks, too."""
        stated = {name: flags[name] for name in FLAGS if flags[name] is not None}
        if stated.keys() & {"tournament", "track"} or "track" in dropped:
            dropped = [*dropped, "track", *_BESIDE_TRACK]
        if any(name.lower() not in LAYOUTS for name in stated.get("track", ())):
            stated |= {"track_base": str(Path.cwd()), "track_dir": default_track_dir()}
        for name in stated.keys() & {"tournament", "reward_function"}:
            stated[name] = _absolute(stated[name])
        if "opponent" in stated:
            stated["opponent"] = list(map(_absolute_model, stated["opponent"]))
        keys = self.model_dump(exclude={*dropped}) | stated
        if not keys.get("track") and not keys.get("tournament"):
            keys["track"] = DEFAULT_TRACKS
        return self.model_validate(keys)

    def report_changes(self, recorded: Self) -> None:
        same = [name for name in FLAGS if getattr(self, name) == getattr(recorded, name)]
        if kept := [name for name in same if getattr(self, name) not in (None, ())]:
            logger.info("keeping %s", ", ".join(f"{flag(n)} {self._shown(n)}" for n in kept))
        for name in FLAGS:
            if name not in same:
                logger.info(
                    "changing %s from %s to %s",
                    flag(name),
                    recorded._shown(name),
                    self._shown(name),
                )

    def _shown(self, name: str) -> str:
        value = getattr(self, name)
        if value in (None, ()):
            return "the tournament's" if name == "track" else "the default"
        return " and ".join(value) if isinstance(value, tuple) else str(value)


FLAGS = [name for name in Settings.model_fields if name not in _BESIDE_TRACK]


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def trust(reward: bytes) -> None:
    """Remember that the user has had this very code run."""
    _mark_of(reward).touch()


def recorded_reward(reward: bytes, source: str, allow_code: bool) -> str:
    """A path to a folder's reward function. The folder may be a stranger's, and it is code."""
    require_permission(allow_code or _mark_of(reward).exists(), source)
    name = Path(REWARD_KEY).name
    return str(asset_folder(put_asset({name: reward})) / name)


def _mark_of(reward: bytes) -> Path:
    return cache_folder("trained_with") / hashlib.sha256(reward).hexdigest()


def _absolute(location: str) -> str:
    location = join(".", location)
    return location if is_s3(location) else os.fspath(Path(location).absolute())


def _absolute_model(model: str) -> str:
    return model if not model or by_prefix(EntrantSpec(model=model)) else _absolute(model)
