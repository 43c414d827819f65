"""`tournament doctor`: test the installation, and say how to mend it."""

import argparse
import functools
import os
from collections.abc import Callable

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.cli.diagnosis.confinement import check_confinement
from tournament_worker.cli.diagnosis.finding import Finding
from tournament_worker.cli.diagnosis.gazebo import check_gazebo
from tournament_worker.cli.diagnosis.ros import check_ros, check_ros_extras
from tournament_worker.cli.diagnosis.s3 import check_s3
from tournament_worker.cli.diagnosis.video import check_video
from tournament_worker.storage.locations import is_s3

_PARTS = ("ros", "gazebo", "video", "code", "s3")
_OUTAGE_S = "5"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(_PARTS)}; by default all"
    )
    parser.add_argument("--s3", metavar="S3_URI", help="try writing under this prefix")


def main(arguments: argparse.Namespace) -> int:
    if unknown := [part for part in arguments.parts if part not in _PARTS]:
        raise InputError(f"there is no part {unknown[0]!r}; choose from {', '.join(_PARTS)}")
    if arguments.s3 and not is_s3(arguments.s3):
        raise InputError(f"--s3 is {arguments.s3!r}; write it as s3://BUCKET/PREFIX")
    os.environ["TOURNAMENT_S3_OUTAGE_S"] = _OUTAGE_S  # A race waits an outage out; we report it.
    checks: list[tuple[str, str, Callable[[], Finding]]] = [
        ("ros", "ROS 2", check_ros),
        ("ros", "ROS extras", check_ros_extras),
        ("gazebo", "Gazebo", check_gazebo),
        ("video", "Video", check_video),
        ("code", "Confinement", check_confinement),
        ("s3", "S3", functools.partial(check_s3, arguments.s3)),
    ]
    chosen = {*(arguments.parts or _PARTS), *(["s3"] if arguments.s3 else [])}
    states = [_report(title, check) for part, title, check in checks if part in chosen]
    return int("FAILED" in states)


def _report(title: str, check: Callable[[], Finding]) -> str:
    try:
        finding = check()
    except (TournamentError, OSError) as error:  # Our own messages hold their remedy.
        finding = Finding("FAILED", str(error))
    print(f"{finding.state:<8}{title:<12}{finding.detail}", flush=True)
    if finding.remedy:
        print(f"{'':<20}{finding.remedy}", flush=True)
    return finding.state
