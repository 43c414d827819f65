"""Round robins of camera networks, beside the rate at which ONNX Runtime alone runs them."""

import re
import statistics
from pathlib import Path

import yaml
from timing import LOCAL, RAY, Rows, raced, timed

_REPEATS = 16


def cameras(folder: Path) -> Rows:
    from fields import camera_field, paced_field, round_robin

    models = camera_field(folder, 8)
    for repeats in (_REPEATS, 2):
        file = round_robin(folder / f"cameras-{repeats}.yaml", models, repeats)
        yield from _beside_bare_inference(f"8 camera networks, {repeats} repeats", file)
    file = round_robin(folder / "paced.yaml", paced_field(folder, 24), 2)
    yield from _beside_bare_inference("24 camera networks whose speeds differ, 2 repeats", file)


def drivers(folder: Path) -> Rows:
    from driving_field import driving_field

    settings = {"track": "oval", "video": "none", "entrants": driving_field(folder, 24)}
    jobs = {
        "3 laps": {"race": {"laps": 3}},
        "3 laps and 2 repeats": {"race": {"laps": 3}, "repeats": 2},
        "3 laps and `contact: none`": {"race": {"laps": 3, "contact": "none"}},
    }
    for job, keys in jobs.items():
        (file := folder / "drivers.yaml").write_text(yaml.safe_dump(settings | keys))
        yield from _beside_bare_inference(f"24 camera networks that drive, {job}", file)


def engines(folder: Path) -> Rows:
    from baselines import unbatched_torch_per_s
    from fields import camera_field, round_robin

    from tournament_worker.competition.plan import make_plan

    models = camera_field(folder, 8)
    file = round_robin(folder / "cameras.yaml", models, _REPEATS // 2)
    tiny = round_robin(folder / "tiny.yaml", models, 1, 0.1)
    torch = unbatched_torch_per_s(make_plan(str(file)))

    def per_s(*engine: object) -> float:
        start_up_s, run = raced(tiny, *engine).seconds, raced(file, *engine)
        return run.decisions / (run.seconds - start_up_s)

    turns = [[per_s(*engine) for engine in ((*LOCAL, 2), (*RAY, 2), (*LOCAL, 1))] for _ in range(2)]
    two, ray, one = map(statistics.harmonic_mean, zip(*turns, strict=True))
    work = f"8 camera networks, {_REPEATS // 2} repeats, `local` with 2 workers, start-up aside"
    others = {"One heat at a time, unbatched torch": torch, "1 worker": one, "`ray`": ray}
    for other, rate in others.items():
        yield work, f"{two:,.0f} decisions/s", f"{other}: {rate:,.0f}/s", f"{two / rate:.2f}x"


def _beside_bare_inference(work: str, file: Path) -> Rows:
    """The baseline is measured before and after, since the machine's speed drifts."""
    from baselines import bare_inference_per_s

    from tournament_worker.competition.plan import make_plan

    plan = make_plan(str(file))
    checked = timed("check", file, "--workers", 2)
    before = bare_inference_per_s(plan, 2)
    run = raced(file, *LOCAL, 2)
    limit = (before + bare_inference_per_s(plan, 2)) / 2
    baseline = f"Bare ONNX Runtime at batch 32 on both cores: {limit:,.0f}/s"
    speed = f"{run.decisions_per_s:,.0f} decisions/s, {run.times_real_time:,.0f}x real time"
    yield f"Round robin of {work}", speed, baseline, f"{run.decisions_per_s / limit:.0%}"
    rate = run.computed / run.seconds
    computed = f"{rate:,.0f}/s, {run.computed / run.decisions:.0%} of all"
    yield "Its decisions really computed", computed, baseline, f"{rate / limit:.0%}"
    yield "Its peak memory", f"{run.child_mb:,.0f} MB a worker", "", ""
    ((number, unit),) = re.findall(r"Estimated time: ([\d.]+) (s|min)", checked.output)
    estimate_s = float(number) * (60 if unit == "min" else 1)
    yield (
        f"`check`'s estimate of it, made in {checked.seconds:.0f} s",
        f"{estimate_s:.0f} s",
        f"It took {run.seconds:.0f} s",
        f"{estimate_s / run.seconds - 1:+.0%}",
    )
