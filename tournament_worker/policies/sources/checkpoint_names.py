"""The names and numbers that trainers give their checkpoints, and the spellings that pick one."""

import posixpath
import re

from tournament_worker.policies.sources import sb3_zips
from tournament_worker.policies.sources.files import WEIGHT_SUFFIXES
from tournament_worker.storage.typed_paths import with_slashes

NUMBERED_GRAPH = re.compile(r"(^|/)model_\d+\.pb$")
STEP = re.compile(r"(^|/)(\d+)_Step-[^/]+$")
RLLIB_STATE = "algorithm_state.pkl"
_SUFFIXES = ("", *WEIGHT_SUFFIXES, sb3_zips.SUFFIX)
_RLLIB_FOLDER = re.compile(r"checkpoint_\d+")
_DATED_FOLDER = re.compile(r"checkpoint_\d[\d_.:T-]+")
_ALGORITHM = re.compile(r"(a2c|td3|sb3)(?=.*\.zip$)", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(?<!\d)(?<!20\d\d[-_.])([0-3]\d)([-_.])([0-3]\d)\2(20\d\d)(?!\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile(rf"(?<![a-z])({'|'.join(_MONTHS)})[-_ ]?(\d\d)(?!\d)")
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")


def home_of(file: str) -> str:
    """The folder that holds a file, not counting the one RLlib makes for each checkpoint."""
    folder, base = posixpath.split(file)
    above, own = posixpath.split(folder)
    is_rllibs = _RLLIB_FOLDER.fullmatch(own) or (
        base == RLLIB_STATE and _DATED_FOLDER.fullmatch(own)
    )
    return above if is_rllibs else folder


def checkpoint_name(file: str) -> str:
    return file.removeprefix(home_of(file)).lstrip("/").split("/")[0]


def numbers_in(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,18}", _ALGORITHM.sub("", name))]


def checkpoint_number(file: str) -> int | None:
    """12 for DeepRacer's `12_Step-3400.ckpt`. In other names it is the last number."""
    numbers = numbers_in(checkpoint_name(file))
    return numbers[0 if STEP.search(file) else -1] if numbers else None


def latest(files: list[str]) -> str | None:
    """The one with the highest numbers. None if another may have a later date in its name."""
    names = {file: checkpoint_name(file) for file in files}
    if not files or not all(map(numbers_in, names.values())):
        return None
    highest = max(files, key=lambda file: numbers_in(names[file]))
    for other in names.values():
        readings = zip(_dates_in(names[highest]), _dates_in(other), strict=False)
        if any(own < others for own, others in readings):
            return None
    return highest


def _dates_in(name: str) -> list[tuple[int, int, int]]:
    """A date that does not sort by its numbers, read month first and then day first."""
    if found := _YEAR_LAST.search(name):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        both = [(year, first, second), (year, second, first)]
        return [min(both)] * 2 if max(first, second) > len(_MONTHS) else both
    if found := _MONTH.search(name.lower()):
        year = max(map(int, _YEAR.findall(name)), default=0)
        return [(year, _MONTHS.index(found[1]) + 1, int(found[2]))] * 2
    return []


def file_of(name: str, files: list[str]) -> str | None:
    """Of one model's files, the one that has this name, with or without its suffix, or number."""
    by_name = {checkpoint_name(file): file for file in files}
    stems = [name, name.removesuffix(".ckpt"), f"checkpoint-{name}", f"{name}.ckpt"]
    if number := re.fullmatch(r"(\d+)(_Step-.+)?", name):
        stems[3:3] = [f"model_{number[1]}", f"checkpoint_{number[1]:0>6}"]
        steps = [known for known in by_name if known.startswith(f"{name}_Step-")]
        stems += steps if len(steps) == 1 else []
    spellings = [stem + suffix for stem in stems for suffix in _SUFFIXES]
    if file := next((by_name[spelling] for spelling in spellings if spelling in by_name), None):
        return file
    folded = {spelling.casefold() for spelling in spellings}
    matches = [file for known, file in by_name.items() if known.casefold() in folded]
    if not matches and name.isdecimal():
        matches = [file for file in files if [checkpoint_number(file)] == numbers_in(name)]
    if not matches and re.fullmatch(r"\d[\d_.:T -]{6,}\d", name):  # A date, perhaps with its time.
        date = re.compile(rf"(?<!\d){re.escape(name)}(?!\d)")
        matches = [file for known, file in by_name.items() if date.search(known)]
    return matches[0] if len(matches) == 1 else None


def file_at(path: str, files: list[str]) -> str | None:
    """The one whose path ends in `path`, as in `Kart/Kart-500`, or that is alone in that folder."""
    path = posixpath.normpath(with_slashes(path))
    folder, name = posixpath.split(path)

    def ends_in(place: str, end: str) -> bool:
        return f"/{place}".endswith(f"/{end}")

    inside = [file for file in files if folder and ends_in(home_of(file), folder)]
    if len({home_of(file) for file in inside}) == 1 and (file := file_of(name, inside)):
        return file
    matches = [
        f for f in files if ends_in(posixpath.dirname(f), path) or (folder and ends_in(f, path))
    ]
    return matches[0] if len(matches) == 1 else None
