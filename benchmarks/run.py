"""Measures each figure of docs/performance.md beside its baseline, on an otherwise idle machine.

scripts/python benchmarks/run.py [PART ...]
"""

import argparse
import contextlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml
from camera_leagues import cameras, drivers, engines
from demo import demo
from large_fields import league, swiss, swiss_networks, time_trial
from timing import LOCAL, Raced, Rows, raced, timed

from tournament_worker.outputs.clips import WHOLE_HEAT

DEMO = Path(__file__).resolve().parents[1] / "config" / "demo.yaml"
SHORTEST_JOB_S = 60
WORLD = "2022_may_open"


def long_race(file: Path, models: list[str], repeats: int, *flags: object) -> tuple[Raced, int]:
    """A round robin, with the repeats doubled until it takes long enough. It stays in `file`."""
    from fields import round_robin

    while (run := raced(round_robin(file, models, repeats), *flags)).seconds < SHORTEST_JOB_S:
        repeats *= 2
    return run, repeats


def world(folder: Path) -> Rows:
    from fields import camera_field, round_robin

    from tournament_worker.track.names import default_track_dir

    if default_track_dir() is None:
        print(f"For {WORLD}, set TOURNAMENT_TRACK_DIR to DeepRacer's bundle.", file=sys.stderr)
        return
    models, tracks = camera_field(folder, 8), (f"{WORLD}.world", "oval")
    files = [round_robin(folder / f"{track}.yaml", models, 2, track=track) for track in tracks]
    raced(round_robin(folder / "compiling.yaml", models, 1, 0.1, tracks[0]), *LOCAL, 1)
    turns = [[raced(file, *LOCAL, 2) for file in files] for _ in range(2)]
    there, oval = (
        statistics.harmonic_mean([run.decisions_per_s for run in runs])
        for runs in zip(*turns, strict=True)
    )
    yield (
        f"Round robin of 8 camera networks in {WORLD}, `local`, 2 workers",
        f"{there:,.0f} decisions/s, {turns[0][0].child_mb:.0f} MB a worker",
        f"`oval`: {oval:,.0f}/s",
        f"{there / oval:.0%}",
    )


def ros(folder: Path) -> Rows:
    from baselines import bare_inference_per_s
    from fields import camera_field

    from tournament_worker.competition.plan import make_plan

    file = folder / "ros.yaml"
    run, _ = long_race(file, camera_field(folder, 2), 9)
    decision_s = 2 / bare_inference_per_s(make_plan(str(file)), 2, batch=1)
    yield (
        "Two camera networks on `ros`",
        f"{run.decisions_per_s:,.0f} decisions/s",
        f"Real time. Bare ONNX Runtime takes {1000 * decision_s:.1f} ms for one frame",
        f"{run.times_real_time:.1f}x",
    )


def lidars(folder: Path) -> Rows:
    from fields import lidar_field

    run, _ = long_race(folder / "lidars.yaml", lidar_field(folder, 8), 50, *LOCAL, 2)
    work = "Round robin of 8 small lidar networks as ONNX, `local`, 2 workers"
    yield (
        work,
        f"{run.decisions_per_s:,.0f} decisions/s",
        "Real time",
        f"{run.times_real_time:,.0f}x",
    )


def f1tenth(folder: Path) -> Rows:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))
    from support.f1tenth import BEAMS, DATA, network_entry

    if not DATA.is_dir():
        print(f"For the F1TENTH car, put its networks and maps in {DATA}.", file=sys.stderr)
        return
    file, track = folder / "f1tenth.yaml", str(DATA / "maps/MoscowRaceway.yaml")
    settings = {"track": track, "video": "none", "race": {"car": "f1tenth", "laps": 3}}
    settings["entrants"] = [network_entry(size) for size in BEAMS]
    file.write_text(yaml.safe_dump(settings | {"repeats": 16}))
    with _on_one_core():
        run = raced(file, *LOCAL, 1)
    yield (
        "Two-car heats of TinyLidarNet's networks on MoscowRaceway, `local`, all on one core",
        f"{run.times_real_time:.0f}x real time, {run.child_mb:.0f} MB for the worker",
        "",
        "",
    )


@contextlib.contextmanager
def _on_one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def video(folder: Path) -> Rows:
    import cv2

    from tournament_worker.competition.plan import make_plan
    from tournament_worker.competition.progress import compete
    from tournament_worker.outputs.video.builtin_renderer import BuiltinRenderer
    from tournament_worker.outputs.video.encoder import QUICK, STEADY, encode
    from tournament_worker.outputs.video.film import film
    from tournament_worker.running.engines.local import race_heats

    cv2.setNumThreads(1)  # As in a worker.
    plan = make_plan(str(DEMO))
    ((record, trials),) = race_heats(
        [plan.order(compete(plan.tournament, plan.names, {}).pending[0])]
    )
    renderer = BuiltinRenderer(record.order)
    frames = list(film(renderer, record, trials, 1, "pip", WHOLE_HEAT))

    def per_s(work: Callable[[], None]) -> float:
        started = time.perf_counter()
        work()
        return len(frames) / (time.perf_counter() - started)

    path = folder / "video.mp4"
    works = (
        lambda: encode(film(renderer, record, trials, 1, "pip", WHOLE_HEAT), path, 15, STEADY),
        lambda: encode(frames, path, 15, STEADY),
        lambda: encode(frames, path, 15, QUICK),
    )
    turns = [[per_s(work) for work in works] for _ in range(25)]  # The machine's speed drifts.
    made, *bare = map(statistics.harmonic_mean, zip(*turns, strict=True))
    for settings, rate in zip(("the same settings", "4db787c's settings"), bare, strict=True):
        yield (
            "A car's video with overlay",
            f"{made:.0f} frames/s",
            f"The encoder alone, with {settings}: {rate:.0f}/s",
            f"{made / rate:.0%}",
        )


def start_up(folder: Path) -> Rows:
    for work, arguments in (
        ("`tournament --help`", ["--help"]),
        ("`check` on the demo", ["check", DEMO]),
    ):
        yield (
            work,
            f"{statistics.median(timed(*arguments).seconds for _ in range(3)):.2f} s",
            "",
            "",
        )


def season(folder: Path) -> Rows:
    from fields import camera_field

    baselines = [
        {"name": f"Car {n}", "model": "builtin:centerline", "options": {"speed": 1 + n / 250}}
        for n in range(100)
    ]
    leagues = {
        "a round robin of `builtin:centerline` cars, no video": {
            "entrants": baselines,
            "video": "none",
        },
        "a time trial of camera networks, with video": {
            "entrants": camera_field(folder, 100),
            "format": "time_trial",
            "race": {"max_resets": "unlimited"},  # Untrained, they would retire within seconds.
        },
    }
    for index, (work, settings) in enumerate(leagues.items()):
        (file := folder / "league.yaml").write_text(yaml.safe_dump(settings | {"track": "oval"}))
        command = ("league", file, "--out", folder / f"season-{index}", *LOCAL, 2, "--round")
        first, second, again = (timed(*command, name).seconds for name in ("one", "two", "two"))
        for what, seconds in (("An unchanged round", second), ("The same round again", again)):
            ratio = f"{seconds / first:.1%}"
            yield (
                f"{what} of 100 entrants: {work}",
                f"{seconds:.1f} s",
                f"First: {first:.0f} s",
                ratio,
            )


def environments(folder: Path) -> Rows:
    from environment import measure

    for work, steps_per_s in measure().items():
        yield f"The vector environment, {work}", f"{steps_per_s:,.0f} steps/s", "", ""


def training(folder: Path) -> Rows:
    from training import measure

    rates = measure(folder)
    default = rates.pop("default")
    for reward, rate in rates.items():
        work = f"`train` with a reward function, {reward}"
        yield (
            work,
            f"{rate:,.0f} steps/s",
            f"Default reward: {default:,.0f}/s",
            f"{rate / default:.0%}",
        )


def deepracer_gym(folder: Path) -> Rows:
    from deepracer_gym import steps_per_second

    work = "The `deepracer` client, with stereo cameras and the lidar"
    yield work, f"{steps_per_second():,.0f} steps/s", "", ""


def python(folder: Path) -> Rows:
    from python_entrants import heat_s, step_s

    confined, free = heat_s(folder)
    work = "A one-lap heat of two Python entrants, confined"
    yield work, f"{confined:.3f} s", f"Unconfined: {free:.3f} s", f"{confined - free:+.3f} s"
    for engine, steps in (("local", 30_000), ("ros", 10_000)):
        short, long = (1000 * seconds for seconds in step_s(folder, engine, steps))
        work = f"A Python entrant's step on a 4 km track, `{engine}`"
        yield work, f"{long:.2f} ms", f"400 m: {short:.2f} ms", f"{long / short:.2f}x"


def output(folder: Path) -> Rows:
    from output_size import kb_for_each_heat

    for job, none, every in kb_for_each_heat(folder):
        work = f"Output for each heat of {job}, without video, with `simtrace: none`"
        yield work, f"{none:.1f} KB", f"With simtraces: {every:.0f} KB", f"{none / every:.0%}"


PARTS = {
    part.__name__: part
    for part in (
        cameras,
        drivers,
        engines,
        world,
        ros,
        lidars,
        f1tenth,
        video,
        demo,
        start_up,
        league,
        swiss,
        swiss_networks,
        time_trial,
        season,
        output,
        environments,
        training,
        deepracer_gym,
        python,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all"
    )
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    print("| Work | Measured | Baseline | Ratio |\n|---|---|---|--:|")
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            for row in PARTS[part](Path(folder)):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
