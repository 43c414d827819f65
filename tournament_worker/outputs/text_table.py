"""Tables for the terminal: plain text, with no markup and no control characters."""

from collections.abc import Container, Mapping, Sequence


def text_table(columns: Mapping[str, Sequence[str]], left: Container[str]) -> list[str]:
    """Columns by title. Those not named in `left` are set flush right."""
    from rich.cells import cell_len  # A whole `rich.table` takes 0.5 ms for each row.

    def padded(title: str) -> list[str]:
        cells = [title, *map(printable, columns[title])]
        width = max(map(cell_len, cells))
        gaps = ((cell, " " * (width - cell_len(cell))) for cell in cells)
        return [cell + gap if title in left else gap + cell for cell, gap in gaps]

    return ["  ".join(row).rstrip() for row in zip(*map(padded, columns), strict=True)]


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)
