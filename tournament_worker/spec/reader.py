"""Reads a tournament file, or a DeepRacer job's settings in its place."""

import re
from typing import Any

from tournament_worker.base.errors import InputError, about
from tournament_worker.base.parsing.normaliser import Normaliser, fields_of
from tournament_worker.base.parsing.text import decode
from tournament_worker.base.parsing.yaml_file import validate_tree
from tournament_worker.base.parsing.yaml_text import parse_yaml
from tournament_worker.base.suggestions import fold
from tournament_worker.spec.deepracer.env_file import is_env_file, read_env_file
from tournament_worker.spec.deepracer.parameters import Parameters
from tournament_worker.spec.deepracer.translate import translate
from tournament_worker.spec.entrant import WrittenEntrant
from tournament_worker.spec.paths import with_typed_paths
from tournament_worker.spec.rounds import round_trees
from tournament_worker.spec.simulator_choice import on_simulator
from tournament_worker.spec.stages import FORMATS_BY_KEY, Stage
from tournament_worker.spec.tournament import ScaledTrack, SimulatorName, Tournament
from tournament_worker.storage.locations import parent, read_file

MAX_FILE_BYTES = 4 * 2**20
_OWN_KEY = re.compile(
    r"""(^|[{,])[ \t]*["']?(entrants|track|world.?name|model.?s3.?\w{6})["']?[ \t]*:""",
    re.IGNORECASE | re.MULTILINE,
)

TOP_LEVEL: dict[str, Any] = {
    **fields_of(Tournament),
    **{key: kind for key, kind in fields_of(Stage).items() if key in FORMATS_BY_KEY},
    "track": tuple[str | ScaledTrack, ...],
    "entrants": tuple[str | WrittenEntrant, ...],
}
"""The keys of a file, with the shorthand that `Tournament` expands."""


def read_tournament(
    location: str, simulator: SimulatorName | None = None, round_name: str | None = None
) -> Tournament:
    """Read and check the file. Its paths stay relative, and start at `parent(location)`.

    A `simulator` replaces the file's. A league's round may have keys of its own; those of every
    round are checked.
    """
    content = _parse(location)
    tree, origins = translate(content) if isinstance(content, Parameters) else (content, {})

    def validated(keys: dict[str, Any]) -> Tournament:
        return validate_tree(Tournament, keys, Normaliser(location, TOP_LEVEL, origins))[0]

    trees = round_trees(tree, location, round_name)
    rounds = {name: validated(keys) for name, keys in trees.items()}
    tournament = (round_name and rounds.get(round_name.casefold())) or validated(tree)
    with about(location):
        tournament = with_typed_paths(tournament, parent(location))
    return on_simulator(tournament, simulator) if simulator else tournament


def read_round_outlines(location: str) -> dict[str, Tournament]:
    """Each listed round of a league, by its name in lower case. Their entrants are left out."""
    tree = _parse(location)
    trees = round_trees(tree, location, None) if isinstance(tree, dict) else {}
    rounds = {
        name: validate_tree(Tournament, keys, Normaliser(location, TOP_LEVEL))[0]
        for name, keys in trees.items()
    }
    with about(location):
        return {name: with_typed_paths(one, parent(location)) for name, one in rounds.items()}


def import_settings(location: str) -> dict[str, Any]:
    """The keys of the tournament file that equals a DeepRacer job's settings."""
    content = _parse(location)
    if not isinstance(content, Parameters):
        raise InputError(
            f"{location} is not a run.env, and has no WORLD_NAME or MODEL_S3_PREFIX as DeepRacer's "
            "YAML files do. A tournament file needs no importing."
        )
    tree, origins = translate(content)
    return validate_tree(Tournament, tree, Normaliser(location, TOP_LEVEL, origins))[1]


def is_settings(text: str) -> bool:
    """Whether the text is meant as a tournament or a job, even a faulty one."""
    return bool(_OWN_KEY.search(text)) or is_env_file(text)


def _parse(location: str) -> dict[str, Any] | Parameters:
    """Parse a tournament file or DeepRacer's settings. The content decides, not the name."""
    text = decode(read_file(location, MAX_FILE_BYTES), location)
    if is_env_file(text):
        return read_env_file(text, location)
    tree = parse_yaml(text, location)
    if not isinstance(tree, dict):
        raise InputError(
            f"{location} is {'empty' if tree is None else 'not a tournament file'}. "
            "It needs at least the keys track and entrants."
        )
    keys = set(map(fold, tree))
    if keys >= {"formatversion", "resolved"}:
        raise InputError(
            f"{location} is the plan that an output keeps, not a tournament file. Give the file "
            "that the run was started with. To check the output, use `tournament verify`."
        )
    if "entrants" not in keys and keys & {"worldname", "models3bucket", "models3prefix"}:
        return Parameters.from_yaml(tree, location)
    return tree
