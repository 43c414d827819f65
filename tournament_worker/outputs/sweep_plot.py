"""`sweep.png`: a panel for each measure, and a line for each entrant."""

import io
import warnings
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tournament_worker.competition.sweep import Bucket
from tournament_worker.outputs.text_table import printable

TITLES = {
    "completion": "Completion",
    "lap_time_s": "Lap time (s)",
    "reward": "Reward",
    "episode_steps": "Episode length (steps)",
    "incidents": "Incidents",
}

_PANELS = [
    ["completion"] * 3 + ["incidents"] * 3,
    ["lap_time_s"] * 2 + ["reward"] * 2 + ["episode_steps"] * 2,
]

_MARKERS = "osD^v"
_LEGEND_LIMIT = 10 * len(_MARKERS)
"""With more entrants than this, colours and markers repeat, so the legend leaves them out."""

_STYLE = {
    "text.parse_math": False,  # A name with dollar signs is no formula.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "axes.formatter.useoffset": False,
}


def sweep_plot(title: str, parameter: str, table: Sequence[Bucket]) -> bytes:
    entrants = {name: list(rows) for name, rows in groupby(table, lambda row: row.entrant)}
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        legend_rows = (min(len(entrants), _LEGEND_LIMIT) + 3) // 4
        figure = Figure(figsize=(10, 7 + 0.25 * legend_rows), layout="constrained")
        panels = figure.subplot_mosaic(_PANELS, sharex=True)  # type: ignore[arg-type]
        for measure, axes in panels.items():
            lines = [_draw(axes, measure, rows, i) for i, rows in enumerate(entrants.values())]
            axes.set_title(TITLES[measure], loc="left", fontweight="bold", fontsize=11)
            axes.set_xlabel(parameter)
            axes.tick_params(labelbottom=True)
        panels["completion"].set_ylim(-0.03, 1.05)
        figure.suptitle(
            f"{_label(title, 60)}: mean and standard deviation of {table[0].episodes} episodes"
        )
        names = [_label(name, 26) for name in entrants][:_LEGEND_LIMIT]
        figure.legend(
            lines[:_LEGEND_LIMIT], names, loc="outside lower center", ncols=4, frameon=False
        )
        content = io.BytesIO()
        figure.savefig(content, format="png", dpi=120)
    return content.getvalue()


def _draw(axes: Axes, measure: str, rows: Sequence[Bucket], index: int) -> Line2D:
    middles = [(row.low + row.high) / 2 for row in rows]
    mean, sd = np.array([row.measures[measure] for row in rows], float).T
    colour, marker = f"C{index % 10}", _MARKERS[index // 10 % len(_MARKERS)]
    ceiling = 1 if measure == "completion" else np.inf
    floor = -np.inf if measure == "reward" else 0
    axes.fill_between(
        middles,
        np.maximum(mean - sd, floor),
        np.minimum(mean + sd, ceiling),
        color=colour,
        alpha=0.15,
        lw=0,
    )
    return axes.plot(middles, mean, color=colour, marker=marker, markersize=4)[0]


def _label(text: str, width: int) -> str:
    return printable(text if len(text) <= width else f"{text[: width - 1]}…")
