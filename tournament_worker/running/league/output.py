"""A league's output: its rounds in order, and the updates that are on their way into them.

A round that has changed is raced in `.updates/N/`, so that its published results stay whole
meanwhile. `league.json` notes a finished update before it is copied over the round. After a kill,
the next run therefore knows to finish the copying.
"""

import collections
import itertools
import json
from collections.abc import Iterable

from pydantic import ValidationError

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.newer import (
    is_garbled,
    refuse_newer_format,
    refuse_unknown_content,
)
from tournament_worker.base.section import Section
from tournament_worker.competition.plan import Plan
from tournament_worker.outputs import layout
from tournament_worker.outputs.result_types import Results
from tournament_worker.outputs.results_reader import (
    FORMAT_VERSION,
    read_results,
)
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.outputs.vacancy import require_room
from tournament_worker.season.season_file import refuse_newer_season
from tournament_worker.storage.copying import copy, flush, overlapped
from tournament_worker.storage.locations import join, open_store
from tournament_worker.storage.protocol import LOCK_KEY, Store

_ROUNDS, _UPDATES = "rounds/", ".updates/"
OWN_KEYS = (_ROUNDS, _UPDATES, layout.LEAGUE, "index.html", "season.csv", "season.json")
_WRITTEN_LAST = (layout.PLAN, layout.REPORT, layout.STANDINGS, layout.RESULTS)


class _Copying(Section):
    update: int
    round: str


class _State(Section):
    format_version: int = FORMAT_VERSION
    rounds: list[str] = []  # noqa: RUF012
    """In the order in which they were begun."""
    car: str | None = None
    """The one that was chosen for the field, if the league's file names none."""
    updating: str | None = None
    """The round that an update was last begun for, until that has replaced it."""
    copying: _Copying | None = None


class LeagueOutput:
    """Whoever changes it must hold the lock on `store`."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def require_room(self, plan: Plan) -> None:
        if self.store.read(layout.LEAGUE) is None:
            if self.store.sizes(_ROUNDS) and self.store.read("season.json"):
                raise self._without_state("is missing")
            require_room(self.store, plan, (layout.PLAN, *OWN_KEYS))

    def refuse_newer(self) -> None:
        """Refuse to go on with a season that a newer version has written to."""
        self._state()
        if self.store.read(layout.LEAGUE) is not None:
            refuse_newer_season(self.store)
            for number in self._updates():
                self.update(number).refuse_newer()

    @property
    def car(self) -> str | None:
        return self._state().car

    @property
    def updating(self) -> str | None:
        return self._state().updating

    def keep_car(self, car: str) -> None:
        self._change(car=car)

    def begin(self, name: str) -> str:
        """Enter a round, unless it is known. Returns its name in the letter case that it has."""
        rounds = self._state().rounds
        known = {each.casefold(): each for each in rounds}
        if name.casefold() not in known:
            while rounds and not holds_a_plan(self.round(rounds[-1])):  # Such as a trial run.
                rounds.pop()
            self._change(rounds=[*rounds, name])
        return known.get(name.casefold(), name)

    def round(self, name: str) -> StoredOutput:
        return self._inside(f"{_ROUNDS}{name}")

    def finished_rounds(self) -> dict[str, Results]:
        """In order. A round whose folder was deleted is no part of the season."""
        stores = ((name, self.round(name).store) for name in self._state().rounds)
        found = {name: read_results(s) for name, s in stores if s.read(layout.RESULTS) is not None}
        return {name: results for name, results in found.items() if results.complete}

    def begun_rounds(self) -> list[str]:
        return [name for name in self._state().rounds if holds_a_plan(self.round(name))]

    def outputs(self) -> list[str]:
        """Where its heats lie, the newest first."""
        outputs = [*map(self.round, self.begun_rounds()), *map(self.update, self._updates())]
        return [output.store.location for output in reversed(outputs) if holds_a_plan(output)]

    def update(self, number: int) -> StoredOutput:
        """It lies as deep as a round does, since a stored plan has a relative path."""
        return self._inside(f"{_UPDATES}{number}")

    def begin_update(self, name: str, plan: Plan) -> int:
        """The number of an update to this plan that was cut short, or else a new one."""
        replaced = self.round(name)
        replaced.refuse_newer()
        heats = replaced.heat_ids()
        collections.deque(overlapped(replaced.refuse_newer_heat, heats, self.store), maxlen=0)
        self._change(updating=name)
        numbers = self._updates()
        begun = (number for number in numbers if holds(self.update(number), plan))
        return next(begun, max(numbers, default=0) + 1)

    def replace_round(self, name: str, update: int) -> None:
        self._change(updating=None, copying=_Copying(update=update, round=name))
        self.finish_replacing()

    def finish_replacing(self) -> None:
        state = self._state()
        if state.copying:
            self._mirror(f"{_UPDATES}{state.copying.update}/", f"{_ROUNDS}{state.copying.round}/")
            self._change(copying=None)

    def remove_updates(self) -> None:
        """The plans go first, so that what a kill leaves is never taken for an update."""
        for number in self._updates():
            self.store.delete(f"{_UPDATES}{number}/{layout.PLAN}")
            self.store.delete(f"{_UPDATES}{number}/{LOCK_KEY}")
        self._delete(list(self.store.sizes(_UPDATES)))
        self._change(updating=None)

    def _mirror(self, source: str, target: str) -> None:
        """Files of the user's own stay. Those of heats that are no more go, videos and bags too."""
        new, old = (
            {key.removeprefix(folder): stamp for key, stamp in self.store.stamps(folder).items()}
            for folder in (source, target)
        )
        if not new.keys() >= set(_WRITTEN_LAST):
            raise InputError(
                f"{join(self.store.location, target)} was being replaced by {source}, which has "
                f"lost files. Set `copying` to null in {layout.LEAGUE} and move the round away. "
                "Then run it again, with --reuse naming its new place."
            )

        def copy_over(key: str) -> None:
            copy(self.store, source + key, self.store, target + key)

        changed = [key for key in new if new[key] != old.get(key) and not key.startswith(".")]
        first = [key for key in changed if key not in _WRITTEN_LAST]
        collections.deque(overlapped(copy_over, first, self.store), maxlen=0)
        for key in _WRITTEN_LAST:
            copy_over(key)
        stale = (key for key in old.keys() - new if layout.heat_of(key) or layout.is_track(key))
        self._delete([target + key for key in stale])
        flush(self.store)

    def _delete(self, keys: list[str]) -> None:
        collections.deque(overlapped(self.store.delete, keys, self.store), maxlen=0)

    def _updates(self) -> list[int]:
        folders = {key.split("/")[1] for key in self.store.sizes(_UPDATES)}
        return sorted(int(folder) for folder in folders if folder.isdecimal())

    def _inside(self, folder: str) -> StoredOutput:
        return StoredOutput(open_store(join(self.store.location, folder)))

    def _state(self) -> _State:
        where = join(self.store.location, layout.LEAGUE)
        try:
            data = json.loads(self.store.read(layout.LEAGUE) or b"{}")
            refuse_newer_format(data, FORMAT_VERSION, where)
            return _State.model_validate(data)
        except ValidationError as error:
            if isinstance(data, dict) and not is_garbled(error, data, _State):
                if "format_version" in data:
                    refuse_unknown_content(error, where)
                elif data.keys() - _State.model_fields:
                    raise InputError(
                        f"{where} was not written by a league, and a league's output needs that "
                        "name. Name another folder as the output, or rename the file."
                    ) from error
            raise self._without_state("is damaged") from error
        except (ValueError, RecursionError) as error:
            raise self._without_state("is damaged") from error

    def _change(self, **keys: object) -> None:
        if (state := self._state()) != (changed := state.model_copy(update=keys)):
            self.store.write(layout.LEAGUE, changed.model_dump_json(indent=2).encode())

    def _without_state(self, fault: str) -> InputError:
        return InputError(
            f"{join(self.store.location, layout.LEAGUE)} {fault}. Write it anew, with the rounds "
            'in order: {"rounds": ["week1", "week2"]}'
        )


def holds_a_plan(output: StoredOutput) -> bool:
    return output.store.read(layout.PLAN) is not None


def holds(output: StoredOutput, plan: Plan) -> bool:
    """Whether the output was begun with just this plan, wherever its folder then lay."""
    if not holds_a_plan(output):
        return False
    settled = {"base", "given_colours"}
    then, now = (each.model_dump(mode="json", exclude=settled) for each in (output.plan(), plan))
    return then == now


def outputs_to_reuse(locations: Iterable[str]) -> list[str]:
    """The outputs that `--reuse` names. A league's stands for all its rounds."""
    return list(dict.fromkeys(itertools.chain.from_iterable(map(_outputs_at, locations))))


def _outputs_at(location: str) -> list[str]:
    store = open_store(location)
    if store.read(layout.LEAGUE) is not None:
        return LeagueOutput(store).outputs()
    if store.read(layout.PLAN) is None:
        raise InputError(
            f"--reuse: {location} holds no {layout.PLAN}. Name the --out of a run or a league."
        )
    return [location]
