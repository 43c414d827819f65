"""Whether a large field costs more for each heat than a small one does. Each is a whole command."""

import resource
import statistics
from collections.abc import Sequence
from pathlib import Path

import yaml
from timing import LOCAL, Raced, Rows, raced, timed

_TWO_WORKERS = (*LOCAL, 2)
_ONE_LAP = {"track": "oval", "video": "none", "race": {"laps": 1}}


def league(folder: Path) -> Rows:
    yield from _beside(folder, "Round robin of pace cars", [_pace_cars(32), _pace_cars(100)])


def swiss(folder: Path) -> Rows:
    fields = [_pace_cars(100), _pace_cars(1000)]
    yield from _beside(folder, "Swiss of pace cars", fields, format="swiss")


def swiss_networks(folder: Path) -> Rows:
    """Untrained networks get round by resets, so the heats are cut short."""
    from fields import camera_field, lidar_field

    models, race = lidar_field(folder, 1000), {"max_resets": "unlimited", "time_limit_s": 10}
    work = "Swiss of lidar networks, 5 rounds of 10 s heats"
    yield from _beside(folder, work, [models[:100], models], format="swiss", rounds=5, race=race)
    models, race = camera_field(folder, 100), race | {"time_limit_s": 2}
    work = "Swiss of camera networks, 2 rounds of 2 s heats"
    yield from _beside(folder, work, [models[:25], models], format="swiss", rounds=2, race=race)


def time_trial(folder: Path) -> Rows:
    _warm_up(folder, _pace_cars(130), format="time_trial")
    seconds = []
    for size in (200, 2000):
        file, out = _file(folder, _pace_cars(size), format="time_trial"), folder / f"out-{size}"
        run_s = _processor_s("run", file, "--out", out, *_TWO_WORKERS)
        seconds.append((run_s, statistics.median(_processor_s("report", out) for _ in range(3))))
    for command, less, more in zip(("run", "report"), *seconds, strict=True):
        work = f"Time trial of 2,000 pace cars: processor time of `{command}`"
        yield work, f"{more:.1f} s", f"200 entrants: {less:.1f} s", f"{more / less:.1f}x"


def _beside(folder: Path, work: str, fields: Sequence[Sequence[object]], **keys: object) -> Rows:
    """The figures of the second field, with the first as their baseline."""
    from tournament_worker.competition.plan import make_plan

    _warm_up(folder, fields[0][:8], **keys)
    files = [_file(folder, field, **keys) for field in fields]
    make_plan(str(files[1]))  # A network is translated once, and is then found in the cache.
    small, large = (raced(file, *_TWO_WORKERS) for file in files)
    for (what, unit, less), (_, _, more) in zip(_figures(small), _figures(large), strict=True):
        yield (
            f"{work}, {len(fields[1]):,} entrants, {large.heats:,} heats: {what}",
            f"{more:.4g} {unit}",
            f"{len(fields[0])} entrants, {small.heats:,} heats: {less:.4g} {unit}",
            f"{more / less:.2f}x",
        )


def _figures(run: Raced) -> list[tuple[str, str, float]]:
    return [
        ("time for each heat", "ms", round(1000 * run.seconds / run.heats, 1)),
        ("peak memory, main process", "MB", round(run.main_mb)),
        ("peak memory, a worker", "MB", round(run.child_mb)),
    ]


def _warm_up(folder: Path, entrants: Sequence[object], **keys: object) -> None:
    """Compiling would count against the smaller field, and flatter the ratio."""
    raced(_file(folder, entrants, **keys), *_TWO_WORKERS)


def _pace_cars(size: int) -> list[dict[str, object]]:
    return [
        {
            "name": f"Car {n}",
            "model": "builtin:centerline",
            "options": {"speed": 1 + 0.4 * n / size},
        }
        for n in range(size)
    ]


def _file(folder: Path, entrants: Sequence[object], **keys: object) -> Path:
    file = folder / f"field-{len(entrants)}.yaml"
    file.write_text(yaml.safe_dump(_ONE_LAP | keys | {"entrants": entrants}))
    return file


def _processor_s(*arguments: object) -> float:
    """Of the command and all the processes that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    timed(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
