"""From the `entrants` list as written to single hand-ins, and the kind that takes each."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

from tournament_worker.base.errors import InputError, about
from tournament_worker.confinement import settings, software
from tournament_worker.policies.code.factories import with_factories
from tournament_worker.policies.kind import PolicyKind, Submission
from tournament_worker.policies.kinds import KINDS
from tournament_worker.policies.sources import archives
from tournament_worker.policies.sources.files import ModelFiles, inner_archive, open_model
from tournament_worker.policies.sources.globs import expand, fixed_part, is_glob
from tournament_worker.policies.sources.league import League, canonical
from tournament_worker.policies.sources.names import default_name, namesake
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.spec.tournament import MAX_ENTRANTS
from tournament_worker.storage.locations import join

_NESTING_LIMIT = 2
_SUFFIXES = (*archives.SUFFIXES, *(suffix for kind in KINDS for suffix in kind.suffixes))


def submissions(
    entries: Sequence[EntrantSpec], base: str, league: League, allow_code: bool
) -> list[Submission]:
    singles: list[EntrantSpec] = []
    for entry in entries:
        singles += _expanded(entry, base, league.out)
        if len(singles) > MAX_ENTRANTS:
            raise InputError(f"entrants: with its globs, it is past the limit of {MAX_ENTRANTS}.")
    found = [
        Submission(e, _name(e), _opener(e.model, base), allow_code, base, league) for e in singles
    ]
    league = replace(league, hand_ins=_hand_ins(found))
    return [submission._replace(league=league) for submission in found]


def close_off(entries: Sequence[EntrantSpec], base: str, out: str | None = None) -> None:
    """Keep code from the league, its output and its hand-ins, even amid installed software."""
    settings.keep_private(base, *filter(None, [out]))
    paths = filter(None, (_own_path(entry, base) for entry in entries))
    software.close_off(join(base, fixed_part(path) or ".") for path in paths)


def _opener(model: str, base: str) -> Callable[[], ModelFiles]:
    return functools.partial(open_model, model, base, _SUFFIXES)


def _own_path(entry: EntrantSpec, base: str) -> str | None:
    with contextlib.suppress(InputError):  # Resolving it will say why.
        kind = by_prefix(entry)
        path = kind.own_path(entry, base) if kind else entry.model
        join(base, path or ".")  # It refuses what is no path, so that callers need not.
        return path
    return None


def _hand_ins(found: Sequence[Submission]) -> dict[str, str]:
    """By location. `ada_data` beside `ada.py` is none, unless it could race by itself."""
    paths = ((one, _own_path(one.spec, one.base)) for one in found)
    placed = [(canonical(join(one.base, path)), one, path) for one, path in paths if path]
    scripts = {place[:-3].casefold() for place, _, _ in placed if place.endswith(".py")}
    return {
        place: default_name(path, _SUFFIXES)
        for place, one, path in placed
        if not namesake(place, scripts - {place.removesuffix(".py").casefold()}) or _could_race(one)
    }


def _could_race(submission: Submission) -> bool:
    try:
        kind, submission = opened(submission)
        if by_prefix(submission.spec):
            return True
        files = submission.open()
        if files.named and files.named.lower().endswith(".py"):
            return bool(with_factories(files, files.names))
        return (
            files.named.lower().endswith(_SUFFIXES)
            if files.named
            else kind.takes_folder(submission)
        )
    except InputError:
        return submission.spec.model.lower().endswith(_SUFFIXES)


def by_prefix(entry: EntrantSpec) -> PolicyKind | None:
    model = entry.model.lower()
    return next((kind for kind in KINDS if kind.prefix and model.startswith(kind.prefix)), None)


def opened(submission: Submission) -> tuple[PolicyKind, Submission]:
    """The kind that takes it, and the submission with its files read and unpacked."""
    if kind := by_prefix(submission.spec):
        return kind, submission
    files = submission.open()
    if file := files.named:
        named = (kind for kind in KINDS if file.lower().endswith(kind.suffixes))
        return next(named, KINDS[-1]), _with(submission, files)
    for nesting in range(_NESTING_LIMIT + 1):
        submission = _with(submission, files)
        if kind := next((kind for kind in KINDS if kind.takes_folder(submission)), None):
            return kind, submission
        if nesting == _NESTING_LIMIT or not (inner := inner_archive(files)):
            break
        files = inner
    return KINDS[-1], submission


def _with(submission: Submission, files: ModelFiles) -> Submission:
    return submission._replace(open=lambda: files)


def may_be_several(entry: EntrantSpec, base: str, allow_code: bool) -> bool:
    """Whether it may give more than one entrant. This runs no code and waits for nothing."""
    if by_prefix(entry):
        return False
    try:
        if is_glob(entry.model, base) or entry.model.lower().endswith(".py"):
            return True
        return (
            allow_code and "python" in opened(*submissions([entry], base, League(), True))[0].names
        )
    except InputError:
        return False


def _name(entry: EntrantSpec) -> str:
    return entry.name or (entry.model if by_prefix(entry) else default_name(entry.model, _SUFFIXES))


def _expanded(entry: EntrantSpec, base: str, out: str | None) -> list[EntrantSpec]:
    with about(f"entrant {_name(entry)!r}"):
        if by_prefix(entry) or not is_glob(entry.model, base):
            return [entry]
        prefix = f"{entry.name} " if entry.name else ""
        return [
            entry.model_copy(update={"model": model, "name": prefix + name})
            for model, name in expand(entry.model, base, _SUFFIXES, out).items()
        ]
