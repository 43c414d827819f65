"""Stable-Baselines3's models among a folder's files, under the names that its callbacks give."""

import posixpath
import re
from pathlib import PurePosixPath

from tournament_worker.policies.sources.files import ModelFiles
from tournament_worker.policies.sources.sb3_zips import BEST, DATA, NUMBERED, SUFFIX, WEIGHTS

STATISTICS = re.compile(r".*vec[-_]?norm[^/]*\.pkl", re.IGNORECASE)
_OTHER_STATES = re.compile(r".*\.optimizer\.pth|ent_coef_optimizer\.pth|pytorch_variables\.pth")


def is_one_training(zips: list[str]) -> bool:
    """Each of the two callbacks may have a folder of its own, below that of any final model."""
    paths = [PurePosixPath(name) for name in zips]
    bests = [path for path in paths if path.name == BEST]
    series = {path.parent for path in paths if NUMBERED.fullmatch(path.name)}
    finals = {p.parent for p in paths if p.name != BEST and not NUMBERED.fullmatch(p.name)}
    is_below = all(path.is_relative_to(final) for path in paths for final in finals)
    return len(bests) <= 1 and len(series) <= 1 and is_below


def usual_choice(zips: list[str], wanted: str) -> str | None:
    """The file that `best` or `last` stands for, if the names tell."""
    if wanted.lower() not in ("best", "last"):
        return None
    if len(zips) == 1:
        return zips[0]
    if wanted.lower() == "best":
        return next((name for name in zips if posixpath.basename(name) == BEST), None)
    series = [found for name in zips if (found := NUMBERED.fullmatch(name))]
    if series:
        is_one = len({found[1] for found in series}) == 1
        return max(series, key=lambda found: int(found[2]))[0] if is_one else None
    others = [name for name in zips if posixpath.basename(name) != BEST]
    return others[0] if len(others) == 1 else None


def unpacked_data(files: ModelFiles, file: str) -> str | None:
    """The `data` that belongs to these weights, if they are of a zip that has been unpacked."""
    if posixpath.basename(file) != WEIGHTS:
        return None
    folder = posixpath.dirname(file)
    data, version = (posixpath.join(folder, n) for n in (DATA, "_stable_baselines3_version"))
    is_there = files.has(version) if files.named else version in files.names
    return data if is_there else None


def without_optimisers(files: ModelFiles, weights: list[str]) -> list[str]:
    """Drop the other `.pth` files of each zip that has been unpacked."""
    homes = {posixpath.dirname(name) for name in weights if unpacked_data(files, name)}
    parts = ((name, *posixpath.split(name)) for name in weights)
    return [n for n, home, own in parts if not (home in homes and _OTHER_STATES.fullmatch(own))]


def statistics_beside(files: ModelFiles, file: str) -> str | None:
    """The name of a pickle of `VecNormalize`, which may be this model's."""
    if not files.named:
        return next((posixpath.basename(n) for n in files.names if STATISTICS.fullmatch(n)), None)
    stem = file.removesuffix(SUFFIX)
    usual = ["vecnormalize.pkl", "vec_normalize.pkl", f"{stem}_vecnormalize.pkl"]
    usual += [f"{stem}/vecnormalize.pkl"] * (stem != file)  # As RL Zoo saves it.
    if found := NUMBERED.fullmatch(file):
        usual.append(f"{found[1]}_vecnormalize_{found[2]}_steps.pkl")
    return next((name for name in usual if files.has(name)), None)
