"""Stands in for the modules that the IERG5350 template imports, which no longer install."""

import importlib.util
import os
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np

_COURSE_PACKAGE = "competitive_rl"


class CourseModules(MetaPathFinder, Loader):
    """It goes last in `sys.meta_path`, so that whatever is installed or handed in wins."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if name != top and getattr(sys.modules.get(top), "__loader__", None) is not self:
            return None
        # Libraries probe for `gym` too, and would be misled by finding it.
        is_gym = top == "gym" and _is_imported_by_the_entrant() and _is_in_gymnasium(name)
        return ModuleSpec(name, self, is_package=True) if is_gym or top == _COURSE_PACKAGE else None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__.startswith(_COURSE_PACKAGE):
            vars(module).update(__getattr__=_absent, make_envs=_make_envs)
        else:
            real = importlib.import_module(module.__name__.replace("gym", "gymnasium", 1))
            vars(module)["__getattr__"] = lambda name: getattr(real, name)


def _is_imported_by_the_entrant() -> bool:
    frame = sys._getframe(2)
    while frame.f_back and "importlib" in frame.f_code.co_filename:
        frame = frame.f_back
    return frame.f_code.co_filename.startswith(os.environ["HOME"])


def _is_in_gymnasium(name: str) -> bool:
    find = importlib.util.find_spec
    return bool(find("gymnasium") and find(name.replace("gym", "gymnasium", 1)))


def _absent(name: str) -> Any:
    """Any name can be imported. Only using it fails."""
    if name.startswith("__"):
        raise AttributeError(name)

    def refuse(*_: object, **__: object) -> NoReturn:
        raise RuntimeError(
            f"{_COURSE_PACKAGE} is not installed, so its {name} cannot be used in a race"
        )

    return type(name, (), {"__new__": refuse})


def _make_envs(*_: object, **__: object) -> Any:
    """The template makes an environment only to size its network."""
    from gymnasium.spaces import Box

    return SimpleNamespace(
        observation_space=Box(0, 255, (4, 96, 96), np.uint8),
        action_space=Box(-1, 1, (2,)),
        num_envs=1,
        close=lambda: None,
        reset=_absent("environment"),
        step=_absent("environment"),
    )
