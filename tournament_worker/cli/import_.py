"""`tournament import`: print the tournament file equal to a DeepRacer job's settings."""

import argparse
import sys
from pathlib import Path

from tournament_worker.base.parsing.yaml_text import dump_yaml
from tournament_worker.spec.reader import import_settings
from tournament_worker.storage.locations import join


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a run.env, an evaluation YAML or a tournament YAML"
    )
    parser.add_argument(
        "--track-dir", metavar="DIR", help="the folder of DeepRacer's tracks, to write as track_dir"
    )


def main(arguments: argparse.Namespace) -> int:
    keys = import_settings(arguments.file)
    if arguments.track_dir:
        keys["track_dir"] = join(str(Path.cwd()), arguments.track_dir)
    first = {key: keys[key] for key in ("name", "track", "track_dir") if key in keys}
    sys.stdout.buffer.write(dump_yaml(first | keys).encode())  # UTF-8, whatever the locale.
    return 0
