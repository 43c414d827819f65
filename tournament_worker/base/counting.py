"""A progress bar for work on a known number of things."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")


def counted(items: Iterable[Item], title: str, total: int) -> Iterable[Item]:
    """The same items. The bar is on stderr, and only in a terminal."""
    console = Console(stderr=True)
    return track(
        items, title, total, console=console, transient=True, disable=not console.is_terminal
    )
