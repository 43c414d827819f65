"""The arguments, of any verb, that may name a file or a folder."""

import argparse

from tournament_worker.storage.typed_paths import typed_path

NAMES = {
    *("file", "out", "folder", "base", "reuse", "tournament", "trace", "frames", "poses"),
    *("model", "new", "old", "opponent", "continue_from", "model_metadata", "metadata"),
    *("track", "track_dir", "track_settings", "car", "reward_function"),
}


def respell_paths(arguments: argparse.Namespace) -> None:
    for name in sorted(NAMES & vars(arguments).keys()):
        value = getattr(arguments, name)
        if isinstance(value, str):
            setattr(arguments, name, typed_path(value))
        elif isinstance(value, list):
            setattr(arguments, name, list(map(typed_path, value)))
