"""Checks what a caller of the API passes, and turns it into the arguments of a job."""

import importlib.util
import logging
import math
import numbers
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from tournament_worker.base.errors import InputError
from tournament_worker.spec.simulator_choice import chosen_simulator
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.storage.typed_paths import typed_path

_log = logging.getLogger("tournament_worker.api")

Location: TypeAlias = str | os.PathLike[str]
Engine: TypeAlias = Literal["ros", "local", "ray"]
ENGINES: tuple[Engine, ...] = get_args(Engine)


def require(holds: bool, name: str, value: object, remedy: str) -> None:
    if not holds:
        raise InputError(f"{name} is {value!r:.60}; use {remedy}")


def location(name: str, value: Location) -> str:
    text = os.fsdecode(value) if isinstance(value, str | os.PathLike) else ""
    require(text != "", name, value, "a path or an s3:// URI")
    text = typed_path(text)
    return str(Path(text).expanduser()) if text.startswith("~/") else text


def places(file: Location, out: Location, reuse: Location | Iterable[Location]) -> dict[str, Any]:
    several = isinstance(reuse, Iterable) and not isinstance(reuse, str | bytes)
    others: Any = reuse if several else [reuse]
    return {
        "file": location("file", file),
        "out": location("out", out),
        "reuse": [location("reuse", other) for other in others],
    }


def listener(on_event: Callable[[Any], object] | None) -> Callable[[Any], object]:
    require(on_event is None or callable(on_event), "on_event", on_event, "a function")
    return (lambda event: None) if on_event is None else on_event


def shared(
    simulator: SimulatorName | None, workers: int | None, allow_code: bool, unconfined: bool
) -> dict[str, Any]:
    """The arguments of every job. NumPy's integers count as whole numbers."""
    if workers is not None:
        whole = isinstance(workers, numbers.Integral) and not isinstance(workers, bool)
        require(whole and workers >= 1, "workers", workers, "a whole number from 1 up")
    flags = {"allow_code": allow_code, "unconfined": unconfined}
    for name, flag in flags.items():
        require(isinstance(flag, bool), name, flag, "True or False")
    return {"simulator": chosen_simulator(simulator), "workers": workers and int(workers), **flags}


def _time_scale(value: float | None) -> float | None:
    if value is None:
        return None
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    require(real and 0 <= value < math.inf, "time_scale", value, "a number from 0 up")
    return float(value)


def for_engine(
    engine: Engine | None,
    ray_address: str | None,
    namespace: str | None,
    time_scale: float | None,
    profile: bool,
) -> dict[str, Any]:
    require(engine is None or engine in ENGINES, "engine", engine, "ros, local or ray")
    require(isinstance(profile, bool), "profile", profile, "True or False")
    for name, text in (("ray_address", ray_address), ("namespace", namespace)):
        require(isinstance(text, str | None), name, text, "a string")
    return {"profile": profile} | _own(engine, ray_address, namespace, _time_scale(time_scale))


def _own(
    engine: Engine | None, ray_address: str | None, namespace: str | None, time_scale: float | None
) -> dict[str, Any]:
    """The engine and its own arguments. Those of another engine are refused."""
    engine = engine or ("ray" if ray_address else _default_engine())
    if ray_address and engine != "ray":
        raise InputError("--ray-address needs --engine ray")
    if engine == "ros":
        if not importlib.util.find_spec("rclpy"):
            raise InputError(
                "ROS 2 is not installed. Source one, install this package's extra `ros`, "
                "or use --engine local."
            )
        return {"engine": engine, "namespace": namespace or "/", "time_scale": time_scale}
    if time_scale:
        raise InputError("--time-scale needs --engine ros")
    if namespace:
        raise InputError("--namespace needs --engine ros")
    if engine == "ray" and not importlib.util.find_spec("ray"):
        raise InputError("Ray is not installed. Install this package's extra `ray`.")
    return {"engine": engine, "ray_address": ray_address or None}


def _default_engine() -> Engine:
    if importlib.util.find_spec("rclpy"):
        return "ros"
    _log.warning("ROS 2 is not installed, so the heats run on --engine local; results are the same")
    return "local"
