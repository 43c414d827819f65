"""`tournament export`: the archive that the physical DeepRacer car takes."""

import argparse
import logging
import os
import posixpath

from tournament_worker.base.errors import InputError
from tournament_worker.cli import model_options, one_model
from tournament_worker.policies.car_archive.archive import archive_of
from tournament_worker.policies.lifting.network import lift, open_network
from tournament_worker.policies.lifting.trace import UnsupportedError
from tournament_worker.policies.sources.checkpoints import has_checkpoint
from tournament_worker.policies.sources.files import ModelFiles
from tournament_worker.policies.sources.league import canonical
from tournament_worker.storage.locations import join, open_store, parent

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a folder, archive, file or s3:// URI")
    parser.add_argument("--out", required=True, metavar="FILE.tar.gz", help="a path or s3:// URI")
    one_model.add_checkpoint(parser)
    model_options.add_argument(parser)
    parser.add_argument(
        "--with-tanh",
        action="store_true",
        help="for SAC: put the tanh, which the car leaves out, into the graph",
    )


def main(arguments: argparse.Namespace) -> int:
    out = join(".", arguments.out)
    if not out.endswith(".tar.gz") or arguments.out.endswith("/"):
        raise InputError(f"--out is {arguments.out!r}. The car takes a file that ends in .tar.gz.")
    entry = model_options.entry_of(arguments.model, arguments.checkpoint, arguments.options)
    submission = open_network(entry)
    _refuse_to_replace(submission.spec.model, out)
    try:
        network = lift(submission)
        content = archive_of(network, arguments.with_tanh)
    except UnsupportedError as error:
        raise InputError(
            f"{entry.model} uses {error}, which the car cannot run. For a network that it can, "
            "train with --model-metadata and one of DeepRacer's files."
        ) from error
    open_store(parent(out)).write(posixpath.basename(out), content)
    if network.description.steering.rule == "tanh" and not arguments.with_tanh:
        logger.warning(
            "the car clips a SAC network's outputs, where simulators apply tanh, so it will steer "
            "more sharply than in a race. To have it drive as it races, add --with-tanh."
        )
    checkpoint = network.entrant and network.entrant.checkpoint
    print(f"{arguments.out} holds the checkpoint {checkpoint} of {entry.model}, for the car.")
    return 0


def _refuse_to_replace(model: str, out: str) -> None:
    """A folder may hold its model as an archive."""
    source, target = canonical(join(".", model)), canonical(out)
    is_inside = target.startswith(f"{source}/") and not _has_own_weights(model)
    if source == target or is_inside or os.path.realpath(source) == target:
        raise InputError(f"--out would change the model {model} itself. Choose another place.")


def _has_own_weights(folder: str) -> bool:
    return has_checkpoint(ModelFiles.in_folder(folder, join(".", folder)))
