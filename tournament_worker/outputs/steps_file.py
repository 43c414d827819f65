"""A heat's `steps.npz`: plain arrays, or for a heat without simtraces the same bits, packed small.

Users keep these files, so what packing 1 means may never change.
"""

import io
import re
from collections.abc import Mapping, Sequence

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.base.parsing.newer import from_newer_version
from tournament_worker.outputs.planes import from_planes, from_remainders, to_planes, to_remainders
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.steps import CAR_STEP, Status, TrialSteps, pack, unpack
from tournament_worker.track.library import load_track

PACKING = 1
_SMOOTH = ("x", "y", "yaw", "speed", "distance_m")
_FLOAT = np.dtype("<f8")
_KNOWN_ARRAY = re.compile(r"packing|lap_m|(packed_)?(cars|traffic|wall_clock)_\d+")


def dump_steps(order: HeatOrder, trials: Sequence[TrialSteps]) -> bytes:
    if order.simtrace:
        return pack(trials)
    lap_m = load_track(order.track, order.race.reverse).length_m
    arrays: dict[str, Table] = {"packing": np.array(PACKING), "lap_m": np.array(lap_m)}
    for index, trial in enumerate(trials):
        arrays[f"packed_cars_{index}"] = _pack_cars(trial.cars, lap_m)
        arrays[f"packed_traffic_{index}"] = to_planes(to_remainders(trial.traffic))
        arrays[f"packed_wall_clock_{index}"] = to_planes(to_remainders(trial.wall_clock))
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def parse_steps(content: bytes, source: str = "steps.npz") -> list[TrialSteps]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        if sign := _sign_of_newer_version(arrays):
            raise from_newer_version(source, sign)
        return _unpacked(arrays) if "packing" in arrays else unpack(content)


def _sign_of_newer_version(arrays: Mapping[str, Table]) -> str | None:
    """Each array is read before it counts, since that is when a zip checks its name and CRC."""
    if "packing" in arrays and (packing := arrays["packing"]) > PACKING:
        return f"has packing {packing}, and this version reads up to {PACKING}"
    unknown = [name for name in arrays if not _KNOWN_ARRAY.fullmatch(name)]
    if 0 < len(unknown) < len(arrays):
        return f"has the unknown array {unknown[0][:60]!r} of {arrays[unknown[0]].size} values"
    fields = arrays["cars_0"].dtype.names or () if "cars_0" in arrays else ()
    added = [name for name in fields if name not in (CAR_STEP.names or ())]
    return f"has the unknown field {added[0][:60]!r}" if added else None


def _unpacked(arrays: Mapping[str, Table]) -> list[TrialSteps]:
    trials = []
    for index in range(sum(name.startswith("packed_cars_") for name in arrays)):
        cars = _unpack_cars(arrays[f"packed_cars_{index}"], float(arrays["lap_m"]))
        traffic, wall_clock = (
            from_remainders(from_planes(arrays[f"packed_{name}_{index}"], _FLOAT))
            for name in ("traffic", "wall_clock")
        )
        trials.append(TrialSteps(cars, traffic, wall_clock))
    return trials


def _pack_cars(cars: Table, lap_m: float) -> Table:
    """A plane that tells in which rows each car moved, and then the planes of `CAR_STEP`.

    Cars stand through long penalties, so the smooth fields hold only those rows, and then zeros.
    """
    cars = cars.copy()
    _toggle_progress(cars, lap_m)
    motion = np.stack([cars[name] for name in _SMOOTH], axis=2).view("<u8")
    moved = np.ones(cars.shape, bool)
    moved[1:] = (motion[1:] != motion[:-1]).any(axis=2)
    for slot in range(cars.shape[1]):
        remainders = to_remainders(motion[moved[:, slot], slot])
        motion[:, slot] = 0
        motion[: len(remainders), slot] = remainders
    for field, name in enumerate(_SMOOTH):
        cars[name] = motion[..., field].view(_FLOAT)
    return np.concatenate([to_planes(moved), to_planes(cars)])


def _unpack_cars(planes: Table, lap_m: float) -> Table:
    cars, latest_move = from_planes(planes[1:], CAR_STEP), planes[0].T.cumsum(axis=0, dtype=int) - 1
    for name in _SMOOTH:
        cars[name] = np.take_along_axis(from_remainders(cars[name]), latest_move, axis=0)
    _toggle_progress(cars, lap_m)
    return cars


def _toggle_progress(cars: Table, lap_m: float) -> None:
    """Keep only the bits in which `progress` is not what the distance gives, or put the rest back.

    Every processor rounds these operations alike, and a wrong guess would only cost room.
    """
    with np.errstate(all="ignore"):
        guess = np.minimum(100 * (cars["distance_m"] - cars["lap"] * lap_m) / lap_m, 100.0)
    guess[np.isnan(guess) | (cars["status"] == Status.PARK) | (cars["status"] == Status.GONE)] = 0
    cars["progress"].view("<u8")[...] ^= guess.view("<u8")
