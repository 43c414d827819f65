"""Whether a place can become an output without harm to anything that the user keeps there."""

import os
import posixpath
from collections.abc import Iterable

from tournament_worker.base.errors import InputError
from tournament_worker.competition.plan import Plan
from tournament_worker.outputs import layout
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.spec.job import REPORT_FILE
from tournament_worker.storage.folder import FolderStore
from tournament_worker.storage.locations import is_s3, join, open_store
from tournament_worker.storage.protocol import Store

_TRACKS = "tracks"
"""A folder of the user's may have this name, since each of our tracks lies under its hash."""
_RUN_KEYS = (
    *(layout.RESULTS, layout.STANDINGS, layout.REPORT, REPORT_FILE, layout.JOB_TIME, layout.LEAGUE),
    *(layout.HEATS, layout.ENTRANTS, layout.PROFILES, layout.SUPERSEDED),
)


def is_begun(out: str) -> bool:
    return open_store(out).read(layout.PLAN) is not None


def require_room_for_a_run(store: Store, plan: Plan) -> None:
    """Refuse a place that holds other files. Whose plan it holds is checked on resuming."""
    if store.read(layout.PLAN) is None:
        require_room(store, plan, (layout.PLAN, *_RUN_KEYS))
        if store.read(_TRACKS) is not None:
            raise _occupied(store, _TRACKS)
        if (outbox := Outbox(store.location)).holds_other_files():
            raise _occupied(store, f"{outbox.folder.name}/")
    else:
        StoredOutput(store).plan_text()


def require_room(store: Store, plan: Plan, keys: Iterable[str]) -> None:
    """Refuse a place that already holds one of `keys`. The key of a folder ends in a slash."""
    _refuse_a_models_folder(store, plan)
    for key in keys:
        name = key.rstrip("/")
        if store.read(name) is not None:
            raise _occupied(store, name)
        if store.sizes(f"{name}/") or (name == key and _is_local_folder(store, name)):
            raise _occupied(store, f"{name}/")


def _is_local_folder(store: Store, name: str) -> bool:
    return isinstance(store, FolderStore) and (store.root / name).is_dir()


def _occupied(store: Store, key: str) -> InputError:
    return InputError(
        f"{store.location} already holds {key}, and this command would write there. "
        "Choose another --out, or move that away."
    )


def _refuse_a_models_folder(store: Store, plan: Plan) -> None:
    out = _as_folder(store.location)
    for entrant in (*plan.entrants, *plan.skipped):
        if entrant.model.lower().startswith(("builtin:", "ros:")):
            continue
        folder = _as_folder(join(plan.base, entrant.model))
        # A DeepRacer job keeps its outputs under the model's prefix, beside `model/`.
        is_beside = plan.tournament.deepracer and not out.startswith(f"{folder}model/")
        holds_the_file = posixpath.dirname(folder[:-1]) == out[:-1] and store.read(METADATA_FILE)
        if out == folder or (out.startswith(folder) and not is_beside) or holds_the_file:
            raise InputError(
                f"{store.location} is in the folder of the model {entrant.name!r}, where nothing "
                "is ever written. Choose another --out."
            )


def _as_folder(location: str) -> str:
    return (location if is_s3(location) else os.path.realpath(location)).rstrip("/") + "/"
