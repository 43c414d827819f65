"""The program that runs a user's file for its parent: `entrant_process.py CHANNEL_FD`.

A request is a pickled `(verb, arguments)`. An answer is one line of JSON, `{"value": ...}` or
`{"fault": reason}`, because the parent must never unpickle what a user's code could have written.
It imports little of the package, which keeps its start short.
"""

import importlib.util
import inspect
import json
import os
import pickle
import re
import socket
import sys
import traceback
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from tournament_worker.policies.code import shared_memory
from tournament_worker.policies.code.answers import BreachError, numbers_in
from tournament_worker.policies.code.course_modules import CourseModules
from tournament_worker.policies.code.generators import seed_all, seed_torch
from tournament_worker.policies.code.typed_options import comma_hint, for_factory
from tournament_worker.policies.code.waypoints import KeptWaypoints

_COURSE_PREFIX = "my_policy"
_PACKAGE = "hand_in"
_REASON_CHARACTERS = 300


class _CoursePolicy:
    """Adapts an IERG5350 callable: four stacked grey frames in, steering and pedal out."""

    sensors = ("topdown",)

    def __init__(self, policy: Any, figures: dict[str, float]) -> None:
        self._policy, self._figures = policy, figures
        self._frames: list[Any] = []
        self._speed_mps = 0.0

    def reset(self, seed: int) -> None:
        self._frames, self._speed_mps = [], 0.0
        if hasattr(self._policy, "reset"):
            self._policy.reset()

    def act(self, observation: dict[str, Any]) -> tuple[float, float]:
        import cv2

        frame = cv2.cvtColor(observation["topdown"], cv2.COLOR_RGB2GRAY)
        self._frames = [*(self._frames[1:] or [frame] * 3), frame]
        answer = self._policy(np.stack(self._frames)[None])
        steering, pedal = np.clip(numbers_in(answer, 2, "(steering, pedal)"), -1, 1).tolist()
        speed_mps = self._speed_mps + pedal * self._figures["pedal_mps"]
        self._speed_mps = min(max(speed_mps, 0.0), self._figures["max_speed_mps"])
        return steering * self._figures["steering_deg"], self._speed_mps


class _Entrant:
    """Each public method is a verb."""

    def __init__(self) -> None:
        self.top, self._waypoints = Path.cwd(), KeptWaypoints()
        self._hooks: dict[str, Any] | None = None
        """A learner's, once it has begun to race."""
        self.comma_hint = ""

    def load(self, file: str, seed: int) -> list[str]:
        """Import the file, and name the functions in it that we could call."""
        seed_all(seed)
        path = self.top / file
        os.chdir(path.parent)
        # `src/agent.py` may be meant to start in `src` or above it. With these links, both work.
        for folder in Path(file).parents[1:]:
            for other in (self.top / folder).iterdir():
                if not os.path.lexists(other.name):
                    Path(other.name).symlink_to(other)
        sys.path.insert(0, str(path.parent))
        sys.argv = [str(path)]  # For `argparse` at the top level.
        if re.search(rb"^[ \t]*from[ \t]+\.", path.read_bytes(), re.MULTILINE):
            self._module = _import_from_package(self.top, Path(file))
        else:
            is_free = path.stem not in sys.modules and "." not in path.stem
            self._module = _import_script(path, path.stem if is_free else "entrant")
        return sorted(
            key
            for key, value in vars(self._module).items()
            if callable(value) and (key == "make_policy" or key.startswith(_COURSE_PREFIX))
        )

    def make(self, factory: str, options: dict[str, Any], course: dict[str, float]) -> list[str]:
        """Build the policy, and name its sensors."""
        seed_torch(0)
        function = getattr(self._module, factory)
        if factory.startswith(_COURSE_PREFIX):
            takes_count = "num_envs" in inspect.signature(function).parameters
            self._policy = self._made = function(**({"num_envs": 1} if takes_count else {}))
            if not hasattr(self._policy, "sensors") and callable(self._policy):
                self._policy = _CoursePolicy(self._policy, course)
        else:
            options = for_factory(function, options)
            self.comma_hint = comma_hint(options)
            self._policy = self._made = function(**options)
        sensors = getattr(self._policy, "sensors", None)
        if not isinstance(sensors, list | tuple) or not hasattr(self._policy, "act"):
            raise BreachError(f"{factory} must return an object with a list `sensors` and `act`")
        if any(isinstance(sensor, dict) for sensor in sensors):
            raise BreachError("`sensors` takes names alone: only a model file's have options")
        return [str(sensor) for sensor in sensors]

    def reset(self, seed: int) -> None:
        if self._hooks is None:  # A learner's generators are part of what it keeps.
            seed_all(seed)
        if hasattr(self._policy, "reset"):
            self._policy.reset(seed)

    def act(self, observation: dict[str, Any]) -> list[float]:
        if "state" in observation:
            self._waypoints.complete(observation["state"])
        return numbers_in(self._policy.act(observation), 2, "(steering_deg, speed_mps)")

    def learn(self, hooks: list[str]) -> list[str]:
        """Name those of the hooks that the policy has, or else its file."""
        found = {h: getattr(self._made, h, None) or getattr(self._module, h, None) for h in hooks}
        self._hooks = {name: hook for name, hook in found.items() if hook}
        return list(self._hooks)

    def tell(self, hook: str, arguments: tuple[Any, ...]) -> None:
        assert self._hooks
        self._hooks[hook](*arguments)

    def load_reward(self, file: str) -> bool:
        """Whether the file has a reward function."""
        from tournament_worker.policies.code.reward_copies import RewardCopies

        self._rewards = RewardCopies(self.top / file)
        return self._rewards.has_function()

    def rewards(self, *arguments: Any) -> list[float]:
        return self._rewards.score(*arguments)


def main(descriptor: int) -> None:
    shared_memory.do_without_dev_shm()
    sys.meta_path.append(CourseModules())
    entrant, pid = _Entrant(), os.getpid()
    channel = socket.socket(fileno=descriptor)
    channel.set_inheritable(False)
    requests = channel.makefile("rb")
    while requests.peek(1):
        verb, arguments = pickle.load(requests)
        try:
            answer = {"value": getattr(entrant, verb)(*arguments)}
        except BaseException as error:  # noqa: BLE001 - Even `sys.exit` is the entrant's fault.
            reason = _reason(error, entrant.top)[:_REASON_CHARACTERS]
            if entrant.comma_hint and isinstance(error, TypeError | ValueError | BreachError):
                reason = reason.rstrip(".") + entrant.comma_hint
            answer = {"fault": reason}
        if os.getpid() != pid:  # A forked copy has come back, and its answer is not wanted.
            os._exit(0)
        channel.sendall(json.dumps(answer).encode() + b"\n")


def _import_script(path: Path, name: str) -> ModuleType:
    loader = SourceFileLoader(name, str(path))  # Whatever the letter case of its `.py`.
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # What the file pickled when it was run as a program names its classes under `__main__`.
    globals()["__getattr__"] = lambda key: getattr(None if key[:2] == "__" else module, key)
    loader.exec_module(module)
    return module


def _import_from_package(top: Path, file: Path) -> ModuleType:
    """For a file with relative imports. The hand-in as a whole becomes a package."""
    name = ".".join([_PACKAGE, *file.with_suffix("").parts]).removesuffix(".__init__")
    if name == _PACKAGE:
        return _import_script(top / file, name)
    package = sys.modules[_PACKAGE] = ModuleType(_PACKAGE)
    package.__path__ = [str(top)]
    return importlib.import_module(name)


def _reason(error: BaseException, folder: Path) -> str:
    """Describe an error without addresses or scratch paths, so that every run gives the same."""
    if isinstance(error, BreachError):
        return str(error)
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return "ran out of memory"
    if isinstance(error, SystemExit):
        if traceback.extract_tb(error.__traceback__)[-1].filename.endswith("/argparse.py"):
            return "requires command-line arguments, and gets none: give each a default"
        status = error.code if isinstance(error.code, int) else int(bool(error.code))
        return f"exited with status {status}"
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(str(folder))
    ]
    place = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
    text = " ".join(f"raised {type(error).__name__}{place}: {error}".split()).rstrip(":")
    return re.sub(
        r"\b0x[0-9a-f]{6,}", "0x", text.replace(f"{folder}/", "").replace(str(folder), ".")
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))
