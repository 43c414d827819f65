"""Finds the students of a roster behind each hand-in. It never chooses between two."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from tournament_worker.season.names import alike, download, same, words
from tournament_worker.season.roster import Student

_SHORTEST_ID_IN_A_NAME = 4
"""A shorter number within a name is more likely an attempt or a week."""
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


@dataclass(frozen=True)
class Match:
    students: tuple[Student, ...] = ()
    """Several only for a team."""
    partial: bool = False
    """Whether only a part of one name is a part of the other."""
    candidates: tuple[Student, ...] = ()
    """If there are no students: those that it might belong to."""

    @property
    def doubt(self) -> str:
        """Why there are no students."""
        if not self.candidates:
            return "matches nobody on the roster"
        names = [f"{one.name or one.id} (line {one.line})" for one in self.candidates]
        if len(names) == 1:
            return f"could be {names[0]}, who has another hand-in"
        return f"could be {' or '.join(names[:3])}{' or others' * (len(names) > 3)}"


def match_hand_ins(
    rounds: Sequence[Collection[str]], roster: Sequence[Student]
) -> dict[str, Match]:
    """By name, for the hand-ins of each round."""
    index = _Index(roster)
    matches = {name: index.match(name) for names in rounds for name in names}
    in_teams = {one for match in matches.values() if match.students[1:] for one in match.students}
    contested = {
        same(name)
        for name, match in matches.items()
        if len(match.students) == 1 and match.students[0] in in_teams
    }
    for names in rounds:
        claims = Counter(matches[name].students for name in names)
        contested |= {
            same(name)
            for name in names
            if matches[name].partial and claims[matches[name].students] > 1
        }
    return {
        name: Match(candidates=match.students) if same(name) in contested else match
        for name, match in matches.items()
    }


def shows_an_id(name: str, students: Iterable[Student]) -> bool:
    """Whether a name gives away the ID of one of these students."""
    ids = {alike(one.id) for one in students if alike(one.id) not in _spellings(one.name)}
    return not ids.isdisjoint([alike(name), *_ids_within(name)])


class _Index:
    def __init__(self, roster: Sequence[Student]) -> None:
        self._given: defaultdict[str, set[Student]] = defaultdict(set)
        self._exact: defaultdict[str, set[Student]] = defaultdict(set)
        self._names: defaultdict[str, set[Student]] = defaultdict(set)
        self._ids: defaultdict[str, set[Student]] = defaultdict(set)
        self._parts: defaultdict[str, set[Student]] = defaultdict(set)
        for one in roster:
            ids = [one.id, *one.other_ids]
            ids += [address.partition("@")[0] for address in ids]
            for table, keys in (
                (self._given, [_as_given(one.hand_in)]),
                (self._exact, map(same, [one.name, *ids])),
                (self._names, _spellings(one.name)),
                (self._ids, map(alike, ids)),
                (self._parts, _parts(one.name)),
            ):
                for key in filter(None, keys):
                    table[key].add(one)

    def match(self, hand_in: str) -> Match:
        name, user = download(hand_in) or (hand_in, None)
        if team := self._given[_as_given(hand_in)] or self._given[_as_given(name)]:
            return Match(_in_order(team))
        whole = self._exact[same(hand_in)] or self._exact[same(name)]
        whole = whole or self._names[alike(name)] | self._ids[alike(name)]
        by_id = set().union(*(self._ids[key] for key in _ids_within(name)))
        by_name = set().union(*(self._names[alike(run)] for run in _runs(name)))
        by_name = by_name or self._parts[alike(name)]
        found = whole or by_id & by_name or by_id | by_name
        if user:
            found = found & self._ids[alike(user)] or found
        if len(found) > 1:
            return Match(candidates=_in_order(found))
        return Match(tuple(found), partial=bool(found) and not whole and not by_id)


def _as_given(hand_in: str) -> str:
    return alike(hand_in) or same(hand_in)


def _spellings(name: str) -> set[str]:
    """With the family name first or last, and with `ü` as `u` or `ue`."""
    written_out = unicodedata.normalize("NFC", name).lower().translate(_UMLAUTS)
    return {
        "".join(parts[start:] + parts[:start])
        for parts in (words(name), words(written_out))
        for start in range(len(parts))[:12]
    }


def _parts(name: str) -> set[str]:
    """One word of a name, or two, as when a middle name is left out."""
    parts = words(name)[:8]
    return {*parts, *(a + b for a in parts for b in parts if a != b)}


def _runs(name: str) -> list[str]:
    parts = words(name)[:20]
    return ["".join(parts[a:b]) for b in range(len(parts) + 1) for a in range(b)]


def _ids_within(name: str) -> list[str]:
    """A user name without digits could be any word, so it counts only as a whole name."""
    return [
        alike(word)
        for word in words(name)
        if len(word) >= _SHORTEST_ID_IN_A_NAME and any(map(str.isdigit, word))
    ]


def _in_order(students: Iterable[Student]) -> tuple[Student, ...]:
    return tuple(sorted(students, key=lambda one: one.line))
