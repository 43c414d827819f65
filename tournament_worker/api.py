"""Check, run and read a tournament from a program or a notebook.

Nothing here prints or exits. Bad input raises `InputError` and a failure `TournamentError`.
Warnings go to the logger `tournament_worker`, and progress to `on_event`.
"""

import importlib.util
import logging
import math
import numbers
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.bringup.job_client import run_job
from tournament_worker.competition.rows import Placing, Standing, TrialPoints
from tournament_worker.outputs.result_types import Car, Entrant, Heat, Results, Stage, Verdict
from tournament_worker.outputs.results_reader import read_results
from tournament_worker.running.check_report import CheckedEntrant, CheckedTrack, CheckReport
from tournament_worker.running.events import Event, Finished, HeatFinished, Started
from tournament_worker.spec.simulator_choice import chosen_simulator
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.storage.locations import open_store

__all__ = [
    "ENGINES",
    "Car",
    "CheckReport",
    "CheckedEntrant",
    "CheckedTrack",
    "Engine",
    "Entrant",
    "Event",
    "Finished",
    "Heat",
    "HeatFinished",
    "InputError",
    "Placing",
    "Results",
    "Stage",
    "Standing",
    "Started",
    "TournamentError",
    "TrialPoints",
    "Verdict",
    "check",
    "open_results",
    "run",
]

_log = logging.getLogger(__name__)

Engine: TypeAlias = Literal["ros", "local", "ray"]
ENGINES: tuple[Engine, ...] = get_args(Engine)


def run(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    engine: Engine | None = None,
    simulator: SimulatorName | None = None,
    workers: int | None = None,
    on_event: Callable[[Event], object] | None = None,
    allow_code: bool = False,
    unconfined: bool = False,
    ray_address: str | None = None,
    namespace: str | None = None,
    time_scale: float | None = None,
    profile: bool = False,
) -> Results:
    """Race the tournament in `file`, or resume it, and store it in `out`: a folder or `s3://` URI.

    The keywords mean what the flags of `tournament run` do. `on_event` is called in this thread
    with one `Started`, a `HeatFinished` for each heat, and one `Finished`. If it raises, or on
    `KeyboardInterrupt`, the run stops and the exception propagates; the same call resumes it.
    """
    file, out = _location("file", file), _location("out", out)
    _require(engine is None or engine in ENGINES, "engine", engine, "ros, local or ray")
    _require(on_event is None or callable(on_event), "on_event", on_event, "a function")
    _require(isinstance(profile, bool), "profile", profile, "True or False")
    for name, text in (("ray_address", ray_address), ("namespace", namespace)):
        _require(isinstance(text, str | None), name, text, "a string")
    arguments = {
        "file": file,
        "out": out,
        "profile": profile,
        **_shared(simulator, workers, allow_code, unconfined),
    }
    arguments |= _for_engine(engine, ray_address, namespace, _time_scale(time_scale))
    store = open_store(out)  # Now, since `on_event` or another thread may change directory.
    notify = (lambda event: None) if on_event is None else on_event
    run_job("run", arguments, notify)
    results = read_results(store)
    notify(Finished(results))
    return results


def check(
    file: str | os.PathLike[str],
    *,
    checkpoint: str = "best",
    simulator: SimulatorName | None = None,
    workers: int | None = None,
    allow_code: bool = False,
    unconfined: bool = False,
) -> CheckReport:
    """Validate a tournament file or one model, and give each entrant a short test drive.

    `checkpoint` picks one of a model's: best, last or a name. `workers` is for the time estimate.
    """
    _require(isinstance(checkpoint, str) and checkpoint != "", "checkpoint", checkpoint, "a name")
    arguments = {"file": _location("file", file), "checkpoint": checkpoint}
    reports: list[CheckReport] = []
    run_job(
        "check", arguments | _shared(simulator, workers, allow_code, unconfined), reports.append
    )
    return reports[0]


def open_results(out: str | os.PathLike[str]) -> Results:
    """Read the output of a finished, stopped or running tournament. This writes nothing."""
    return read_results(open_store(_location("out", out)))


def _require(holds: bool, name: str, value: object, remedy: str) -> None:
    if not holds:
        raise InputError(f"{name} is {value!r:.60}; use {remedy}")


def _location(name: str, value: str | os.PathLike[str]) -> str:
    text = os.fsdecode(value) if isinstance(value, str | os.PathLike) else ""
    _require(text != "", name, value, "a path or an s3:// URI")
    return str(Path(text).expanduser()) if text.startswith("~/") else text


def _shared(
    simulator: SimulatorName | None, workers: int | None, allow_code: bool, unconfined: bool
) -> dict[str, Any]:
    """The arguments of both `run` and `check`. NumPy's integers count as whole numbers."""
    if workers is not None:
        whole = isinstance(workers, numbers.Integral) and not isinstance(workers, bool)
        _require(whole and workers >= 1, "workers", workers, "a whole number from 1 up")
    flags = {"allow_code": allow_code, "unconfined": unconfined}
    for name, flag in flags.items():
        _require(isinstance(flag, bool), name, flag, "True or False")
    return {"simulator": chosen_simulator(simulator), "workers": workers and int(workers), **flags}


def _time_scale(value: float | None) -> float | None:
    if value is None:
        return None
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    _require(real and 0 <= value < math.inf, "time_scale", value, "a number from 0 up")
    return float(value)


def _for_engine(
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
