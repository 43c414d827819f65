"""Units in a track's centre line and in a simtrace."""

import numpy as np
import pytest
from hypothesis import given
from support.damage import damaged

from tournament_worker.base.errors import InputError
from tournament_worker.fidelity.trace import parse_trace
from tournament_worker.track.centre_line import read_centre_line

NAMES = "x,y,w_tr_right,w_tr_left\n"
TRACE = "episode,steps,X,Y,yaw,steer,throttle,tstamp,episode_status\n"


def ring(head, per_metre=1.0, delimiter=","):
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    rows = np.column_stack([3 * np.cos(angles), 3 * np.sin(angles), np.full((40, 2), 0.5)])
    text = head + "\n".join(",".join(map(repr, row)) for row in (rows * per_metre).tolist())
    return read_centre_line(text.replace(",", delimiter).encode(), "ring.csv", False)


@pytest.mark.parametrize("delimiter", ",;\t ")
@pytest.mark.parametrize(
    "head",
    [
        NAMES + "m,m,m,m\n",
        NAMES + "[m],[m],[m],[m]\n",
        NAMES + "float,float,float,float\n",
        NAMES + "\n(m),(m),(M),(metres)\n",
        f"Ring\n# {NAMES}# m,m,m,m\n",
        "m,m,m,m\n" + NAMES,
        "m,m,m,m\n",
        "x[m],y[m],w_tr_right(m),w_tr_left(m)\n",
    ],
)
def test_metres_change_nothing(head, delimiter):
    assert ring(head, delimiter=delimiter).tobytes() == ring(NAMES).tobytes()


@pytest.mark.parametrize(
    ("head", "per_metre"),
    [
        (NAMES + "mm,mm,mm,mm\n", 1000),
        (NAMES + "[ft],[ft],[ft],[ft]\n", 1 / 0.3048),
        (NAMES + "in dm,in dm,in dm,in dm\n", 10),
        (NAMES + ",,cm,cm\n", [1, 1, 100, 100]),
        ("x (cm),y (cm),w_tr_right [m],w_tr_left\n", [100, 100, 1, 1]),
    ],
)
def test_other_lengths_are_converted(head, per_metre):
    assert ring(head, per_metre) == pytest.approx(ring(NAMES), abs=2e-6)


@pytest.mark.parametrize(
    ("head", "message"),
    [
        (NAMES + "px,px,px,px\n", "gives x in px. Give it in m"),
        (NAMES + "cells,cells,cells,cells\n", "gives x in cells"),
        (NAMES + "m,m,m,deg\n", "gives w_tr_left in deg"),
        (NAMES + "[ell],[ell],[ell],[ell]\n", r"gives x in \[ell\]"),
        (NAMES.replace("x", "x [cm]") + "m,m,m,m\n", "in m and cm"),
    ],
)
def test_units_that_cannot_be_lengths_are_refused(head, message):
    with pytest.raises(InputError, match=message):
        ring(head)


@given(damaged(b"x [m],y,w_tr_right,w_tr_left\n(m),mm,ft,-\n"))
def test_any_head_gives_a_track_or_a_refusal(head):
    try:
        assert np.isfinite(ring(head.decode(errors="replace"))).all()
    except InputError as error:
        assert "ring.csv" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    "rest",
    [
        "-,-,m,m,deg,deg,m/s,s,-\n0,1,2,3,180,0,1,4,prepare",
        "1,1,[m],[m],[°],[°],[m/s],[s],text\n0,1,2,3,180,0,1,4,prepare",
        f",,cm,mm,rad,,km/h,ms,\n0,1,200,3000,{np.pi},0,3.6,4000,prepare",
    ],
)
def test_a_simtrace_is_read_in_its_units(rest):
    trace = parse_trace((TRACE + rest).encode(), "trace.csv")
    row = [trace.x, trace.y, trace.yaw_rad, trace.speed_mps, trace.stamps_s]
    assert np.concatenate(row) == pytest.approx([2, 3, np.pi, 1, 4])
