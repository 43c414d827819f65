"""How much room an output takes for each heat, with and without simtraces."""

import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import yaml
from fields import camera_field, round_robin
from timing import timed

DEMO = Path(__file__).resolve().parents[1] / "config" / "demo.yaml"


def kb_for_each_heat(folder: Path) -> Iterator[tuple[str, float, float]]:
    """Each job, with `simtrace: none` and with `all`. Every file of the output counts."""
    shutil.copytree(DEMO.with_name("models"), folder / "models")
    jobs = {
        "the round robin of 8 camera networks": round_robin(
            folder / "cameras.yaml", camera_field(folder, 8), 1
        ),
        "the demo": DEMO,
    }
    for name, file in jobs.items():
        settings = yaml.safe_load(file.read_text()) | {"video": "none"}
        none, every = (
            _race(folder / f"{file.stem}-{which}.yaml", settings | {"simtrace": which})
            for which in ("none", "all")
        )
        yield name, none, every


def _race(file: Path, settings: dict[str, object]) -> float:
    file.write_text(yaml.safe_dump(settings))
    timed("run", file, "--out", out := file.with_suffix(""), "--engine", "local")
    heats, sizes = len(list((out / "heats").iterdir())), Counter[str]()
    for path in filter(Path.is_file, out.rglob("*")):
        sizes["metrics" if "metrics" in path.parts else path.name] += path.stat().st_size
    shares = (f"{name} {size / heats / 1000:.1f}" for name, size in sizes.most_common(8))
    print(f"{file.stem}, KB for each of {heats} heats: {', '.join(shares)}", file=sys.stderr)
    return sizes.total() / heats / 1000
