"""`--profile`: a cProfile of each of a run's processes."""

import contextlib
import cProfile
import io
import os
import pstats
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

_FOLDER_VARIABLE = "TOURNAMENT_PROFILE_FOLDER"
_TABLE_ROWS = 80


@contextlib.contextmanager
def profiled(name: str) -> Iterator[None]:
    """Profile this thread, if this process or its parent is within `storing_profiles`."""
    folder = os.environ.get(_FOLDER_VARIABLE)
    if not folder:
        yield
        return
    profile = cProfile.Profile()
    try:
        with profile:
            yield
    finally:
        profile.dump_stats(Path(folder, f"{name}.part"))
        Path(folder, f"{name}.part").rename(Path(folder, f"{name}.pstats"))


@contextlib.contextmanager
def storing_profiles(write: Callable[[str, bytes], None]) -> Iterator[None]:
    """If the work succeeds, `write` gets each process's statistics and their table, by name."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ[_FOLDER_VARIABLE] = folder
        with profiled("main"):
            yield
        for path in sorted(Path(folder).glob("*.pstats")):
            table = io.StringIO()
            pstats.Stats(str(path), stream=table).sort_stats("cumulative").print_stats(_TABLE_ROWS)
            write(f"{path.stem}.txt", table.getvalue().encode())
            write(path.name, path.read_bytes())
