"""Training's progress, as a log shows it."""

import logging
from types import SimpleNamespace

from tournament_worker.learning.training import progress


def test_the_time_left_comes_with_the_first_update_and_then_every_15_s(monkeypatch, caplog):
    clock = SimpleNamespace(monotonic=lambda: now_s)
    monkeypatch.setattr(progress, "time", clock)
    caplog.set_level(logging.INFO, progress.logger.name)
    with progress.Progress(1000, 4000) as shown:
        for now_s, done, is_update in [  # noqa: B007 - The clock reads it.
            (60, 1100, False),
            (61, 1500, False),
            (64, 1500, True),
            (78, 2000, True),
            (80, 2100, False),
            (120, 4100, False),
        ]:
            (shown.updated if is_update else shown.step)(done)
    assert caplog.messages == [
        "1,500 of 4,000 steps, 100 a second, about 0:00:25 left",
        "2,100 of 4,000 steps, 50 a second, about 0:00:38 left",
        "4,100 of 4,100 steps, 50 a second, finishing",
    ]
