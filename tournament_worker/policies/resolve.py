"""From the `entrants` list as written to entrants that any process can load."""

import logging
import time
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tournament_worker.base.errors import InputError
from tournament_worker.policies.code.resolve import resolve_code
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.modelless import resolve_builtin, resolve_ros
from tournament_worker.policies.network.resolve import resolve_network
from tournament_worker.policies.permission import NotAllowedError, require_permission
from tournament_worker.policies.sources.files import NotReadyError, open_model
from tournament_worker.policies.sources.globs import default_name, expand, is_glob
from tournament_worker.spec.entrant import EntrantSpec

_POLL_S = 1.0

logger = logging.getLogger(__name__)


def resolve_entrants(
    entries: Sequence[EntrantSpec], base: str, *, allow_code: bool, wait_s: float, unloadable: str
) -> list[Entrant]:
    """Find, check and cache every model. Paths start at the folder `base`.

    Checkpoints that are not ready get `wait_s` between them, once all the others have been checked.
    """
    singles = [single for entry in entries for single in _expanded(entry, base)]
    resolved: dict[int, list[Entrant]] = {}
    announced = set()
    deadline = time.monotonic() + wait_s
    while pending := [index for index in range(len(singles)) if index not in resolved]:
        for index in pending:
            entry = singles[index]
            try:
                found = _resolve(entry, base, allow_code)
            except InputError as error:
                if not isinstance(error, NotReadyError) or time.monotonic() >= deadline:
                    resolved[index] = [_given_up(entry, error, unloadable, wait_s)]
                elif index not in announced:
                    announced.add(index)
                    logger.warning("waiting up to %g s for %s: %s", wait_s, _name(entry), error)
            else:
                resolved[index] = [_admitted(entrant, unloadable) for entrant in found]
        if len(resolved) < len(singles):
            time.sleep(min(_POLL_S, max(deadline - time.monotonic(), 0)))
    entrants = [entrant for index in sorted(resolved) for entrant in resolved[index]]
    _refuse_duplicates(entrants)
    return entrants


def _scheme(entry: EntrantSpec) -> str | None:
    scheme, colon, _ = entry.model.lower().partition(":")
    return scheme if colon and scheme in ("builtin", "ros") else None


def _name(entry: EntrantSpec) -> str:
    return entry.name or (entry.model if _scheme(entry) else default_name(entry.model))


def _expanded(entry: EntrantSpec, base: str) -> list[EntrantSpec]:
    with _about(entry):
        if _scheme(entry) or not is_glob(entry.model, base):
            return [entry]
        prefix = f"{entry.name} " if entry.name else ""
        return [
            entry.model_copy(update={"model": model, "name": prefix + name})
            for model, name in expand(entry.model, base).items()
        ]


def _resolve(entry: EntrantSpec, base: str, allow_code: bool) -> list[Entrant]:
    match _scheme(entry):
        case "builtin":
            return [resolve_builtin(entry)]
        case "ros":
            return [resolve_ros(entry, allow_code)]
    files = open_model(entry.model, base)
    if files.named and files.named.lower().endswith(".py"):
        require_permission(allow_code, entry.model)
        return resolve_code(entry, files, files.named)
    return [resolve_network(entry, _name(entry), files)]


def _given_up(entry: EntrantSpec, error: InputError, unloadable: str, waited_s: float) -> Entrant:
    if isinstance(error, NotReadyError) and waited_s:
        error = InputError(f"{error} Waited {waited_s:g} s for it (checkpoint_wait_s).")
    if _scheme(entry) or isinstance(error, NotAllowedError):
        with _about(entry):
            raise error
    absent = Entrant(name=_name(entry), kind="unloadable", model=entry.model, unloadable=str(error))
    return _admitted(absent, unloadable)


def _admitted(entrant: Entrant, unloadable: str) -> Entrant:
    if entrant.unloadable is not None:
        if unloadable != "forfeit":
            raise InputError(f"entrant {entrant.name!r}: {entrant.unloadable}")
        logger.warning("%s forfeits every heat: %s", entrant.name, entrant.unloadable)
    return entrant


@contextmanager
def _about(entry: EntrantSpec) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"entrant {_name(entry)!r}: {error}") from error


def _refuse_duplicates(entrants: Sequence[Entrant]) -> None:
    seen: dict[str, Entrant] = {}
    for entrant in entrants:
        first = seen.setdefault(unicodedata.normalize("NFC", entrant.name), entrant)
        if first is not entrant:
            raise InputError(
                f"entrants: duplicate name {entrant.name!r}, for {first.model} and "
                f"{entrant.model}. Give each a name of its own."
            )
