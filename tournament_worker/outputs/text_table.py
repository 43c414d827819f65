"""Tables for the terminal: plain text, with no markup and no control characters."""

from collections.abc import Container, Mapping, Sequence


def text_table(columns: Mapping[str, Sequence[str]], left: Container[str]) -> list[str]:
    """Columns by title. Those not named in `left` are set flush right."""
    from rich.cells import cell_len

    padded = []
    for title, values in columns.items():
        cells = [title, *map(printable, values)]
        width = max(map(cell_len, cells))
        pads = ((cell, " " * (width - cell_len(cell))) for cell in cells)
        padded.append([cell + pad if title in left else pad + cell for cell, pad in pads])
    return ["  ".join(row) for row in zip(*padded, strict=True)]


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
