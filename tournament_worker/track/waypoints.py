"""DeepRacer's N x 6 waypoints: reading them, making them from a centre line, and checking them."""

import io
import math

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError
from tournament_worker.track.defects import refuse_damage
from tournament_worker.track.geometry import Track, distinct_rows

MAX_TRACK_BYTES = 16 * 2**20
MAX_WAYPOINTS = 100_000
LENGTH_RANGE_M = (2.0, 30_000.0)
WIDTH_RANGE_M = (0.25, 50.0)
MAX_COORDINATE_M = 1e7
_SAME_POINT_M = 1e-4
"""Points closer than this differ only by rounding."""

OWN_FILE = (
    "Use the track's own file: DeepRacer's N x 6 .npy, or a centre line with x_m, y_m, "
    "w_tr_right_m, w_tr_left_m."
)
NO_WIDTHS = f"It looks like a racing line, which has no track widths. {OWN_FILE}"


def read_npy(content: bytes, source: str) -> Floats:
    if not content.startswith(np.lib.format.MAGIC_PREFIX):
        raise InputError(
            f"{source} is not a NumPy .npy file. If it came from a web page, download the raw file."
        )
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # NumPy's header parser fails in many ways.
        raise InputError(f"{source} is damaged, or holds no plain array: {error}") from error
    if array.dtype.kind not in "fiu" or array.ndim != 2 or array.shape[1] != 6:
        racing_line = array.ndim == 2 and 2 <= array.shape[1] <= 4
        raise InputError(
            f"{source} holds an array of {array.dtype} with shape {array.shape}. "
            + (NO_WIDTHS if racing_line else "A track is N x 6: centre, inner and outer x and y.")
        )
    with np.errstate(all="ignore"):
        return np.array(array, np.float64, order="C")


def read_track_npy(content: bytes, source: str, meant_open: bool) -> Floats:
    """Like `read_npy`, but also refuse a file whose rows were lost, shuffled or mistyped."""
    waypoints = read_npy(content, source)
    check_numbers(waypoints, source)
    kept = distinct_rows(waypoints)
    repeats_first = math.dist(waypoints[0, :2], waypoints[-1, :2]) < _SAME_POINT_M
    rows = waypoints[kept[:-1] if repeats_first else kept]
    refuse_damage(
        rows[:, :2],
        np.hypot(*(rows[:, 2:4] - rows[:, 4:6]).T),
        lambda row: f"{source}, waypoint {kept[row]} (counting from 0)",
        closed=repeats_first or ends_meet(rows[:, :2]),
        meant_open=meant_open,
    )
    return waypoints


def from_centre_line(centre: Floats, right_m: Floats, left_m: Floats, *, closed: bool) -> Floats:
    """Add borders to a line of distinct points. A closed line must not repeat its first point."""
    points = centre[:, 0] + 1j * centre[:, 1]
    ahead = np.roll(points, -1) - points
    if not closed:
        ahead[-1] = ahead[-2]
    ahead /= np.abs(ahead)
    behind = np.roll(ahead, 1)
    if not closed:
        behind[0] = ahead[0]
    leftward = 1j * behind * np.exp(0.5j * np.angle(ahead / behind))
    left, right = points + leftward * left_m, points - leftward * right_m
    inner, outer = (left, right) if encloses_anticlockwise(centre) else (right, left)
    # Round, so that the track's hash does not depend on the processor. Adding zero removes -0.0.
    rows = np.column_stack([points, inner.round(6) + 0.0, outer.round(6) + 0.0]).view(np.float64)
    return np.vstack([rows, rows[:1]]) if closed else rows


def encloses_anticlockwise(centre: Floats) -> bool:
    """By the sign of the enclosed area. A figure of eight goes by its larger loop."""
    x, y = (centre - centre[0]).T
    return bool(np.sum(x * np.roll(y, -1) - y * np.roll(x, -1)) >= 0)


def check_numbers(table: Floats, source: str) -> None:
    """Refuse a table with too few or too many rows, or with a missing or huge number."""
    if not 2 <= len(table) <= MAX_WAYPOINTS:
        raise InputError(
            f"{source} has {len(table):,} waypoints. A track has from 2 to {MAX_WAYPOINTS:,}."
        )
    bad = ~(np.abs(table) <= MAX_COORDINATE_M).all(axis=1)
    if bad.any():
        raise InputError(
            f"{source}: waypoint {bad.argmax()} (counting from 0) has a value that is missing or "
            f"beyond {MAX_COORDINATE_M:,.0f} m. Correct or remove it."
        )


def checked(waypoints: Floats, source: str) -> Floats:
    """Refuse what no car could race on, and close a loop whose first row is not repeated."""
    check_numbers(waypoints, source)
    waypoints = waypoints.copy()
    if math.dist(waypoints[0, :2], waypoints[-1, :2]) < _SAME_POINT_M:
        waypoints[-1] = waypoints[0]
    elif ends_meet(waypoints[:, :2]):
        waypoints = np.vstack([waypoints, waypoints[:1]])
    track = Track(waypoints)
    width_m = float(np.median(track.widths_m))
    for measure, value_m, (low, high) in (
        ("long", track.length_m, LENGTH_RANGE_M),
        ("wide", width_m, WIDTH_RANGE_M),
    ):
        if not low <= value_m <= high:
            raise InputError(
                f"{source}: the track is {value_m:.6g} m {measure}; it must be from {low:g} to "
                f"{high:g} m. If the file is not in metres, set track_scale."
            )
    if track.closed and len(track.waypoints) < 4:
        raise InputError(f"{source}: a loop needs at least 3 different waypoints.")
    if track.widths_m.min() <= 0:
        raise InputError(f"{source}: the two borders meet at a waypoint. Give the road a width.")
    centre, inner, outer = np.hsplit(waypoints, 3)
    if np.mean(np.sum((inner - centre) * (outer - centre), axis=1) > 0) > 0.25:
        raise InputError(
            f"{source}: the centre line is not between the borders. Each row must hold a point "
            "of the centre line, then the inner and the outer border beside it."
        )
    return waypoints


def ends_meet(centre: Floats) -> bool:
    """Whether the last point is about one step from the first, so that the line is a loop."""
    steps = np.hypot(*np.diff(centre, axis=0).T)
    gap_m = math.dist(centre[0], centre[-1])
    return len(centre) >= 3 and gap_m <= 2 * steps.max() and gap_m <= 0.6 * steps.sum()
