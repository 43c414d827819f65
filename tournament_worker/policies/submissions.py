"""From the `entrants` list as written to single hand-ins, and the kind that takes each."""

import contextlib
import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from tournament_worker.base.errors import InputError, about
from tournament_worker.confinement import settings, software
from tournament_worker.policies.code.factories import with_factories
from tournament_worker.policies.kind import PolicyKind, Submission
from tournament_worker.policies.kinds import KINDS
from tournament_worker.policies.sources import archives
from tournament_worker.policies.sources.every_checkpoint import (
    count_checkpoints,
    every_checkpoint,
    is_all,
)
from tournament_worker.policies.sources.files import ModelFiles
from tournament_worker.policies.sources.globs import expand, fixed_part, is_glob
from tournament_worker.policies.sources.league import League, canonical
from tournament_worker.policies.sources.names import default_name, namesake
from tournament_worker.policies.sources.opening import inner_archive, open_model
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.spec.tournament import MAX_ENTRANTS
from tournament_worker.storage.locations import join

_SUFFIXES = (*archives.SUFFIXES, *(suffix for kind in KINDS for suffix in kind.suffixes))


def submissions(
    entries: Sequence[EntrantSpec], base: str, league: League, allow_code: bool
) -> list[Submission]:
    found = []
    others: dict[str, str] = {}
    for entry in entries:
        matches, readmes = _expanded(entry, base, league)
        others |= {canonical(join(base, one)): default_name(one, _SUFFIXES) for one in readmes}
        for one in matches:
            opener, glob = _opener(one.model, base), None if one is entry else entry
            found.append(Submission(one, _name(one), opener, allow_code, base, league, glob=glob))
        if len(found) > MAX_ENTRANTS:
            raise InputError(f"entrants: with its globs, it is past the limit of {MAX_ENTRANTS}.")
    league = replace(league, hand_ins=others | _hand_ins(found))  # No code gets a README.
    return [submission._replace(league=league) for submission in found]


def refuse_too_many_checkpoints(submitted: Sequence[Submission]) -> None:
    """This only lists files, so it can come before any model is translated."""
    count = len(submitted)
    for submission in submitted:
        with contextlib.suppress(InputError):  # Resolving it will say why.
            if files := _files_with_checkpoints(submission):
                count += count_checkpoints(files) - 1
        if count > MAX_ENTRANTS:
            raise InputError(
                f"entrant {submission.name!r}: with `checkpoint: all`, the field is past the limit "
                f"of {MAX_ENTRANTS} entrants. Name single checkpoints, or enter fewer models."
            )


def by_checkpoint(submission: Submission) -> list[Submission]:
    """For a network with `checkpoint: all`, one submission for each. For any other, none."""
    if not (files := _files_with_checkpoints(submission)):
        return []
    return [
        _with(submission, files)._replace(
            spec=submission.spec.model_copy(update={"checkpoint": saved.wanted}),
            name=f"{submission.name} {saved.label}" if saved.label else submission.name,
        )
        for saved in every_checkpoint(files)
    ]


def _files_with_checkpoints(submission: Submission) -> ModelFiles | None:
    if not is_all(submission.spec.checkpoint):
        return None
    kind, submission = opened(submission)
    return submission.open() if kind.has_checkpoints else None


def afresh(submission: Submission) -> Submission:
    """It will look at its files again."""
    return submission._replace(open=_opener(submission.spec.model, submission.base))


def names_without(submitted: Sequence[Submission], absent: Collection[str]) -> list[str]:
    """The name that each would have if no glob matched the models `absent`."""
    globs = {id(one.glob): one for one in submitted if one.spec.model in absent}
    names = {
        (key, match.model): _name(match)
        for key, one in globs.items()
        if one.glob
        for match in _expanded(one.glob, one.base, one.league, absent)[0]
    }
    return [names.get((id(one.glob), one.spec.model), one.name) for one in submitted]


def close_off(entries: Sequence[EntrantSpec], base: str, out: str | None = None) -> None:
    """Keep code from the league, its output and its hand-ins, even amid installed software."""
    settings.keep_private(base, *filter(None, [out]))
    software.close_off(join(base, fixed_part(path) or ".") for path in own_paths(entries, base))


def own_paths(entries: Sequence[EntrantSpec], base: str) -> list[str]:
    """The path or glob of each entry that has files."""
    return list(filter(None, (_own_path(entry, base) for entry in entries)))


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
    while True:
        submission = _with(submission, files)
        if kind := next((kind for kind in KINDS if kind.takes_folder(submission)), None):
            return kind, submission
        if files.unpacked or not (inner := inner_archive(files)):
            return KINDS[-1], submission
        files = inner


def _with(submission: Submission, files: ModelFiles) -> Submission:
    return submission._replace(open=lambda: files)


def may_be_several(entry: EntrantSpec, base: str, allow_code: bool) -> bool:
    """Whether it may give more than one entrant. This runs no code and waits for nothing."""
    if by_prefix(entry):
        return False
    if is_all(entry.checkpoint):
        return True
    try:
        if is_glob(entry.model, base) or entry.model.lower().endswith(".py"):
            return True
        return (
            allow_code and "python" in opened(*submissions([entry], base, League(), True))[0].names
        )
    except InputError:
        return False


def hand_in_name(submission: Submission, name: str) -> str:
    """`ada.py` and `ada.zip` need their endings only to be told apart. Both are `ada`'s."""
    if submission.glob is None or "/" in name:
        return name
    prefix = f"{submission.glob.name} " if submission.glob.name else ""
    return prefix + default_name(name.removeprefix(prefix), _SUFFIXES)


def _name(entry: EntrantSpec) -> str:
    return entry.name or (entry.model if by_prefix(entry) else default_name(entry.model, _SUFFIXES))


def _expanded(
    entry: EntrantSpec, base: str, league: League, without: Collection[str] = ()
) -> tuple[list[EntrantSpec], list[str]]:
    """Its hand-ins, and the READMEs that lie among them."""
    with about(f"entrant {_name(entry)!r}"):
        if by_prefix(entry) or not is_glob(entry.model, base):
            return [entry], []
        prefix = f"{entry.name} " if entry.name else ""
        names, readmes = expand(entry.model, base, _SUFFIXES, league, without)
        updates = ({"model": model, "name": prefix + name} for model, name in names.items())
        return [entry.model_copy(update=update) for update in updates], readmes
