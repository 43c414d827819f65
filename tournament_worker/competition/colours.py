"""The colour by which films and pages know each entrant. No policy sees it."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kind import Submission
from tournament_worker.spec.colour import as_hex, as_rgb

_FIRST = (
    *("#2f86f0", "#f08019", "#27ae4b", "#e6323c", "#a85cf5"),
    *("#12b2b8", "#f56fb9", "#b8a400", "#8f8f9c", "#a66a3f"),
)
"""Handed out in this order. Each later one is as unlike all the others as can be."""
_LUMINANCE = (0.16, 0.40)
"""Between these, a colour has a contrast above 2.3 with white and with the dark road alike."""
_LEVELS = 24
"""Of each primary, which leaves about 5,000 colours to choose from."""
_TOO_ALIKE = 0.12
"""A distance in Oklab, where black and white are 1 apart."""
_LAST_RESORT = 1e-9

# From linear sRGB to Oklab, as Björn Ottosson defines it, to four places.
_TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]])
_TO_OKLAB = np.array(
    [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
)


def chosen_colours(submitted: Sequence[Submission], entrants: Iterable[Entrant]) -> dict[str, str]:
    """By name, the `colour` of the entry that each entrant came from, if it has one."""
    by_model = defaultdict(list)
    for one in submitted:
        by_model[one.spec.model].append(one)
    by_name, chosen = {one.name: one for one in reversed(submitted)}, {}
    for entrant in entrants:
        entry = by_name.get(entrant.name)
        if entry is None:
            # A checkpoint or a factory adds to its entry's name. Some kinds respell the model.
            entries = by_model.get(entrant.model, [])
            named = [one for one in entries if f"{entrant.name} ".startswith(f"{one.name} ")]
            entry = max(named or entries, key=lambda one: len(one.name), default=None)
        if entry and entry.spec.colour:
            chosen[entrant.name] = entry.spec.colour
    return chosen


def automatic_colours(
    names: Iterable[str], chosen: Mapping[str, str], earlier: Mapping[str, str]
) -> dict[str, str]:
    """A colour of its own for each name that has chosen none, whatever the order of the names.

    Those of `earlier` stay, also for names that are absent now and may return. One gives way only
    if somebody has now chosen a colour too like it.
    """
    field = set(names) - chosen.keys()
    clear = _distances(_oklab(earlier.values()), chosen.values()) >= _TOO_ALIKE
    kept = {name: earlier[name] for name, ok in zip(earlier, clear, strict=True) if ok}
    kept = {name: colour for name, colour in kept.items() if name not in chosen}
    present = [colour for name, colour in kept.items() if name in field]
    free = _free_colours(present, list(chosen.values()), set(kept.values()))
    return kept | dict(zip(sorted(field - kept.keys()), free, strict=False))


def _free_colours(present: list[str], chosen: list[str], reserved: set[str]) -> Iterator[str]:
    colours, places = _candidates()
    room = _distances(places, [*present, *chosen])
    unwanted = np.isin(colours, list(reserved)) | (_distances(places, chosen) < _TOO_ALIKE)
    room[unwanted] *= _LAST_RESORT
    while True:
        clear = np.flatnonzero(room[: len(_FIRST)] >= _TOO_ALIKE * 0.75)
        index = clear[0] if len(clear) else room.argmax()
        yield colours[index]
        away = np.linalg.norm(places - places[index], axis=1)
        room = np.minimum(room, np.where(unwanted, away * _LAST_RESORT, away))


@functools.cache
def _candidates() -> tuple[list[str], Floats]:
    levels = np.linspace(0, 255, _LEVELS).round().astype(int)
    grid = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)
    luminance = _linear(grid) @ (0.2126, 0.7152, 0.0722)
    shown = grid[(luminance >= _LUMINANCE[0]) & (luminance <= _LUMINANCE[1])]
    colours = [*_FIRST, *map(as_hex, shown.tolist())]
    return colours, _oklab(colours)


def _distances(places: Floats, colours: Iterable[str]) -> Floats:
    """From each place in Oklab to the nearest of the colours, or 1 if there is none."""
    nearest = np.ones(len(places))
    for place in _oklab(set(colours)):
        nearest = np.minimum(nearest, np.linalg.norm(places - place, axis=1))
    return nearest


def _oklab(colours: Iterable[str]) -> Floats:
    levels = np.array([as_rgb(colour) for colour in colours], float).reshape(-1, 3)
    return np.asarray(np.cbrt(_linear(levels) @ _TO_CONES.T) @ _TO_OKLAB.T)


def _linear(levels: Floats) -> Floats:
    shares = levels / 255
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
