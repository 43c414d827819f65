"""Describes what we assume about an entrant's inputs and outputs, for its owner to check."""

from collections.abc import Iterator

from tournament_worker.base.cache import asset_names
from tournament_worker.policies.code.launch import LAUNCH_FILE, Launch
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.network.description import (
    Control,
    Feed,
    ImageFeed,
    LidarFeed,
    MemoryFeed,
    RayFeed,
    RoadFeed,
    StampFeed,
    VectorFeed,
    read_description,
)
from tournament_worker.policies.scan_options import ScanOptions
from tournament_worker.policies.sources.files import listing


def assumptions(entrant: Entrant) -> Iterator[str]:
    if entrant.asset and entrant.inputs_sha256:  # Only networks have both.
        description = read_description(entrant.asset)
        for name, feed in description.feeds.items():
            yield f"input {name.rpartition('/')[2]}: {_feed(feed)}"
        yield f"steering: {_control(description.steering, 'degrees')}"
        yield f"speed: {_control(description.speed, 'm/s')}"
        yield from description.notes
    elif entrant.asset and entrant.kind == "python":
        readable = listing(asset_names(entrant.asset) - {LAUNCH_FILE})
        yield f"runs {Launch.of(entrant.asset).file}, and can read {readable}"
    yield f"speed factor {entrant.speed_scale:.3g}"


def _feed(feed: Feed) -> str:
    match feed:
        case ImageFeed():
            frames = f"the last {feed.stack} frames" if feed.stack > 1 else "one frame"
            return (
                f"{feed.sensor}, {frames} of {feed.width} x {feed.height} in "
                f"{'rgb' if feed.colour else 'grey'}, pixel scale 0 to {255 * feed.scale:g}"
            )
        case LidarFeed():
            return f"lidar, {feed.shape[0]} values ({feed.encoding}) up to {feed.reach_m:g} m"
        case VectorFeed():
            row = ", ".join(v if isinstance(v, str) else _scan(v) for v in feed.values)
            return row + f", of the last {feed.stack} steps" * (feed.stack > 1)
        case RoadFeed():
            return "state, the road ahead"
        case RayFeed():
            return "rays, to the borders, cars and obstacles"
        case StampFeed():
            return "zeros, the stamp of `tournament serve mlagents`"
        case MemoryFeed():
            return f"its own output {feed.output} of the step before"
    return "a mask that allows every action"


def _scan(scan: ScanOptions) -> str:
    steps = [f"{scan.beams} beams" if scan.beams else "every ray"]
    steps += [f"noise of {scan.noise_m:g} m"] if scan.noise_m else []
    steps += [f"capped at {scan.max_m:g} m"] if scan.max_m else []
    return f"lidar ({', '.join(steps)})"


def _control(control: Control, unit: str) -> str:
    values = control.values
    if control.rule == "constant":
        return f"always {values[0]:g} {unit}"
    if control.rule in ("clip", "tanh"):
        return (
            f"value {control.column} of output {control.output}, by {control.rule}, "
            f"from {values[0]:g} to {values[1]:g} {unit}"
        )
    return (
        f"one of {len(values)} actions, chosen by output {control.output}, "
        f"from {min(values):g} to {max(values):g} {unit}"
    )
