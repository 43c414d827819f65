"""`tournament bag`: write a stored heat as a rosbag2 folder."""

import argparse

from tournament_worker.cli.stored_heat import add_heat, open_heat
from tournament_worker.outputs import layout
from tournament_worker.outputs.bag.storing import store_bag
from tournament_worker.outputs.vacancy import require_room
from tournament_worker.storage.locations import open_store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_heat(parser)
    parser.add_argument(
        "--out",
        dest="folder",
        metavar="FOLDER",
        help="where to write the bag: a folder or S3; by default OUT/heats/HEAT/bag",
    )


def main(arguments: argparse.Namespace) -> int:
    stored, record = open_heat(arguments)
    files = layout.bag_files(arguments.heat)
    if arguments.folder:
        store = open_store(arguments.folder)
        require_room(store, stored.plan(), reversed(files))
        store_bag(stored, record, store)
        print(arguments.folder)
        return 0
    prefix = layout.bag_folder(arguments.heat)
    # A bag that is there is this heat's: one that is raced again takes its files to `superseded/`.
    if not all(map(stored.store.sizes(prefix).get, (prefix + name for name in files))):
        store_bag(stored, record, stored.store, prefix)
    print(f"{arguments.out.rstrip('/')}/{prefix.rstrip('/')}")
    return 0
