"""How one plan differs from an earlier one, in whatever could change a result or an output."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tournament_worker.competition.changed_files import of_entrant, of_track
from tournament_worker.policies.entrant import Entrant

if TYPE_CHECKING:
    from tournament_worker.competition.plan import Plan

_DECIDE_NOTHING = {
    "entrants",
    "checkpoint_wait_s",
    "gui",
    "season",
    "sweep",
    "track_dir",
    "track_open",
    "unloadable",
}
"""Keys that may change before a run is resumed. Entrants are compared as resolved, in any order."""
_FROM_THE_TRANSLATOR = {"asset", "speed_scale", "trained_on", "edition"}
"""These may change with our version, while a network's `inputs_sha256` does not."""
_ASKED_BY_NEW_RULES = ("options", "inputs_sha256")


def changes(earlier: "Plan", later: "Plan", upgrading: bool) -> list[str]:
    then, now = _identity(earlier, upgrading), _identity(later, upgrading)
    for name, track in later.tracks.items():
        # Under other rules, a world was kept in another form or passed over for its waypoints.
        if track.edition and earlier.rules_version != later.rules_version:
            then["the content of track"][name] = track.asset
    resets = then["race"]["max_resets"], now["race"]["max_resets"]
    if earlier.rules_version < 4 and resets == (None, "auto"):
        then["race"]["max_resets"] = "auto"  # The default has changed, not the file.
    files = list(_changed_files(earlier, later, then, now))
    return [*_skipping(earlier, later), *files, *_differences("", then, now)]


def _changed_files(
    earlier: "Plan", later: "Plan", then: dict[str, Any], now: dict[str, Any]
) -> Iterator[str]:
    """Name the files behind the hashes that differ, and take those hashes out of both sides."""

    def differ(old: dict[str, Any], new: dict[str, Any], *keys: str) -> bool:
        shared = [key for key in keys if key in old and key in new]
        pairs = [(old.pop(key), new.pop(key)) for key in shared]
        return any(before != after for before, after in pairs)

    entrants = {one.name: one for one in earlier.entrants}
    for one in later.entrants:
        old, new = then["entrants"].get(one.name, {}), now["entrants"][one.name]
        if differ(old, new, "sha256", "inputs_sha256", "asset") and (
            files := of_entrant(entrants[one.name], one, later.base)
        ):
            yield f"entrants.{one.name} has changed ({files})"
    for name, track in later.tracks.items():
        if differ(then["the content of track"], now["the content of track"], name):
            files = of_track(name, earlier.tracks[name], track, later.tournament, later.base)
            yield f"the track {name} has changed" + f" ({files})" * (files != name)
    for path in later.rewards:
        key = "the content of reward function"
        if differ(then[key], now[key], path):
            yield f"the reward function {path} has changed"


def _skipping(earlier: "Plan", later: "Plan") -> Iterator[str]:
    """The cause, where an entrant is new or gone because it was mended or has broken."""
    then, now = set(earlier.names), set(later.names)
    for one in earlier.skipped:
        if one.name in now and one.name not in then:
            yield f"{one.name} was left out as unloadable, and is now in the field"
    for one in later.skipped:
        if one.name in then and one.name not in now:
            yield f"{one.name} can no longer be loaded ({str(one.unloadable).rstrip('.')})"


def _identity(plan: "Plan", upgrading: bool) -> dict[str, Any]:
    entrants = {
        entrant.name: entrant.model_dump(exclude=_free_keys(entrant, upgrading))
        | {"unloadable": bool(entrant.unloadable)}
        for entrant in plan.entrants
    }
    ignored: dict[str, Any] = dict.fromkeys(_DECIDE_NOTHING, True)
    ignored["deepracer"] = {"kms_key", "region"}
    if upgrading:
        ignored["race"] = {"car", "traffic_from"}
    vehicles = {} if upgrading else plan.own_vehicles  # They may extend a corrected built-in.
    return plan.tournament.model_dump(mode="json", exclude=ignored) | {
        "entrants": entrants,
        "the content of track": {name: track.asset for name, track in plan.tracks.items()},
        "the content of reward function": dict(plan.rewards),
        "the content of vehicle": {car: v.model_dump() for car, v in vehicles.items()},
    }


def _free_keys(entrant: Entrant, upgrading: bool) -> set[str]:
    """Those of an entrant that may change before a run is resumed."""
    free = {"model", "hand_in", *(_ASKED_BY_NEW_RULES if upgrading else ())}
    if entrant.kind in ("python", "ros"):  # Its hash covers its asset, and once covered less.
        free |= {"asset", "sha256"} if upgrading else {"asset"}
    return free | (_FROM_THE_TRANSLATOR if entrant.inputs_sha256 else set())


def _differences(key: str, then: object, now: object) -> Iterator[str]:
    if isinstance(then, list) and isinstance(now, list) and key == "stages":
        then, now = dict(enumerate(then)), dict(enumerate(now))
    if isinstance(then, dict) and isinstance(now, dict):
        for name in {**then, **now}:
            inner = f"{key}.{name}".lstrip(".")
            if name in then and name in now:
                yield from _differences(inner, then[name], now[name])
            else:
                yield f"{inner} is {'gone' if name in then else 'new'}"
    elif then != now:
        yield f"{key} was {then!r} and is {now!r}"
