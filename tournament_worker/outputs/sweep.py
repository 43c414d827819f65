"""A sweep's tables: `sweep.csv` by bucket, `episodes.csv` by episode, and one for the terminal."""

from collections.abc import Sequence

from tournament_worker.competition.sweep import MEASURES, Bucket, Outcome, Spread, buckets
from tournament_worker.outputs.spreadsheet import spreadsheet
from tournament_worker.outputs.sweep_plot import TITLES, sweep_plot
from tournament_worker.outputs.text_table import text_table
from tournament_worker.storage.protocol import Store

SWEEP_KEYS = ("episodes.csv", "sweep.csv", "sweep.png")

_HEADER = (
    *("entrant", "parameter", "bucket_min", "bucket_max", "episodes", "finished"),
    *(f"{measure}_{figure}" for measure in MEASURES for figure in Spread._fields),
)


def write_sweep(store: Store, title: str, parameter: str, outcomes: Sequence[Outcome]) -> None:
    table = buckets(outcomes)
    rows = (
        (
            *(row.entrant, parameter, row.low, row.high, row.episodes, row.finished),
            *(figure for measure in MEASURES for figure in row.measures[measure]),
        )
        for row in table
    )
    contents = (
        spreadsheet(Outcome._fields, outcomes),
        spreadsheet(_HEADER, rows),
        sweep_plot(title, parameter, table),
    )
    for key, content in zip(SWEEP_KEYS, contents, strict=True):
        store.write(key, content)


def sweep_text(parameter: str, table: Sequence[Bucket]) -> str:
    columns = {
        "Entrant": [row.entrant for row in table],
        parameter: [f"{row.low:g}" + f" to {row.high:g}" * (row.high > row.low) for row in table],
        "Finished": [f"{row.finished}/{row.episodes}" for row in table],
    }
    for measure, digits in zip(MEASURES, (2, 2, 1, 0, 1), strict=True):
        columns[TITLES[measure]] = [_text(row.measures[measure], digits) for row in table]
    return "\n".join(text_table(columns, left=("Entrant", parameter)))


def _text(spread: Spread, digits: int) -> str:
    return " +/- ".join(f"{each:.{digits}f}" for each in spread if each is not None) or "-"
