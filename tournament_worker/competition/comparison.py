"""The tournament that races a new model against an old one until one of them is better."""

import os
from collections.abc import Sequence
from typing import Any

from tournament_worker.base.errors import about
from tournament_worker.base.parsing.normaliser import Normaliser
from tournament_worker.base.parsing.text import decode
from tournament_worker.base.parsing.yaml_file import validate_tree
from tournament_worker.base.parsing.yaml_text import parse_yaml
from tournament_worker.base.suggestions import fold
from tournament_worker.spec.deepracer.env_file import is_env_file
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.spec.paths import with_typed_paths
from tournament_worker.spec.reader import MAX_FILE_BYTES, TOP_LEVEL, read_tournament
from tournament_worker.spec.tournament import Tournament
from tournament_worker.storage.locations import is_s3, join, parent, read_file
from tournament_worker.track.builtin import LAYOUTS
from tournament_worker.track.names import (
    SUFFIXES,
    TEXT_SUFFIXES,
    default_track_dir,
    locate,
    worlds_named,
)
from tournament_worker.vehicles.library import BUILT_IN
from tournament_worker.vehicles.vehicle import Vehicle

NEW, OLD = "NEW", "OLD"
ROADS, BETWEEN_WALLS = ("circuit", "hairpin", "chicane"), ("walled_hall",)
"""Fast bends, tight ones, and both directions."""

_MAX_REPEATS = 20
_OF_THE_FILE = {"seed", "track_scale", "track_open", "simulator", "device", "conditions", "palette"}
_OF_THE_FILE |= {"checkpoint_wait_s"}
_OF_A_JOB = {"kms_key", "region"}
"""Not its `outputs`: a comparison must never be published as the job's."""
_OF_ANY_STAGE = {"repeats", "until", "tie_breaks", "race"}
_OF_A_TIME_TRIAL = {"rank_by", "consecutive_laps", "duration_s"}
_NOT_ABOUT_RULES = {"entrants", "outputs", "season", "sweep"}


def comparison_keys(entries: Sequence[EntrantSpec], file: str | None) -> dict[str, Any]:
    """The keys of a tournament file that may lie anywhere, since none of its paths is relative."""
    keys: dict[str, Any] = {
        "name": "Comparison",
        "video": "none",
        "checkpoint_wait_s": 0,
        "entrants": [entry.model_dump(mode="json") for entry in entries],
    }
    if file is None:
        stage = {"format": "time_trial", "until": {"max_repeats": _MAX_REPEATS}}
        return keys | {"track": list(ROADS), "race": {"laps": 1}, "stages": [stage]}
    return keys | _rules_of(_read(file), parent(file))


def default_tracks(vehicle: Vehicle) -> list[str]:
    return list(BETWEEN_WALLS if vehicle.races_between_walls else ROADS)


def _read(file: str) -> Tournament:
    """Its entrants are passed over, and it need have none."""
    text = decode(read_file(file, MAX_FILE_BYTES), file)
    tree = None if is_env_file(text) else parse_yaml(text, file)
    if not isinstance(tree, dict) or "worldname" in map(fold, tree):
        return read_tournament(file)
    rules = {
        key: _about_rules(value) if fold(key) == "deepracer" and isinstance(value, dict) else value
        for key, value in _about_rules(tree).items()
    }
    nobody = parse_yaml("entrants: [nobody]", file)
    tournament, _ = validate_tree(Tournament, rules | nobody, Normaliser(file, TOP_LEVEL, {}))
    with about(file):
        return with_typed_paths(tournament, parent(file))


def _about_rules(section: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in section.items() if fold(key) not in _NOT_ABOUT_RULES}


def _rules_of(tournament: Tournament, base: str) -> dict[str, Any]:
    """Those of its last stage. Between two entrants, all formats but a time trial are one."""
    last = tournament.stages[-1]
    is_solo = last.format == "time_trial"
    kept = _OF_ANY_STAGE | (_OF_A_TIME_TRIAL if is_solo else set())
    stage = last.model_dump(mode="json", include=kept, exclude_unset=True)
    stage["format"] = "time_trial" if is_solo else "round_robin"
    stage["until"] = stage.get("until") or {"max_repeats": max(_MAX_REPEATS, last.repeats)}
    race = tournament.race.model_dump(mode="json", exclude_unset=True) | stage.pop("race", {})
    race.pop("reward_function", None)  # It only fills a column of the simtrace.
    if last.duration_s:
        race = {key: value for key, value in race.items() if key not in ("timed", "time_limit_s")}
    if "car" in race and (car := tournament.stage_races[-1].car) not in BUILT_IN:
        race["car"] = join(base, car)
    shared: dict[str, Any] = dict.fromkeys(_OF_THE_FILE, True) | {"deepracer": _OF_A_JOB}
    return (
        tournament.model_dump(mode="json", include=shared, exclude_unset=True)
        | _tracks(last.track or tournament.track, base, tournament.track_dir)
        | {"race": race, "stages": [stage]}
    )


def _tracks(names: Sequence[str], base: str, track_dir: str | None) -> dict[str, Any]:
    """A name stays where a folder can be searched for it, since the car may decide its meaning."""
    folder = track_dir or default_track_dir()

    def anywhere(name: str) -> str:
        if name.lower() in LAYOUTS or worlds_named(name, base, track_dir):
            return name
        is_beside = not is_s3(base) and os.path.isfile(join(base, name))  # noqa: PTH113
        is_path = "/" in name or (is_beside and name.lower().endswith(SUFFIXES + TEXT_SUFFIXES))
        return name if folder and not is_path else locate(name, base, track_dir, False) or name

    return {"track": list(map(anywhere, names)), "track_dir": join(base, folder or ".")}
