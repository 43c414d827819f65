"""Tables for the terminal: plain text, with no markup and no control characters."""

import sys
from collections.abc import Container, Mapping, Sequence


def text_table(columns: Mapping[str, Sequence[str]], left: Container[str]) -> list[str]:
    """Columns by title. Those not named in `left` are set flush right."""
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for title in columns:
        table.add_column(title, justify="left" if title in left else "right")
    for row in zip(*columns.values(), strict=True):
        table.add_row(*map(printable, row))
    # With both sizes given, the real terminal has no say, so nothing is wrapped or cropped.
    console = Console(width=sys.maxsize, height=1, markup=False, emoji=False)
    lines = console.render_lines(table, pad=False)
    return ["".join(part.text for part in line).rstrip() for line in lines]


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
