"""Detects files that parse as a track but are not one: a car's log, or a damaged centre line.

Every measure is a ratio, so that a file gets the same verdict in any unit of length.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError

Points: TypeAlias = NDArray[np.complex128]
RowNames: TypeAlias = Callable[[int], str]
"""Gives the file and the place of a row in it, for error messages."""

_JUMP_STEPS = 5
_KINK_RAD = np.radians(30)
_WIDTH_JUMP = 3
_PAST_A_U_TURN_RAD = np.radians(200)


def is_pose_log(rows: Floats) -> bool:
    """Whether the four columns are a car's log: two give a path, and another its heading."""
    for x, others in ((0, (2, 3)), (1, (3,))):  # The first column may be the time.
        steps = np.diff(rows[:, x] + 1j * rows[:, x + 1])
        if not np.abs(steps).sum():
            continue
        yaws = [unit * rows[:-1, column] for column in others for unit in (1, np.pi / 180)]
        yaws.append(2 * np.arctan2(rows[:-1, 2], rows[:-1, 3]))  # A quaternion's z and w.
        bending = _scatter(steps)
        left = min(_scatter(steps * np.exp(sign * 1j * yaw)) for yaw in yaws for sign in (1, -1))
        if len(steps) >= 8 and bending > 1e-3 and left < min(bending / 5, 0.1):
            return True
    return False


def has_no_widths(rows: Floats) -> bool:
    """Whether the last two of four columns are unlike widths: a clock, a height or a curvature."""
    sides = rows[:, 2:]
    rising = (np.diff(sides, axis=0) > 0).all(axis=0) & (sides[-1] > _WIDTH_JUMP * sides[0])
    smaller, larger = sorted(np.median(sides, axis=0))
    return len(rows) >= 8 and bool(rising.any() or 0 < smaller < larger / 5)


def refuse_damage(
    centre: Floats, widths: Floats, row: RowNames, *, closed: bool, meant_open: bool
) -> None:
    """Refuse wrong or lost rows. In `centre`, no point repeats the one before or closes a loop."""
    points = centre[:, 0] + 1j * centre[:, 1]
    if len(points) < 4 or (width := float(np.median(widths))) <= 0:
        return  # Too little to judge by. `checked` still applies its limits on length and width.
    mend = "Correct or remove the wrong rows, and keep the rest in driving order."
    for find, problem in (
        (_spikes, "this point lies far from the points before and after it"),
        (_jumps, "the centre line jumps sideways between this row and the one before"),
        (_folds, "the road turns back over itself here"),
        (_repeats, "from here on the rows repeat earlier ones, as in a second lap"),
    ):
        if len(found := np.flatnonzero(find(points, width, closed))):
            raise InputError(f"{row(found[0])}: {problem}. {mend}")
    ratios = widths / np.maximum(np.maximum(np.roll(widths, 1), np.roll(widths, -1)), width)
    if ratios.max() > _WIDTH_JUMP:
        raise InputError(
            f"{row(int(ratios.argmax()))}: the road is {ratios.max():.0f} times as wide here "
            "as just before and after. Correct or remove that row."
        )
    if not closed and not meant_open and _is_cut_loop(points):
        gap = abs(points[-1] - points[0])
        raise InputError(
            f"{row(len(points) - 1)}: the track ends here, {gap:.3g} m short of its start, like a "
            "loop that has lost its last rows. Restore them. If the track is meant to end there, "
            "set track_open: true."
        )


def _scatter(steps: Points) -> float:
    """0 if all steps point one way, and 1 if they cancel out."""
    return float(1 - abs(steps.sum()) / np.abs(steps).sum())


def _is_cut_loop(points: Points) -> bool:
    """Whether an open line looks like a loop that lost its last rows.

    It does if its ends nearly meet, or if it turns further than a U-turn and comes partly back.
    """
    steps = np.diff(points)
    apart = abs(points[-1] - points[0]) / np.abs(steps).sum()
    winding_rad = np.abs(np.angle(steps[1:] * steps[:-1].conj())).sum()
    return bool(apart <= (0.6 if winding_rad > _PAST_A_U_TURN_RAD else 0.2))


def _repeats(points: Points, width: float, closed: bool) -> NDArray[np.bool_]:
    """Mark where two points in a row repeat earlier ones. One alone may be a crossing."""
    again = np.ones(len(points), bool)
    again[np.unique(points, return_index=True)[1]] = False
    return np.asarray(again & np.roll(again, -1))


def _spikes(points: Points, width: float, closed: bool) -> NDArray[np.bool_]:
    before, after = np.roll(points, 1), np.roll(points, -1)
    aside = np.minimum(np.abs(points - before), np.abs(points - after))
    return np.asarray((aside > 1.1 * np.abs(after - before)) & (aside > width / 4))


def _jumps(points: Points, width: float, closed: bool) -> NDArray[np.bool_]:
    """Mark long steps with a kink at either end. Without a kink, a long step is a straight."""
    steps = points - np.roll(points, 1)
    steps = steps if closed else steps[1:]
    kinks = np.abs(np.angle(steps * np.roll(steps, 1).conj())) > _KINK_RAD
    kinks[0] &= closed
    usual = np.quantile(np.abs(steps), 0.9, method="lower")
    found = (np.abs(steps) > max(_JUMP_STEPS * usual, width)) & (kinks | np.roll(kinks, -1))
    return np.asarray(found if closed else np.r_[False, found])


def _folds(points: Points, width: float, closed: bool) -> NDArray[np.bool_]:
    """Mark where the line doubles back. Even a hairpin's two sides lie about a width apart."""
    line = np.r_[points, points[:1]] if closed else points
    along = np.r_[0, np.cumsum(np.abs(np.diff(line)))]
    reach, here = min(1.5 * width, along[-1] / 8), along[: len(points)]
    period = along[-1] if closed else None
    before, after = (np.interp(here + way * reach, along, line, period=period) for way in (-1, 1))
    return np.asarray(np.abs(after - before) < reach / 4)
